	.module	fp=32
	.abicalls
	.option	pic0
	.set	mips32r2
	.set	noreorder
	.set	nomacro
	.set	noat
	.globl	protected
	.type	protected,%function
	.section	.text,"ax",%progbits
	.p2align	2, 0
protected:
.LB1_0:
	addiu	$sp, $sp, -32
	sw	$ra, 28($sp)
	rdhwr	$v1, $29
	lw	$v0, -28676($v1)
	sw	$v0, 16($sp)
	rdhwr	$v1, $29
	lw	$v0, -28676($v1)
	lw	$v1, 16($sp)
	bne	$v0, $v1, .LB1_1
	lw	$ra, 28($sp)
.LB1_2:
	jr	$ra
	addiu	$sp, $sp, 32
.LB1_1:
	jal	__stack_chk_fail
	nop
	.size	protected, 56
	.section	".note.GNU-stack","",%progbits
