	.globl	reset
	.type	reset,%function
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
reset:
.LB1_0:
	mov.w	r0, #0
	vmrs	r1, fpscr
	mov.w	r2, #0x70000
	ands	r1, r2
	bics	r0, r2
	orrs	r0, r1
	vmsr	fpscr, r0
	bx	lr
	.size	reset, 24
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
