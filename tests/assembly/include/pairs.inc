@ Macros for data.s.
	.macro pair first=7, second
	.byte \first, \second
	.endm

	.macro countdown from
	.ifeq \from
	.exitm
	.endif
	.byte \from
	countdown (\from - 1)
	.endm
