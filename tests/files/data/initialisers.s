	.type	.L.text,%object
	.section	.rodata.str1.1,"aMS",%progbits,1
.L.text:
	.ascii	"say \"a\""
	.zero	1
	.size	.L.text, 8
	.globl	table
	.type	table,%object
	.section	.rodata.table,"a",%progbits
	.p2align	2, 0
table:
	.long	.L.text
	.long	buffer+16
	.size	table, 8
	.globl	state
	.hidden	state
	.type	state,%object
	.section	.data.state,"aw",%progbits
	.p2align	3, 0
state:
	.ascii	"\376\377\000\000\000\000\000\000\000\000\000\000\000\000\370?"
	.zero	24
	.size	state, 40
	.type	buffer,%object
	.section	.bss.buffer,"aw",%nobits
	.p2align	2, 0
buffer:
	.zero	64
	.size	buffer, 64
	.globl	shared
	.type	shared,%object
	.comm	shared, 4, 4
	.weak	counter
	.type	counter,%tls_object
	.section	.tdata.counter,"awT",%progbits
	.p2align	2, 0
counter:
	.ascii	"\007"
	.zero	3
	.size	counter, 4
	.eabi_attribute	6, 10
	.eabi_attribute	7, 77
	.eabi_attribute	9, 2
	.eabi_attribute	17, 1
	.eabi_attribute	20, 1
	.eabi_attribute	23, 3
	.eabi_attribute	24, 1
	.eabi_attribute	25, 1
	.eabi_attribute	34, 1
	.eabi_attribute	38, 1
	.section	".note.GNU-stack","",%progbits
