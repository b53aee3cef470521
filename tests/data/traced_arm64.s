// SPDX-License-Identifier: GPL-2.0-only
// The program whose CoreSight trace the tests encode. It keeps to what support/arm64.c can run.
// A label names each branch and each target, so that tests can say which edges must come out.
	.macro	function name
	.globl	\name
	.type	\name, %function
\name:
	.endm

	.text
	function _start
	mov	x19, #100
loop:
call_leaf:	bl	leaf
after_leaf:	adr	x1, pointed
call_pointed:	blr	x1
after_pointed:	tbz	x19, #0, even
	nop
even:	subs	x19, x19, #1
repeat:	b.ne	loop
	mov	x0, #20		// deeper than any return stack
call_descend:	bl	descend
after_descend:	adr	x1, landing
jump:	br	x1
	nop
landing:	bl	detour
	nop			// which detour returns past
after_detour:	svc	#0
after_call:	mov	x19, #10
again:	adr	x1, callback
call_library:	bl	library
after_library:	subs	x19, x19, #1
repeat_library:	b.ne	again
finish:	b	end
	nop
end:	b.ne	end		// not taken; perf reports a branch only once another follows
	brk	#0
	.size	_start, . - _start

	function leaf
	nop
leaf_return:	ret
	.size	leaf, . - leaf

	function pointed
	nop
tail_call:	b	leaf
	.size	pointed, . - pointed

	function descend
	cbz	x0, bottom
	str	x30, [sp, #-16]!
	sub	x0, x0, #1
recurse:	bl	descend
after_recurse:	ldr	x30, [sp], #16
bottom:	ret
	.size	descend, . - descend

	function detour
	add	x30, x30, #4
detour_return:	ret
	.size	detour, . - detour

	function callback
	nop
callback_return:	ret
	.size	callback, . - callback

	function vector
	nop
vector_return:	eret
	.size	vector, . - vector

// On a page of its own, so that tests can take its code away.
	.balign	4096
	function library
	str	x30, [sp, #-16]!
call_callback:	blr	x1
after_callback:	cbz	x19, library_end
	ldr	x30, [sp], #16
library_end:	ret
	.size	library, . - library
