	.globl	guarded
	.type	guarded,%function
	.section	.text,"ax",%progbits
	.p2align	2, 0
	.syntax	unified
	.arch	armv7-a
	.fpu	neon-fp16
	.arch_extension	mp
	.arch_extension	sec
	.arm
guarded:
.LB2_0:
	cmp	r0, #0
	moveq	r0, #0
	bxeq	lr
	push	{r4, lr}
	mov	r4, r0
	ldr	r0, [r4]
	bl	work
	str	r0, [r4]
	pop	{r4, pc}
	.size	guarded, 36
	.globl	choose
	.type	choose,%function
	.p2align	2, 0
	.syntax	unified
	.arch	armv7-a
	.fpu	neon-fp16
	.arch_extension	mp
	.arch_extension	sec
	.arm
choose:
.LB3_0:
	cmp	r0, r1
	movge	r0, #7
	bx	lr
	.size	choose, 12
	.globl	dispatch
	.type	dispatch,%function
	.p2align	2, 0
	.syntax	unified
	.arch	armv7-a
	.fpu	neon-fp16
	.arch_extension	mp
	.arch_extension	sec
	.arm
dispatch:
.LB4_0:
	mov	r2, r1
	mov	r1, r0
	mov	r0, r2
	cmp	r1, #4
	bhi	work
	ldr	pc, [pc, r1, lsl #2]
	nop
.LB4_8:
	.long	.LB4_1
	.long	.LB4_2
	.long	.LB4_3
	.long	.LB4_4
	.long	.LB4_5
.LB4_1:
	add	r0, r0, #9
	b	work
.LB4_2:
	lsl	r0, r0, #2
	b	work
.LB4_3:
	mvn	r0, r0
	b	work
.LB4_4:
	asr	r0, r0, #3
	b	work
.LB4_5:
	rsb	r0, r0, #0
	b	work
	.size	dispatch, 88
	.globl	subsumed
	.type	subsumed,%function
	.p2align	2, 0
	.syntax	unified
	.arch	armv7-a
	.fpu	neon-fp16
	.arch_extension	mp
	.arch_extension	sec
	.arm
subsumed:
.LB5_0:
	cmp	r0, r1
	strge	r0, [r2]
	strgt	r1, [r2]
	str	r2, [r2]
	bx	lr
	.size	subsumed, 20
	.globl	drain
	.type	drain,%function
	.p2align	2, 0
	.syntax	unified
	.arch	armv7-a
	.fpu	neon-fp16
	.arch_extension	mp
	.arch_extension	sec
	.arm
drain:
.LB6_0:
.LB6_1:
	ldr	r1, [r0]
	cmp	r1, #0
	bne	.LB6_1
.LB6_2:
	bx	lr
	.size	drain, 16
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
