@ flags: -mcpu=cortex-a9
	.data
	.altmacro
	.macro entry number, text
entry_&number:
	.byte number, \number + 1
	.ascii "text"
	.endm
	.set count, 0
	.rept 3
	entry %count * 2, <a,!>b>
	.set count, count + 1
	.endr
	.noaltmacro
	.macro plain count
	.byte count, \count
	.endm
	plain 7
