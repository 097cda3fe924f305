	.globl	line
	.type	line,%function
	.section	.text,"ax",%progbits
	.p2align	1, 0
	.syntax	unified
	.arch	armv6s-m
	.fpu	softvfp
	.thumb
line:
.LB1_0:
	push	{r4, lr}
	mov	r4, r2
	bl	__aeabi_fmul
	mov	r1, r4
	bl	__aeabi_fadd
	pop	{r4, pc}
	.size	line, 16
	.globl	rounded_down
	.type	rounded_down,%function
	.p2align	2, 0
	.syntax	unified
	.arch	armv6s-m
	.fpu	softvfp
	.thumb
rounded_down:
.LB2_0:
	push	{r7, lr}
	movs	r2, #0
	ldr	r3, .LB2_1
	bl	__aeabi_dmul
	bl	__aeabi_d2iz
	pop	{r7, pc}
	.p2align	2, 0
.LB2_1:
	.long	1071644672
	.size	rounded_down, 20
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
