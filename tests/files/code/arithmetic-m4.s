	.globl	scaled_sum
	.type	scaled_sum,%function
	.section	.text,"ax",%progbits
	.p2align	1, 0
	.syntax	unified
	.arch	armv7e-m
	.fpu	fpv4-sp-d16
	.thumb
scaled_sum:
.LB1_0:
	add.w	r0, r0, r1, lsl #3
	bx	lr
	.size	scaled_sum, 6
	.globl	accumulate
	.type	accumulate,%function
	.p2align	1, 0
	.syntax	unified
	.arch	armv7e-m
	.fpu	fpv4-sp-d16
	.thumb
accumulate:
.LB2_0:
	mla	r0, r0, r1, r2
	bx	lr
	.size	accumulate, 6
	.globl	wide_difference
	.type	wide_difference,%function
	.p2align	1, 0
	.syntax	unified
	.arch	armv7e-m
	.fpu	fpv4-sp-d16
	.thumb
wide_difference:
.LB3_0:
	subs	r0, r0, r2
	sbcs	r1, r3
	bx	lr
	.size	wide_difference, 6
	.globl	tenth
	.type	tenth,%function
	.p2align	1, 0
	.syntax	unified
	.arch	armv7e-m
	.fpu	fpv4-sp-d16
	.thumb
tenth:
.LB4_0:
	movw	r1, #52429
	movt	r1, #52428
	umull	r1, r0, r0, r1
	lsrs	r0, r0, #3
	bx	lr
	.size	tenth, 16
	.globl	field
	.type	field,%function
	.p2align	1, 0
	.syntax	unified
	.arch	armv7e-m
	.fpu	fpv4-sp-d16
	.thumb
field:
.LB5_0:
	ubfx	r0, r0, #7, #10
	bx	lr
	.size	field, 6
	.globl	clamp
	.type	clamp,%function
	.p2align	1, 0
	.syntax	unified
	.arch	armv7e-m
	.fpu	fpv4-sp-d16
	.thumb
clamp:
.LB6_0:
	ssat	r0, #8, r0
	bx	lr
	.size	clamp, 6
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
