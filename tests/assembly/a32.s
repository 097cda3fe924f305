@ flags: -mcpu=cortex-a9 -mfpu=vfpv3
@ Exception entry, interworking, and references through the GOT and to thread-local data.
	.syntax unified
	.arm
	.global entry
	.type entry, %function
entry:	sub lr, lr, #4
	srsdb sp!, #0x1f
	cps #0x1f
	stmfd sp!, {r0-r3, r12}
	ldmia sp, {r0-r14}^
	mrc p15, 0, r0, c1, c0, 0
	addseq r0, r1, r2, lsl r3
	ldrhne r0, [r1, -r2]!
	fmrx r1, fpscr
	vpush {d16-d31}
	ldr r0, 3f
1:	ldr r0, [pc, r0]
	ldr r1, =0xff000000
	ldr r1, =entry
	blx in_thumb
	bl external(PLT)
	bleq external
	movs pc, lr
	rfeia sp!
3:	.word external(GOT_PREL) + (. - 1b - 8)
	.word local(tpoff), local(tlsgd), external(target1), external - .
	.ltorg
	.thumb
	.global in_thumb
	.thumb_func
in_thumb:
	blx entry
	subs pc, lr, #4
