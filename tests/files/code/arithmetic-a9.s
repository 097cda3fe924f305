	.globl	scaled_sum
	.type	scaled_sum,%function
	.section	.text,"ax",%progbits
	.p2align	2, 0
	.syntax	unified
	.arch	armv7-a
	.fpu	neon-fp16
	.arch_extension	mp
	.arch_extension	sec
	.arm
scaled_sum:
.LB1_0:
	add	r0, r0, r1, lsl #3
	bx	lr
	.size	scaled_sum, 8
	.globl	accumulate
	.type	accumulate,%function
	.p2align	2, 0
	.syntax	unified
	.arch	armv7-a
	.fpu	neon-fp16
	.arch_extension	mp
	.arch_extension	sec
	.arm
accumulate:
.LB2_0:
	mla	r0, r0, r1, r2
	bx	lr
	.size	accumulate, 8
	.globl	wide_difference
	.type	wide_difference,%function
	.p2align	2, 0
	.syntax	unified
	.arch	armv7-a
	.fpu	neon-fp16
	.arch_extension	mp
	.arch_extension	sec
	.arm
wide_difference:
.LB3_0:
	subs	r0, r0, r2
	sbc	r1, r1, r3
	bx	lr
	.size	wide_difference, 12
	.globl	tenth
	.type	tenth,%function
	.p2align	2, 0
	.syntax	unified
	.arch	armv7-a
	.fpu	neon-fp16
	.arch_extension	mp
	.arch_extension	sec
	.arm
tenth:
.LB4_0:
	movw	r1, #52429
	movt	r1, #52428
	umull	r1, r0, r0, r1
	lsr	r0, r0, #3
	bx	lr
	.size	tenth, 20
	.globl	field
	.type	field,%function
	.p2align	2, 0
	.syntax	unified
	.arch	armv7-a
	.fpu	neon-fp16
	.arch_extension	mp
	.arch_extension	sec
	.arm
field:
.LB5_0:
	ubfx	r0, r0, #7, #10
	bx	lr
	.size	field, 8
	.globl	clamp
	.type	clamp,%function
	.p2align	2, 0
	.syntax	unified
	.arch	armv7-a
	.fpu	neon-fp16
	.arch_extension	mp
	.arch_extension	sec
	.arm
clamp:
.LB6_0:
	ssat	r0, #8, r0
	bx	lr
	.size	clamp, 8
	.eabi_attribute	6, 10
	.eabi_attribute	7, 65
	.eabi_attribute	8, 1
	.eabi_attribute	9, 2
	.eabi_attribute	10, 3
	.eabi_attribute	12, 1
	.eabi_attribute	17, 1
	.eabi_attribute	20, 1
	.eabi_attribute	21, 1
	.eabi_attribute	23, 3
	.eabi_attribute	24, 1
	.eabi_attribute	25, 1
	.eabi_attribute	28, 1
	.eabi_attribute	34, 1
	.eabi_attribute	36, 1
	.eabi_attribute	38, 1
	.eabi_attribute	42, 1
	.eabi_attribute	68, 1
	.section	".note.GNU-stack","",%progbits
