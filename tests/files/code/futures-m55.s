	.globl	calls
	.type	calls,%function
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
calls:
.LB1_0:
	push	{r7, lr}
	bflx	#6, r3
	muls	r0, r1, r0
	eors	r1, r2
	lsls	r2, r2, #3
.LB1_1:
	blx	r3
	adds	r0, #1
	pop	{r7, pc}
	.size	calls, 18
	.globl	forever
	.type	forever,%function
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
forever:
.LB2_0:
.LB2_1:
	bf	#6, .LB2_1
	ldr	r1, [r0]
	adds	r1, #1
	str	r1, [r0]
.LB2_2:
	b	.LB2_1
	.size	forever, 12
	.globl	direct
	.type	direct,%function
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
direct:
.LB4_0:
	push	{r7, lr}
	bfl	#6, far
	muls	r0, r1, r0
	eors	r1, r2
	lsls	r2, r2, #3
.LB4_1:
	bl	far
	pop	{r7, pc}
	.size	direct, 18
	.globl	conditional
	.type	conditional,%function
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
conditional:
.LB5_0:
.LB5_1:
	ldr	r2, [r0]
	subs	r2, #1
	bfcsel	#4, .LB5_1, #6, ne
	str	r2, [r0]
	str	r2, [r1]
.LB5_3:
	bne	.LB5_1
.LB5_4:
.LB5_2:
	bx	lr
	.size	conditional, 16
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
