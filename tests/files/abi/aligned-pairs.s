	.globl	words
	.type	words,%function
	.section	.text,"ax",%progbits
	.p2align	2, 0
	.syntax	unified
	.arch	armv5te
	.fpu	softvfp
	.arm
words:
.LB1_0:
	str	r2, [r0, #28]
	str	r3, [r0, #32]
	bx	lr
	.size	words, 12
	.globl	doubleword
	.type	doubleword,%function
	.p2align	2, 0
	.syntax	unified
	.arch	armv5te
	.fpu	softvfp
	.arm
doubleword:
.LB2_0:
	strd	r2, r3, [r0, #32]
	bx	lr
	.size	doubleword, 8
	.eabi_attribute	6, 4
	.eabi_attribute	8, 1
	.eabi_attribute	9, 1
	.eabi_attribute	17, 1
	.eabi_attribute	20, 1
	.eabi_attribute	21, 1
	.eabi_attribute	23, 3
	.eabi_attribute	24, 1
	.eabi_attribute	25, 1
	.eabi_attribute	38, 1
	.section	".note.GNU-stack","",%progbits
