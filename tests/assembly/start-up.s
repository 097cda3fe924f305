@ A vector table, weak handlers and a reset handler, in the style of a vendor's start-up file.
	.syntax unified
	.cpu cortex-m4
	.fpu softvfp
	.thumb

	.section .text.reset
	.weak reset
	.type reset, %function
reset:	ldr sp, =stack_top
	ldr r0, =data_start
	ldr r1, =data_end
	ldr r2, =0x20000000 + 0x1234567
	ldr r3, =data_start
	b 2f
1:	ldr r4, [r2], #4
	str r4, [r0], #4
2:	cmp r0, r1
	bcc 1b
	movw r0, #:lower16:data_end + 8
	movt r0, #:upper16:data_end + 8
	bl main
	b.w fallback
	.size reset, . - reset

	.section .text.fallback, "ax", %progbits
	.thumb_func
fallback:
	b .

	.section .vectors, "a", %progbits
	.type vectors, %object
	.global vectors
vectors:
	.word stack_top, reset
	.irp name, nmi, fault, tick
	.word \name\()_handler
	.weak \name\()_handler
	.thumb_set \name\()_handler, fallback
	.endr
	.fill 16 - (. - vectors) / 4, 4, 0
	.size vectors, . - vectors
