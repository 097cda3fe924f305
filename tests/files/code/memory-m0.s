	.globl	element
	.type	element,%function
	.section	.text,"ax",%progbits
	.p2align	1, 0
	.syntax	unified
	.arch	armv6s-m
	.fpu	softvfp
	.thumb
element:
.LB1_0:
	lsls	r1, r1, #2
	ldr	r0, [r0, r1]
	bx	lr
	.size	element, 6
	.globl	total
	.type	total,%function
	.p2align	1, 0
	.syntax	unified
	.arch	armv6s-m
	.fpu	softvfp
	.thumb
total:
.LB2_0:
	movs	r2, #0
.LB2_1:
	ldm	r0!, {r3}
	add	r2, r3
	subs	r1, #1
	bne	.LB2_1
.LB2_2:
	mov	r0, r2
	bx	lr
	.size	total, 14
	.globl	copy
	.type	copy,%function
	.p2align	1, 0
	.syntax	unified
	.arch	armv6s-m
	.fpu	softvfp
	.thumb
copy:
.LB3_0:
	ldr	r2, [r1]
	ldr	r3, [r1, #4]
	str	r2, [r0]
	str	r3, [r0, #4]
	ldr	r1, [r1, #8]
	str	r1, [r0, #8]
	bx	lr
	.size	copy, 14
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
