	.module	fp=32
	.abicalls
	.option	pic0
	.set	mips32r2
	.set	noreorder
	.set	nomacro
	.set	noat
	.globl	guarded
	.type	guarded,%function
	.section	.text,"ax",%progbits
	.p2align	2, 0
guarded:
.LB3_0:
	beqz	$a0, .LB3_1
	nop
.LB3_2:
	addiu	$sp, $sp, -24
	sw	$ra, 20($sp)
	lw	$v0, 0($a0)
	jal	work
	addiu	$a0, $v0, 3
	lui	$v1, %hi(total)
	sw	$v0, %lo(total)($v1)
	lw	$ra, 20($sp)
	jr	$ra
	addiu	$sp, $sp, 24
.LB3_1:
	jr	$ra
	move	$v0, $zero
	.size	guarded, 56
	.globl	steps
	.type	steps,%function
	.p2align	2, 0
steps:
.LB4_0:
.LB4_1:
	sll	$v0, $a0, 3
.LB4_3:
	xor	$a0, $v0, $a0
	sltu	$v0, $a0, $a1
	bnez	$v0, .LB4_3
	sll	$v0, $a0, 3
.LB4_2:
	jr	$ra
	move	$v0, $a0
	.size	steps, 28
	.globl	indirect
	.type	indirect,%function
	.p2align	2, 0
indirect:
.LB5_0:
	move	$t9, $a0
	addiu	$a0, $zero, 7
	slt	$v1, $a1, $a2
	jr	$t9
	movn	$a0, $a1, $v1
	.size	indirect, 20
	.globl	total
	.type	total,%object
	.section	.bss,"aw",%nobits
	.p2align	2, 0
total:
	.zero	4
	.size	total, 4
	.section	".note.GNU-stack","",%progbits
