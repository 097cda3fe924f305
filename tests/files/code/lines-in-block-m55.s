	.globl	add_equal
	.type	add_equal,%function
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
add_equal:
.Lcode_start0:
	.cfi_sections	.debug_frame
	.cfi_startproc
.LB1_0:
	vpt.i32	eq, q0, q1
	vaddt.i32	q0, q0, q1
	bx	lr
	.cfi_endproc
	.size	add_equal, 10
	.section	.debug_abbrev,"",%progbits
	.ascii	"\001\021\001\023\017\003\016\033\016\021\001U\027\020\027\000\000\002.\000\021\001\022\017@\030\003\016:\017;\017?\031\000\000\000"
	.section	.debug_str,"MS",%progbits,1
	.ascii	"add.c\000.\000add_equal\000"
	.section	.debug_line,"",%progbits
	.ascii	"2\000\000\000\004\000\035\000\000\000\001\001\001\373\016\015\000\001\001\001\001\000\000\000\001\000\000\001\000add.c\000\000\000\000\000\000\005\002"
	.long	.Lcode_start0
	.ascii	"\001\012\024\002\012\000\001\001"
	.section	.debug_ranges,"",%progbits
	.long	.Lcode_start0
	.long	.Lcode_start0+10
	.zero	8
	.section	.debug_info,"",%progbits
	.ascii	",\000\000\000\004\000"
	.long	.debug_abbrev
	.ascii	"\004\001\035"
	.long	.debug_str
	.long	.debug_str+6
	.zero	4
	.long	.debug_ranges
	.long	.debug_line
	.ascii	"\002"
	.long	.Lcode_start0
	.ascii	"\012\001\234"
	.long	.debug_str+8
	.ascii	"\001\001\000"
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
	.section	.debug_frame,"",%progbits
	.section	".note.GNU-stack","",%progbits
