	.globl	narrow
	.type	narrow,%function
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
narrow:
.LB1_0:
	vstr	fpcxtns, [sp, #-4]!
	vcvtb.f16.f32	s0, s0
	vmov	r0, s0
	uxth	r0, r0
	vmov	s0, r0
	vscclrm	{s1, s2, s3, s4, s5, s6, s7, s8, s9, s10, s11, s12, s13, s14, s15, vpr}
	vldr	fpcxtns, [sp], #4
	clrm	{r0, r1, r2, r3, r12, apsr}
	bxns	lr
	.size	narrow, 32
	.globl	tell
	.type	tell,%function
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
tell:
.LB2_0:
	push	{r7, lr}
	vcvtb.f16.f32	s0, s0
	movs	r2, #1
	vmov	r1, s0
	uxth	r1, r1
	bic.w	r12, r0, r2
	vmov	s0, r1
	push.w	{r4, r5, r6, r7, r8, r9, r10, r11}
	vpush	{d8, d9, d10, d11, d12, d13, d14, d15}
	vscclrm	{s1, s2, s3, s4, s5, s6, s7, s8, s9, s10, s11, s12, s13, s14, s15, s16, s17, s18, s19, s20, s21, s22, s23, s24, s25, s26, s27, s28, s29, s30, s31, vpr}
	vstr	fpcxts, [sp, #-8]!
	clrm	{r0, r1, r2, r3, r4, r5, r6, r7, r8, r9, r10, r11, apsr}
	blxns	r12
	vldr	fpcxts, [sp], #8
	vpop	{d8, d9, d10, d11, d12, d13, d14, d15}
	pop.w	{r4, r5, r6, r7, r8, r9, r10, r11}
	pop	{r7, pc}
	.size	tell, 58
	.globl	__acle_se_narrow
	.type	__acle_se_narrow,%function
	.set	__acle_se_narrow, narrow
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
