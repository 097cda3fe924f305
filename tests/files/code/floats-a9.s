	.globl	line
	.type	line,%function
	.section	.text,"ax",%progbits
	.p2align	2, 0
	.syntax	unified
	.arch	armv7-a
	.fpu	neon-fp16
	.arch_extension	mp
	.arch_extension	sec
	.arm
line:
.LB1_0:
	vmul.f32	s0, s0, s1
	vadd.f32	s0, s0, s2
	bx	lr
	.size	line, 12
	.globl	rounded_down
	.type	rounded_down,%function
	.p2align	2, 0
	.syntax	unified
	.arch	armv7-a
	.fpu	neon-fp16
	.arch_extension	mp
	.arch_extension	sec
	.arm
rounded_down:
.LB2_0:
	vmov.f64	d1, #0.5
	vmul.f64	d0, d0, d1
	vcvt.s32.f64	s0, d0
	vmov	r0, s0
	bx	lr
	.size	rounded_down, 20
	.eabi_attribute	6, 10
	.eabi_attribute	7, 65
	.eabi_attribute	8, 1
	.eabi_attribute	9, 2
	.eabi_attribute	10, 3
	.eabi_attribute	12, 1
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
	.eabi_attribute	42, 1
	.eabi_attribute	68, 1
	.section	".note.GNU-stack","",%progbits
