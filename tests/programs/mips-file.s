// cpus: mips-little mips-big
// A whole file: its own directives, macros, and high halves that come after their low ones.
	.module	fp=xx
	.abicalls
	.option	pic0

	.section .rodata
	.space	0x7ffc
.Lnumbers:
	.word	1, 20, 300
	.half	4000

	.text
	.globl	main
	.ent	main
main:	subu	$sp, 24
	sw	$ra, 20($sp)
	b	2f
1:	lw	$a0, %lo(.Lnumbers + 4)($t0)
	lw	$t1, %lo(.Lnumbers)($t1)
	addu	$a0, $t1
	lw	$t1, .Lnumbers + 8
	la	$t2, .Lnumbers
	lhu	$t2, 12($t2)
	addu	$a0, $t1
	addu	$a0, $t2
	negu	$a0
	jal	abs
	subu	$v0, 4321
	sltu	$v0, $zero, $v0
	lw	$ra, 20($sp)
	.set	noreorder
	jr	$ra
	addiu	$sp, $sp, 24
2:	lui	$t0, %hi(.Lnumbers + 4)
	b	1b
	lui	$t1, %hi(.Lnumbers)
	.end	main

	.section .note.GNU-stack, "", @progbits
