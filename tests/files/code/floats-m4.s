	.globl	line
	.type	line,%function
	.section	.text,"ax",%progbits
	.p2align	1, 0
	.syntax	unified
	.arch	armv7e-m
	.fpu	fpv4-sp-d16
	.thumb
line:
.LB1_0:
	vmul.f32	s0, s0, s1
	vadd.f32	s0, s0, s2
	bx	lr
	.size	line, 10
	.globl	rounded_down
	.type	rounded_down,%function
	.p2align	1, 0
	.syntax	unified
	.arch	armv7e-m
	.fpu	fpv4-sp-d16
	.thumb
rounded_down:
.LB2_0:
	push	{r7, lr}
	vmov	r0, r1, d0
	movs	r2, #0
	movw	r3, #0
	movt	r3, #16352
	bl	__aeabi_dmul
	pop.w	{r7, lr}
	b.w	__aeabi_d2iz
	.size	rounded_down, 28
	.eabi_attribute	6, 13
	.eabi_attribute	7, 77
	.eabi_attribute	9, 2
	.eabi_attribute	10, 6
	.eabi_attribute	17, 1
	.eabi_attribute	20, 1
	.eabi_attribute	21, 1
	.eabi_attribute	23, 3
	.eabi_attribute	24, 1
	.eabi_attribute	25, 1
	.eabi_attribute	27, 1
	.eabi_attribute	28, 1
	.eabi_attribute	34, 1
	.eabi_attribute	36, 1
	.eabi_attribute	38, 1
	.section	".note.GNU-stack","",%progbits
