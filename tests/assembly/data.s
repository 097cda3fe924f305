@ flags: -mcpu=cortex-m0 --defsym WIDTH=3 -I tests/assembly/include
@ Expressions, macros, conditions, sections and symbols.
	.include "pairs.inc"
	.global text, end
	.data
start:	.byte 1 + 2 * 3, 'a', -1, 0b101, 017, (1 << WIDTH) | 1, ~0 & 15, 7 % 4, !0
	.balign 4, 0xee
	.hword end - start, 0x1234
	.quad 0x0123456789abcdef
	.float 1.5, -0.25
	.double 1e100
	.ascii "a\tb\"\101\x42", "; @ not a comment"
	.asciz "end" /* a comment
	of two lines */
	.uleb128 300, end - start
	.sleb128 -300
	.set n, 0
	.rept WIDTH
	pair n, n * n
	.set n, n + 1
	.endr
	pair second=9
	countdown 4
	.irpc digit, 123
	.byte \digit
	.endr
	.ifdef WIDTH
	.if WIDTH > 3
	.byte 1
	.elseif WIDTH == 3
	.byte 2
	.else
	.byte 3
	.endif
	.endif
	.incbin "pairs.inc", 2, 5
	.pushsection .rodata.text, "aMS", %progbits, 1
text:	.string "merged"
	.popsection
	.org start + 128, 0x55
end:	.word text, end + 4, common
	.comm common, 16, 8
	.section .data.grouped, "awG", %progbits, signature, comdat
	.weak signature
	.hidden signature
signature:
	.long 1
	.previous
	.byte 0
	.section .noinit, "aw", %nobits
	.skip 64
