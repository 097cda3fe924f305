	.globl	narrow
	.type	narrow,%function
	.section	.text,"ax",%progbits
	.p2align	1, 0
	.syntax	unified
	.arch	armv8-m.main
	.fpu	fpv5-sp-d16
	.ifdef	.gasversion.
	.arch_extension	dsp
	.else
	.cpu	cortex-m33
	.fpu	fpv5-sp-d16
	.endif
	.thumb
narrow:
.LB1_0:
	vcvtb.f16.f32	s0, s0
	vmov	r0, s0
	uxth	r0, r0
	vmov	s0, r0
	vmov	d1, lr, lr
	vmov	d2, lr, lr
	vmov	d3, lr, lr
	vmov	d4, lr, lr
	vmov	d5, lr, lr
	vmov	d6, lr, lr
	vmov	d7, lr, lr
	vmov	s1, lr
	vmrs	r12, fpscr
	bic	r12, r12, #159
	bic	r12, r12, #0xf0000000
	vmsr	fpscr, r12
	mov	r0, lr
	mov	r1, lr
	mov	r2, lr
	mov	r3, lr
	mov	r12, lr
	msr	apsr_nzcvqg, lr
	bxns	lr
	.size	narrow, 78
	.globl	tell
	.type	tell,%function
	.p2align	1, 0
	.syntax	unified
	.arch	armv8-m.main
	.fpu	fpv5-sp-d16
	.ifdef	.gasversion.
	.arch_extension	dsp
	.else
	.cpu	cortex-m33
	.fpu	fpv5-sp-d16
	.endif
	.thumb
tell:
.LB2_0:
	push	{r7, lr}
	vcvtb.f16.f32	s0, s0
	mov.w	r2, #1
	vmov	r1, s0
	uxth	r1, r1
	bic.w	r12, r0, r2
	vmov	s0, r1
	push.w	{r4, r5, r6, r7, r8, r9, r10, r11}
	vpush	{d8, d9, d10, d11, d12, d13, d14, d15}
	vmrs	r5, fpscr
	push	{r4, r5}
	vmov	d1, r12, r12
	vmov	d2, r12, r12
	vmov	d3, r12, r12
	vmov	d4, r12, r12
	vmov	d5, r12, r12
	vmov	d6, r12, r12
	vmov	d7, r12, r12
	vmov	d8, r12, r12
	vmov	d9, r12, r12
	vmov	d10, r12, r12
	vmov	d11, r12, r12
	vmov	d12, r12, r12
	vmov	d13, r12, r12
	vmov	d14, r12, r12
	vmov	d15, r12, r12
	vmov	s1, r12
	bic	r5, r5, #159
	bic	r5, r5, #0xf0000000
	vmsr	fpscr, r5
	mov	r0, r12
	mov	r1, r12
	mov	r2, r12
	mov	r3, r12
	mov	r4, r12
	mov	r5, r12
	mov	r6, r12
	mov	r7, r12
	mov	r8, r12
	mov	r9, r12
	mov	r10, r12
	mov	r11, r12
	msr	apsr_nzcvqg, r12
	blxns	r12
	pop	{r4, r5}
	vmsr	fpscr, r5
	vpop	{d8, d9, d10, d11, d12, d13, d14, d15}
	pop.w	{r4, r5, r6, r7, r8, r9, r10, r11}
	pop	{r7, pc}
	.size	tell, 160
	.globl	__acle_se_narrow
	.type	__acle_se_narrow,%function
	.set	__acle_se_narrow, narrow
	.eabi_attribute	6, 17
	.eabi_attribute	7, 77
	.eabi_attribute	9, 3
	.eabi_attribute	10, 8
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
	.eabi_attribute	46, 1
	.section	".note.GNU-stack","",%progbits
