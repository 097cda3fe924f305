	.module	fp=xx
	.module	nooddspreg
	.abicalls
	.set	mips32r2
	.set	noreorder
	.set	nomacro
	.set	noat
	.globl	addresses
	.type	addresses,%function
	.section	.text,"ax",%progbits
	.p2align	2, 0
addresses:
	.cfi_startproc
	lui	$gp, %hi(_gp_disp)
	addiu	$gp, $gp, %lo(_gp_disp)
	addu	$gp, $gp, $t9
.LB5_0:
	addiu	$sp, $sp, -32
	.cfi_def_cfa_offset	32
	sdc1	$f20, 24($sp)
	.cfi_offset	52, -4
	.cfi_offset	53, -8
	sw	$ra, 20($sp)
	.cfi_offset	31, -12
	sw	$s0, 16($sp)
	.cfi_offset	16, -16
	move	$s0, $gp
	mov.d	$f20, $f12
	lw	$v0, %got(shared)($s0)
	lw	$v0, 0($v0)
	lw	$v1, %got(own+8)($s0)
	sw	$v0, %lo(own+8)($v1)
	lw	$t9, %call16(__tls_get_addr)($s0)
	jalr	$t9
	addiu	$a0, $s0, %tlsgd(per_thread)
	lw	$a0, 0($v0)
	mfc1	$a3, $f20
	mfhc1	$a2, $f20
	lw	$t9, %call16(work)($s0)
	jalr	$t9
	move	$gp, $s0
	ldc1	$f20, 24($sp)
	lw	$ra, 20($sp)
	lw	$s0, 16($sp)
	jr	$ra
	addiu	$sp, $sp, 32
	.cfi_endproc
	.size	addresses, 108
	.globl	exchange
	.type	exchange,%function
	.p2align	2, 0
exchange:
.LB6_0:
	andi	$v0, $a1, 255
	xori	$v1, $a0, 3
	ins	$a0, $zero, 0, 2
	sll	$v1, $v1, 3
	sll	$v0, $v0, 24
	addiu	$v1, $v1, 8
.LB6_1:
	ll	$t0, 0($a0)
	rotrv	$t0, $t0, $v1
	addu	$at, $t0, $v0
	ins	$at, $t0, 0, 24
	negu	$t1, $v1
	rotrv	$at, $at, $t1
	sc	$at, 0($a0)
	beqz	$at, .LB6_1
	nop
.LB6_2:
	sync
	jr	$ra
	srl	$v0, $t0, 24
	.size	exchange, 72
	.type	own,%object
	.section	.bss,"aw",%nobits
	.p2align	2, 0
own:
	.zero	16
	.size	own, 16
	.globl	per_thread
	.type	per_thread,%tls_object
	.section	.tbss,"awT",%nobits
	.p2align	2, 0
per_thread:
	.zero	4
	.size	per_thread, 4
	.section	.eh_frame,"a",%progbits
	.section	".note.GNU-stack","",%progbits
