	.globl	protected
	.type	protected,%function
	.section	.text,"ax",%progbits
	.p2align	1, 0
	.syntax	unified
	.arch	armv7e-m
	.fpu	fpv4-sp-d16
	.thumb
protected:
.LB1_0:
	push	{r3, lr}
	movw	r0, #:lower16:task_guard
	movt	r0, #:upper16:task_guard
	ldr	r1, [r0]
	str	r1, [sp]
	ldr	r0, [r0]
	ldr	r1, [sp]
	cmp	r0, r1
	it	eq
	popeq	{r3, pc}
	bl	__stack_chk_fail
	.size	protected, 28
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
	.eabi_attribute	34, 1
	.eabi_attribute	36, 1
	.eabi_attribute	38, 1
	.section	".note.GNU-stack","",%progbits
