	.globl	element
	.type	element,%function
	.section	.text,"ax",%progbits
	.p2align	2, 0
	.syntax	unified
	.arch	armv7-a
	.fpu	neon-fp16
	.arch_extension	mp
	.arch_extension	sec
	.arm
element:
.LB1_0:
	ldr	r0, [r0, r1, lsl #2]
	bx	lr
	.size	element, 8
	.globl	total
	.type	total,%function
	.p2align	2, 0
	.syntax	unified
	.arch	armv7-a
	.fpu	neon-fp16
	.arch_extension	mp
	.arch_extension	sec
	.arm
total:
.LB2_0:
	mov	r2, #0
.LB2_1:
	ldr	r3, [r0], #4
	add	r2, r2, r3
	subs	r1, r1, #1
	bne	.LB2_1
.LB2_2:
	mov	r0, r2
	bx	lr
	.size	total, 28
	.globl	copy
	.type	copy,%function
	.p2align	2, 0
	.syntax	unified
	.arch	armv7-a
	.fpu	neon-fp16
	.arch_extension	mp
	.arch_extension	sec
	.arm
copy:
.LB3_0:
	ldrd	r2, r3, [r1]
	strd	r2, r3, [r0]
	ldr	r1, [r1, #8]
	str	r1, [r0, #8]
	bx	lr
	.size	copy, 20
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
