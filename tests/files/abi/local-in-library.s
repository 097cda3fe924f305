	.globl	variable
	.type	variable,%function
	.section	.text,"ax",%progbits
	.p2align	2, 0
	.syntax	unified
	.arch	armv7-a
	.fpu	vfpv3
	.thumb
variable:
.LB2_0:
	ldr	r0, .LB2_2
.LB2_1:
	add	r0, pc
	bx	lr
	.p2align	2, 0
.LB2_2:
	.long	.Lcount$local-.LB2_1-4
	.size	variable, 12
	.globl	function
	.type	function,%function
	.p2align	2, 0
	.syntax	unified
	.arch	armv7-a
	.fpu	vfpv3
	.thumb
function:
.LB3_0:
	ldr	r0, .LB3_2
.LB3_1:
	add	r0, pc
	bx	lr
	.p2align	2, 0
.LB3_2:
	.long	.Lvariable$local-.LB3_1-4
	.size	function, 12
	.globl	count
	.type	count,%object
	.section	.data,"aw",%progbits
	.p2align	2, 0
count:
	.ascii	"\001"
	.zero	3
	.size	count, 4
	.type	.Lcount$local,%object
	.set	.Lcount$local, count
	.type	.Lvariable$local,%function
	.set	.Lvariable$local, variable
	.type	.Lfunction$local,%function
	.set	.Lfunction$local, function
	.eabi_attribute	6, 10
	.eabi_attribute	7, 65
	.eabi_attribute	8, 1
	.eabi_attribute	9, 2
	.eabi_attribute	10, 3
	.eabi_attribute	15, 1
	.eabi_attribute	16, 1
	.eabi_attribute	17, 2
	.eabi_attribute	20, 1
	.eabi_attribute	21, 1
	.eabi_attribute	23, 3
	.eabi_attribute	24, 1
	.eabi_attribute	25, 1
	.eabi_attribute	28, 1
	.eabi_attribute	34, 1
	.eabi_attribute	38, 1
	.section	".note.GNU-stack","",%progbits
