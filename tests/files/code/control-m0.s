	.globl	guarded
	.type	guarded,%function
	.section	.text,"ax",%progbits
	.p2align	1, 0
	.syntax	unified
	.arch	armv6s-m
	.fpu	softvfp
	.thumb
guarded:
.LB2_0:
	cmp	r0, #0
	beq	.LB2_1
.LB2_2:
	push	{r4, lr}
	mov	r4, r0
	ldr	r0, [r4]
	bl	work
	str	r0, [r4]
	pop	{r4, pc}
.LB2_1:
	movs	r0, #0
	bx	lr
	.size	guarded, 22
	.globl	choose
	.type	choose,%function
	.p2align	1, 0
	.syntax	unified
	.arch	armv6s-m
	.fpu	softvfp
	.thumb
choose:
.LB3_0:
	cmp	r0, r1
	blt	.LB3_1
	movs	r0, #7
.LB3_1:
	bx	lr
	.size	choose, 8
	.globl	dispatch
	.type	dispatch,%function
	.p2align	1, 0
	.syntax	unified
	.arch	armv6s-m
	.fpu	softvfp
	.thumb
dispatch:
.LB4_0:
	push	{r7, lr}
	cmp	r0, #4
	bhi	.LB4_6
.LB4_7:
	add	r0, pc
	ldrb	r0, [r0, #4]
	lsls	r0, r0, #1
	add	pc, r0
.LB4_8:
	.byte	(.LB4_1-.LB4_8-2)/2
	.byte	(.LB4_2-.LB4_8-2)/2
	.byte	(.LB4_3-.LB4_8-2)/2
	.byte	(.LB4_4-.LB4_8-2)/2
	.byte	(.LB4_5-.LB4_8-2)/2
	.p2align	1, 0
.LB4_1:
	adds	r1, #9
	b	.LB4_6
.LB4_2:
	lsls	r1, r1, #2
	b	.LB4_6
.LB4_3:
	mvns	r1, r1
	b	.LB4_6
.LB4_4:
	asrs	r1, r1, #3
	b	.LB4_6
.LB4_5:
	rsbs	r1, r1, #0
.LB4_6:
	mov	r0, r1
	bl	work
	pop	{r7, pc}
	.size	dispatch, 46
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
