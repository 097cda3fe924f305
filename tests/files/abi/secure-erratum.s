	.globl	soft_float
	.type	soft_float,%function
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
soft_float:
.LB1_0:
	push	{r7, lr}
	movs	r1, #1
	bic.w	r12, r0, r1
	push.w	{r4, r5, r6, r7, r8, r9, r10, r11}
	sub	sp, #136
	vlstm	sp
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
	mrs	r4, control
	tst	r4, #8
	it	ne
	cdpne	p10, #11, c0, c0, c0, #2
	vlldm	sp
	add	sp, #136
	pop.w	{r4, r5, r6, r7, r8, r9, r10, r11}
	pop	{r7, pc}
	.size	soft_float, 74
	.globl	generic_v8_1m
	.type	generic_v8_1m,%function
	.p2align	1, 0
	.syntax	unified
	.arch	armv8.1-m.main
	.fpu	softvfp
	.thumb
generic_v8_1m:
.LB2_0:
	push	{r7, lr}
	movs	r1, #1
	bic.w	r12, r0, r1
	push.w	{r4, r5, r6, r7, r8, r9, r10, r11}
	sub	sp, #136
	vlstm	sp
	clrm	{r0, r1, r2, r3, r4, r5, r6, r7, r8, r9, r10, r11, apsr}
	blxns	r12
	vscclrm	{vpr}
	vlldm	sp
	add	sp, #136
	pop.w	{r4, r5, r6, r7, r8, r9, r10, r11}
	pop	{r7, pc}
	.size	generic_v8_1m, 40
	.globl	disabled
	.type	disabled,%function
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
disabled:
.LB3_0:
	push	{r7, lr}
	movs	r1, #1
	bic.w	r12, r0, r1
	push.w	{r4, r5, r6, r7, r8, r9, r10, r11}
	sub	sp, #136
	vlstm	sp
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
	vlldm	sp
	add	sp, #136
	pop.w	{r4, r5, r6, r7, r8, r9, r10, r11}
	pop	{r7, pc}
	.size	disabled, 60
	.globl	get_own_address
	.type	get_own_address,%function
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
get_own_address:
.LB4_0:
	movw	r0, #:lower16:get_own_address
	movt	r0, #:upper16:get_own_address
	mov	r1, lr
	mov	r2, lr
	mov	r3, lr
	mov	r12, lr
	msr	apsr_nzcvqg, lr
	bxns	lr
	.size	get_own_address, 22
	.globl	__acle_se_get_own_address
	.type	__acle_se_get_own_address,%function
	.set	__acle_se_get_own_address, get_own_address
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
	.eabi_attribute	34, 1
	.eabi_attribute	36, 1
	.eabi_attribute	38, 1
	.eabi_attribute	46, 1
	.section	".note.GNU-stack","",%progbits
