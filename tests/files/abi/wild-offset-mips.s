	.module	fp=32
	.abicalls
	.option	pic0
	.set	mips32r2
	.set	noreorder
	.set	nomacro
	.set	noat
	.globl	wild
	.type	wild,%function
	.section	.text,"ax",%progbits
	.p2align	2, 0
wild:
.LB1_0:
	addiu	$sp, $sp, -32
	lui	$at, 32768
	addu	$at, $at, $sp
	lwl	$v0, 2($at)
	lui	$at, 32768
	addu	$at, $at, $sp
	lwr	$v0, -1($at)
	jr	$ra
	addiu	$sp, $sp, 32
	.size	wild, 36
	.section	".note.GNU-stack","",%progbits
