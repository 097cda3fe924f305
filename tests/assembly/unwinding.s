@ flags: -mcpu=cortex-a9 -mfpu=vfpv3
	.syntax unified
	.type small, %function
small:	.fnstart
	.save {r4, r6}
	push {r4, r6}
	.pad #12
	sub sp, #12
	.fnend

	.type large, %function
large:	.fnstart
	.save {r4, fp, lr}
	push {r4, fp, lr}
	.setfp fp, sp, #4
	add fp, sp, #4
	.vsave {d8-d10}
	vpush {d8-d10}
	.personality handler
	.handlerdata
	.word 0x12345678
	.fnend

	.type never, %function
never:	.fnstart
	bx lr
	.cantunwind
	.fnend
