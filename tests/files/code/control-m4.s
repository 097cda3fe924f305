	.globl	guarded
	.type	guarded,%function
	.section	.text,"ax",%progbits
	.p2align	1, 0
	.syntax	unified
	.arch	armv7e-m
	.fpu	fpv4-sp-d16
	.thumb
guarded:
.LB2_0:
	cbz	r0, .LB2_1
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
	.size	guarded, 20
	.globl	choose
	.type	choose,%function
	.p2align	1, 0
	.syntax	unified
	.arch	armv7e-m
	.fpu	fpv4-sp-d16
	.thumb
choose:
.LB3_0:
	cmp	r0, r1
	it	ge
	movge	r0, #7
	bx	lr
	.size	choose, 8
	.globl	dispatch
	.type	dispatch,%function
	.p2align	1, 0
	.syntax	unified
	.arch	armv7e-m
	.fpu	fpv4-sp-d16
	.thumb
dispatch:
.LB4_0:
	mov	r2, r1
	mov	r1, r0
	mov	r0, r2
	cmp	r1, #4
	bhi.w	work
	tbb	[pc, r1]
.LB4_8:
	.byte	(.LB4_1-.LB4_8)/2
	.byte	(.LB4_2-.LB4_8)/2
	.byte	(.LB4_3-.LB4_8)/2
	.byte	(.LB4_4-.LB4_8)/2
	.byte	(.LB4_5-.LB4_8)/2
	.p2align	1, 0
.LB4_1:
	adds	r0, #9
	b.w	work
.LB4_2:
	lsls	r0, r0, #2
	b.w	work
.LB4_3:
	mvns	r0, r0
	b.w	work
.LB4_4:
	asrs	r0, r0, #3
	b.w	work
.LB4_5:
	rsbs	r0, r0, #0
	b.w	work
	.size	dispatch, 52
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
