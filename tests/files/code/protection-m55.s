	.globl	caller
	.type	caller,%function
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
caller:
	.fnstart
.LB2_1:
.LB2_0:
	pacbti	r12, lr, sp
	push.w	{r4, r7, r12, lr}
	mov	r4, r0
	bl	work
	add	r0, r4
	pop.w	{r4, r7, r12, lr}
	aut	r12, lr, sp
	bx	lr
.LB2_2:
	.save	{r4, r7, ra_auth_code, lr}
	.fnend
	.size	caller, 26
	.globl	leaf
	.type	leaf,%function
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
leaf:
	.fnstart
.LB3_1:
.LB3_0:
	bti
	bx	lr
.LB3_2:
	.cantunwind
	.fnend
	.size	leaf, 6
	.globl	entry
	.type	entry,%function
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
entry:
	.fnstart
.LB4_1:
.LB4_0:
	vstr	fpcxtns, [sp, #-4]!
	vscclrm	{s1, s2, s3, s4, s5, s6, s7, s8, s9, s10, s11, s12, s13, s14, s15, vpr}
	vldr	fpcxtns, [sp], #4
	clrm	{r0, r1, r2, r3, r12, apsr}
	bxns	lr
.LB4_2:
	.cantunwind
	.fnend
	.size	entry, 18
	.globl	__acle_se_entry
	.type	__acle_se_entry,%function
	.set	__acle_se_entry, entry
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
