	.globl	scaled_sum
	.type	scaled_sum,%function
	.section	.text,"ax",%progbits
	.p2align	1, 0
	.syntax	unified
	.arch	armv6s-m
	.fpu	softvfp
	.thumb
scaled_sum:
.LB1_0:
	lsls	r1, r1, #3
	add	r0, r1
	bx	lr
	.size	scaled_sum, 6
	.globl	accumulate
	.type	accumulate,%function
	.p2align	1, 0
	.syntax	unified
	.arch	armv6s-m
	.fpu	softvfp
	.thumb
accumulate:
.LB2_0:
	muls	r0, r1, r0
	add	r0, r2
	bx	lr
	.size	accumulate, 6
	.globl	wide_difference
	.type	wide_difference,%function
	.p2align	1, 0
	.syntax	unified
	.arch	armv6s-m
	.fpu	softvfp
	.thumb
wide_difference:
.LB3_0:
	subs	r0, r0, r2
	sbcs	r1, r3
	bx	lr
	.size	wide_difference, 6
	.globl	tenth
	.type	tenth,%function
	.p2align	2, 0
	.syntax	unified
	.arch	armv6s-m
	.fpu	softvfp
	.thumb
tenth:
.LB4_0:
	push	{r4, lr}
	uxth	r1, r0
	lsrs	r0, r0, #16
	ldr	r2, .LB4_1
	mov	r3, r1
	muls	r3, r2, r3
	lsrs	r3, r3, #16
	muls	r2, r0, r2
	add	r2, r3
	uxth	r3, r2
	ldr	r4, .LB4_2
	muls	r1, r4, r1
	add	r1, r3
	muls	r0, r4, r0
	lsrs	r2, r2, #16
	add	r0, r2
	lsrs	r1, r1, #16
	add	r0, r1
	lsrs	r0, r0, #3
	pop	{r4, pc}
	.p2align	2, 0
.LB4_1:
	.long	52429
.LB4_2:
	.long	52428
	.size	tenth, 48
	.globl	field
	.type	field,%function
	.p2align	1, 0
	.syntax	unified
	.arch	armv6s-m
	.fpu	softvfp
	.thumb
field:
.LB5_0:
	lsls	r0, r0, #15
	lsrs	r0, r0, #22
	bx	lr
	.size	field, 6
	.globl	clamp
	.type	clamp,%function
	.p2align	1, 0
	.syntax	unified
	.arch	armv6s-m
	.fpu	softvfp
	.thumb
clamp:
.LB6_0:
	movs	r1, #127
	mvns	r1, r1
	mov	r2, r0
	adds	r2, #128
	bgt	.LB6_1
	mov	r0, r1
.LB6_1:
	cmp	r0, #127
	blt	.LB6_2
	movs	r0, #127
.LB6_2:
	bx	lr
	.size	clamp, 20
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
