	.globl	mark
	.type	mark,%function
	.section	.text,"ax",%progbits
	.p2align	2, 0
	.syntax	unified
	.arch	armv6s-m
	.fpu	softvfp
	.thumb
mark:
.LB5_0:
	movs	r0, #1
	ldr	r1, .LB5_1
	str	r0, [r1, #4]
	strb	r0, [r1]
	bx	lr
	.p2align	2, 0
.LB5_1:
	.long	flag
	.size	mark, 16
	.globl	peek
	.type	peek,%function
	.p2align	2, 0
	.syntax	unified
	.arch	armv6s-m
	.fpu	softvfp
	.thumb
peek:
.LB6_0:
	ldr	r0, .LB6_1
	ldr	r0, [r0]
	bx	lr
	.p2align	2, 0
.LB6_1:
	.long	alone
	.size	peek, 12
	.globl	far_fields
	.type	far_fields,%function
	.p2align	2, 0
	.syntax	unified
	.arch	armv6s-m
	.fpu	softvfp
	.thumb
far_fields:
.LB8_0:
	push	{r7, lr}
	bl	find
	cmp	r0, #0
	beq	.LB8_2
.LB8_1:
	ldr	r1, .LB8_3
	add	r1, r0
	ldr	r2, [r1]
	ldr	r0, [r1, #8]
	str	r2, [r1, #20]
.LB8_2:
	pop	{r7, pc}
	.p2align	2, 0
.LB8_3:
	.long	5000
	.size	far_fields, 28
	.type	alone,%object
	.section	.bss.alone,"aw",%nobits
	.p2align	2, 0
alone:
	.zero	4
	.size	alone, 4
	.type	flag,%object
	.section	.bss.flag,"aw",%nobits
	.p2align	2, 0
flag:
	.zero	1
	.size	flag, 1
	.type	count,%object
	.p2align	2, 0
count:
	.zero	4
	.size	count, 4
	.globl	peek_again
	.type	peek_again,%function
	.set	peek_again, peek
	.size	peek_again, 12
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
