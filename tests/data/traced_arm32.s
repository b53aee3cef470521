// SPDX-License-Identifier: GPL-2.0-only
// The program behind the ETMv3 and PTM traces that coresight.bats spells out, linked at 0x10000.
	.arm
	.text
	.globl	_start
_start:	mov	r4, #2		// 10000
loop:	bl	leaf		// 10004
	subs	r4, r4, #1	// 10008
	bne	loop		// 1000c
	svc	#0		// 10010
	nop			// 10014
leaf:	nop			// 10018
	bx	lr		// 1001c
vector:	b	vector		// 10020
