	.globl	vectors
	.type	vectors,%function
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
vectors:
.LB2_0:
	vadd.i32	q0, q0, q1
	vmul.f16	s4, s8, s8
	b.w	other
	.size	vectors, 12
	.globl	halves
	.type	halves,%function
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
halves:
.LB3_0:
	vcvtb.f16.f32	s1, s1
.LB3_1:
	vdiv.f16	s1, s1, s0
	subs	r0, #1
	bne	.LB3_1
.LB3_2:
	vcvtb.f32.f16	s0, s1
	bx	lr
	.size	halves, 18
	.globl	shifts
	.type	shifts,%function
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
shifts:
.LB4_0:
	rsbs	r2, r2, #0
	lsll	r0, r1, r2
	asrl	r0, r1, #7
	bx	lr
	.size	shifts, 12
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
