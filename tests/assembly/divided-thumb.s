@ flags: -mcpu=cortex-a9
@ Without `.syntax`, Thumb code is in divided syntax: most instructions set the flags without an `s`.
	.thumb
start:
	mov r0, r1
	mov r0, r8
	mov r0, #1
	movs r2, #2
	cpy r0, r1
	add r0, r1
	add r0, r8
	add r0, r1, r2
	add r0, #200
	add r0, r1, #-1
	add r0, sp, #8
	add sp, #-8
	sub r0, r1
	sub sp, sp, #8
	.irp name, and, orr, eor, bic, adc, sbc, mul, mvn, neg, lsl, lsr, asr, ror, tst, cmn, cmp, uxtb, rev
	\name r3, r4
	.endr
	lsl r0, r1, #2
	lsr r0, #32
	rsb r0, r1, #0
	movw r0, #1
	nop
	ldsb r0, [r1, r2]
	ldr r0, =0x12345678
	ldr r1, =1
	ldmia r0!, {r1, r2}
	push {r4, lr}
	beq start
	b elsewhere
	bl elsewhere
	.syntax unified
	add r0, r1, r2
	mov r0, r1
	.syntax divided
	add r0, r1, r2
	.ltorg
