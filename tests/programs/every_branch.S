/* SPDX-License-Identifier: GPL-2.0-only */
/* Takes every kind of branch, round after round. The tests read its labels. */
	.text
	.globl	main
	.type	main, @function
#ifdef __x86_64__
main:
	mov	$6000000, %r8d
round:
	test	$1, %r8b
cond_forward:
	jz	even
jump_direct:
	jmp	call_direct
even:
	lea	call_direct(%rip), %rax
jump_by_register:
	jmp	*%rax
call_direct:
	call	leaf
	lea	leaf(%rip), %r11
call_by_register:
	call	*%r11
call_by_memory:
	call	*leaf_pointer(%rip)
call_of_no_length:
	call	after_call
after_call:
	pop	%rax
	mov	$2, %ecx
cond_loop:
	loop	cond_loop
cond_rcx_zero:
	jrcxz	jump_by_memory
	ud2
jump_by_memory:
	jmp	*next_pointer(%rip)
	ud2
next:
	dec	%r8d
cond_backward:
	jnz	round
	xor	%eax, %eax
	ret
leaf:
	ret

	.data
leaf_pointer:
	.quad	leaf
next_pointer:
	.quad	next
#else
main:
#endif
	.section .note.GNU-stack, "", @progbits
