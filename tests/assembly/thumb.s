@ flags: -mcpu=cortex-m4 -mthumb -mfpu=fpv4-sp-d16
@ IT blocks, relaxation, tables and the special registers.
	.syntax unified
	.global switch
	.type switch, %function
switch:	mrs r0, psp
	isb
	tst lr, #0x10
	it eq
	vstmdbeq r0!, {s16-s31}
	stmdb r0!, {r4-r11, lr}
	cpsid i
	msr basepri, r1
	itete gt
	addgt r0, r0, #1
	suble r0, #300
	movgt r1, #-2
	ldrle r2, near
	cbz r0, 1f
	beq far
	adr r3, near
	tbb [pc, r0]
0:	.byte (1f - 0b) / 2, (2f - 0b) / 2
1:	svc #0
2:	ldrd r0, r1, [sp, #-8]!
	.inst.n 0xbf00
	.inst.w 0xf3af8000
	add r0, r1, #-4
	and r0, r1, #0xffffff00
	lsls r0, r1
	bx lr
	.p2align 2
near:	.word far - near
	.space 300
far:	bne switch_done
	bl external
switch_done:
	pop {r4, pc}
