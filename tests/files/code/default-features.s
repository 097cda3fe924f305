	.section	.text,"ax",%progbits
	.p2align	1, 0
	.syntax	unified
	.arch	armv7e-m
	.fpu	fpv4-sp-d16
	.thumb
	vneg.f32	s0, s0
	.globl	add_with_fpu
	.type	add_with_fpu,%function
	.p2align	1, 0
	.syntax	unified
	.arch	armv7e-m
	.fpu	fpv4-sp-d16
	.thumb
add_with_fpu:
.LB1_0:
	vmov	d0, r0, r1
	vadd.f32	s0, s0, s1
	vmov	r0, s0
	bx	lr
	.size	add_with_fpu, 14
	.globl	add_with_libcall
	.type	add_with_libcall,%function
	.p2align	1, 0
	.syntax	unified
	.arch	armv7e-m
	.fpu	softvfp
	.thumb
add_with_libcall:
.LB2_0:
	b.w	__aeabi_fadd
	.size	add_with_libcall, 4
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
