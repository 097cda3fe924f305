@ flags: -mcpu=cortex-m3 -mthumb
@ A load from a Thumb function's label ignores the Thumb bit.
	.syntax unified
	ldr.w r0, data
	ldrb r1, data
	.p2align 2
	.thumb_func
data:	.word 0x11223344
