	.globl	divide
	.type	divide,%function
	.section	.text,"ax",%progbits
	.p2align	2, 0
	.syntax	unified
	.arch	armv6s-m
	.fpu	softvfp
	.thumb
divide:
.LB1_0:
	push	{r3, lr}
	ldr	r2, .LB1_5
	ldr	r2, [r2]
	str	r2, [sp]
	ldr	r2, .LB1_6
.LB1_3:
	add	r2, pc
	blx	r2
	ldr	r1, .LB1_5
	ldr	r1, [r1]
	ldr	r2, [sp]
	cmp	r1, r2
	bne	.LB1_1
.LB1_2:
	pop	{r3, pc}
.LB1_1:
	ldr	r0, .LB1_7
.LB1_4:
	add	r0, pc
	blx	r0
	.p2align	2, 0
.LB1_5:
	.long	__stack_chk_guard
.LB1_6:
	.long	__aeabi_idiv-.LB1_3-4
.LB1_7:
	.long	__stack_chk_fail-.LB1_4-4
	.size	divide, 44
	.eabi_attribute	6, 12
	.eabi_attribute	7, 77
	.eabi_attribute	9, 1
	.eabi_attribute	16, 1
	.eabi_attribute	17, 1
	.eabi_attribute	20, 1
	.eabi_attribute	21, 1
	.eabi_attribute	23, 3
	.eabi_attribute	24, 1
	.eabi_attribute	25, 1
	.eabi_attribute	38, 1
	.section	".note.GNU-stack","",%progbits
