	.globl	fast
	.type	fast,%function
	.section	.text,"ax",%progbits
	.p2align	1, 0
	.syntax	unified
	.arch	armv7e-m
	.fpu	fpv4-sp-d16
	.thumb
fast:
.LB1_0:
	bx	lr
	.size	fast, 2
	.globl	plain
	.type	plain,%function
	.p2align	1, 0
	.syntax	unified
	.arch	armv6s-m
	.fpu	softvfp
	.thumb
plain:
.LB2_0:
	bx	lr
	.size	plain, 2
	.eabi_attribute	6, 12
	.eabi_attribute	7, 77
	.eabi_attribute	9, 1
	.eabi_attribute	17, 1
	.eabi_attribute	20, 1
	.eabi_attribute	21, 1
	.eabi_attribute	23, 3
	.eabi_attribute	24, 1
	.eabi_attribute	25, 1
	.eabi_attribute	38, 1
	.section	".note.GNU-stack","",%progbits
