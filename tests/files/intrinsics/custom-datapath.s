	.globl	run_core
	.type	run_core,%function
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
	.arch_extension	cdecp0
	.arch_extension	cdecp7
	.else
	.cpu	cortex-m55
	.endif
	.arch_extension	pacbti
	.thumb
run_core:
	.fnstart
.LB1_1:
.LB1_0:
	.inst.w	0xee7020bf	@	cx2	p0, r2, r0, #511
	.inst.w	0xfef017b2	@	cx3a	p7, r2, r0, r1, #63
	mov	r0, r2
	bx	lr
.LB1_2:
	.fnend
	.size	run_core, 12
	.globl	run_pair
	.type	run_pair,%function
	.p2align	1, 0
	.syntax	unified
	.arch	armv8.1-m.main
	.fpu	fpv5-d16
	.ifdef	.gasversion.
	.arch_extension	dsp
	.arch_extension	fp
	.arch_extension	mve
	.arch_extension	mve.fp
	.arch_extension	cdecp0
	.arch_extension	cdecp7
	.else
	.cpu	cortex-m55
	.endif
	.arch_extension	pacbti
	.thumb
run_pair:
	.fnstart
.LB2_1:
.LB2_0:
	mov	r3, r2
	mov	r2, r1
	.inst.w	0xfe402043	@	cx2da	p0, r2, r3, r0, #3
	mov	r0, r3
	bx	lr
.LB2_2:
	.fnend
	.size	run_pair, 12
	.globl	run_single
	.type	run_single,%function
	.p2align	1, 0
	.syntax	unified
	.arch	armv8.1-m.main
	.fpu	fpv5-d16
	.ifdef	.gasversion.
	.arch_extension	dsp
	.arch_extension	fp
	.arch_extension	mve
	.arch_extension	mve.fp
	.arch_extension	cdecp0
	.arch_extension	cdecp7
	.else
	.cpu	cortex-m55
	.endif
	.arch_extension	pacbti
	.thumb
run_single:
	.fnstart
.LB3_1:
.LB3_0:
	.inst.w	0xfc710010	@	vcx2a	p0, s1, s0, #5
	vmov.f32	s0, s1
	bx	lr
.LB3_2:
	.fnend
	.size	run_single, 10
	.globl	run_soft_double
	.type	run_soft_double,%function
	.p2align	1, 0
	.syntax	unified
	.arch	armv8.1-m.main
	.fpu	fpv5-sp-d16
	.ifdef	.gasversion.
	.arch_extension	dsp
	.arch_extension	cdecp0
	.arch_extension	cdecp7
	.else
	.cpu	cortex-m55
	.fpu	fpv5-sp-d16
	.endif
	.arch_extension	pacbti
	.thumb
run_soft_double:
	.fnstart
.LB4_1:
.LB4_0:
	vmov	r0, r1, d0
	vmov	d0, r0, r1
	.inst.w	0xed300710	@	vcx2	p7, d0, d0, #1
	vmov	r0, r1, d0
	vmov	d0, r0, r1
	bx	lr
.LB4_2:
	.fnend
	.size	run_soft_double, 22
	.globl	run_predicated
	.type	run_predicated,%function
	.p2align	1, 0
	.syntax	unified
	.arch	armv8.1-m.main
	.fpu	fpv5-d16
	.ifdef	.gasversion.
	.arch_extension	dsp
	.arch_extension	fp
	.arch_extension	mve
	.arch_extension	mve.fp
	.arch_extension	cdecp0
	.arch_extension	cdecp7
	.else
	.cpu	cortex-m55
	.endif
	.arch_extension	pacbti
	.thumb
run_predicated:
	.fnstart
.LB5_1:
.LB5_0:
	.inst.w	0xed3f20d2	@	vcx2	p0, q1, q1, #127
	vmsr	p0, r0
	vpst
	.inst.w	0xec3000c2	@	vcx2t	p0, q0, q1, #2
	bx	lr
.LB5_2:
	.fnend
	.size	run_predicated, 18
	.globl	set_key
	.type	set_key,%function
	.p2align	1, 0
	.syntax	unified
	.arch	armv8.1-m.main
	.fpu	fpv5-d16
	.ifdef	.gasversion.
	.arch_extension	dsp
	.arch_extension	fp
	.arch_extension	mve
	.arch_extension	mve.fp
	.arch_extension	cdecp0
	.arch_extension	cdecp7
	.else
	.cpu	cortex-m55
	.endif
	.arch_extension	pacbti
	.thumb
set_key:
	.fnstart
.LB6_1:
.LB6_0:
	.inst.w	0xf3808820	@	msr	pac_key_p_0, r0
	bx	lr
.LB6_2:
	.fnend
	.size	set_key, 6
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
	.eabi_attribute	50, 2
	.eabi_attribute	52, 2
	.section	".note.GNU-stack","",%progbits
