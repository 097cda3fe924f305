	.globl	forward
	.type	forward,%function
	.section	.text,"ax",%progbits
	.p2align	1, 0
	.syntax	unified
	.arch	armv7-m
	.fpu	softvfp
	.thumb
forward:
.LB2_0:
	movw	r3, #:lower16:optional
	movt	r3, #:upper16:optional
	bx	r3
	.size	forward, 10
	.eabi_attribute	6, 10
	.eabi_attribute	7, 77
	.eabi_attribute	9, 2
	.eabi_attribute	17, 1
	.eabi_attribute	20, 1
	.eabi_attribute	21, 1
	.eabi_attribute	23, 3
	.eabi_attribute	24, 1
	.eabi_attribute	25, 1
	.eabi_attribute	34, 1
	.eabi_attribute	38, 1
	.weak	optional
	.section	".note.GNU-stack","",%progbits
