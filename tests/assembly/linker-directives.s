@ flags: -mcpu=cortex-a9
@ Subsections, explicit relocations, symbol versions and the names of sections.
	.syntax unified
	.globl first, second, third, fourth
	.type first, %function
first:	# a comment after a label
	b 1f
2:	bx lr
	.subsection 2
.Llast:	.word 2b, first
	.subsection 1
1:	nop
	b 2b
	.previous
	.word 1b
	.text
second:	.reloc 3f, R_ARM_ALU_PC_G0_NC, external
3:	sub r0, pc, #8
third:	.reloc ., R_ARM_NONE, kept
fourth:	bl imported
	bl also_imported
	.weakref optional_alias, optional
	bl optional_alias
	b . + (1b - 2b)
	.thumb_set thumb_alias, second

	.pushsection .data, 3
	.byte 3
	.data 1
	.byte 1
	.data
	.word .text + 4, .data, .Llast
	.byte 0
	.popsection
	.section .table, #alloc, #write
	.word .table
	.balignl 16, 0xdeadbeef
	.short 1
	.p2alignw 3, 0x1234

	.symver first, api@VERSION_1
	.symver second, api@@VERSION_2
	.symver third, renamed@@@VERSION_2
	.symver fourth, removed@VERSION_1, remove
	.symver imported, imported@VERSION_3
	.symver also_imported, other@@@VERSION_3
