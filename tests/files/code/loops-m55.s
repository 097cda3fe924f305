	.globl	sum
	.type	sum,%function
	.section	.text,"ax",%progbits
	.p2align	1, 0
	.syntax	unified
	.arch	armv8.1-m.main
	.fpu	fpv5-d16
	.ifdef	.gasversion.
	.arch_extension	dsp
	.arch_extension	fp
	.arch_extension	mve
	.arch_extension	mve.fp
	.else
	.cpu	cortex-m55
	.endif
	.thumb
sum:
.LB1_0:
	movs	r3, #0
	cbz	r1, .LB1_2
.LB1_3:
	push	{lr}
	dls	lr, r1
.LB1_1:
	ldr	r2, [r0], #4
	add	r3, r2
	le	lr, .LB1_1
.LB1_5:
	mov	r0, r3
	pop	{pc}
.LB1_2:
	mov	r0, r3
	bx	lr
	.size	sum, 28
	.globl	double
	.type	double,%function
	.p2align	1, 0
	.syntax	unified
	.arch	armv8.1-m.main
	.fpu	fpv5-d16
	.ifdef	.gasversion.
	.arch_extension	dsp
	.arch_extension	fp
	.arch_extension	mve
	.arch_extension	mve.fp
	.else
	.cpu	cortex-m55
	.endif
	.thumb
double:
.LB2_0:
	push	{lr}
	dlstp.32	lr, r1
.LB2_1:
	vldrw.u32	q0, [r0]
	vshl.i32	q0, q0, #1
	vstrw.32	q0, [r0], #16
	letp	lr, .LB2_1
.LB2_2:
	pop	{pc}
	.size	double, 24
	.eabi_attribute	6, 21
	.eabi_attribute	7, 77
	.eabi_attribute	9, 3
	.eabi_attribute	10, 8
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
	.eabi_attribute	46, 1
	.eabi_attribute	48, 2
	.section	".note.GNU-stack","",%progbits
