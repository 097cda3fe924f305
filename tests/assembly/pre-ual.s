@ flags: -mcpu=cortex-a9 -mfpu=vfpv3
@ A32 in divided syntax, with the condition before the suffixes and the old names for VFP.
	.syntax divided
	strlob r2, [r0], #1
	ldrhsh r2, [r0, #-0]
	ldrhssb r2, [r0]
	ldreqbt r2, [r0]
	ldrned r2, [r0]
	subnes r3, r3, #1
	movlss r3, r3, lsl #1
	mlagts r0, r1, r2, r3
	umulleqs r0, r1, r2, r3
	smlalvcs r0, r1, r2, r3
	ldmeqfd sp!, {r4, pc}
	stmcsdb r0!, {r1, r2}
	swpneb r0, r1, [r2]
	ldcmil p3, c1, [r0]
	ldr r9, [r2], #-0
	mov r0, #40, 2
	adds r0, r1, #1, 30
	and r0, r0, #~0x80000000
	msr cpsr_flg, r0
	msr spsr_ctl, r0
	mrs r0, cpsr_all
	saddsubx r0, r1, r2
	uqsubaddx r0, r1, r2
	srsdb #19!
	srsia #17
	.irp name, add, sub, mul, nmul, div, mac, nmac, msc, nmsc
	f\name\()s s1, s2, s3
	f\name\()deq d1, d2, d3
	.endr
	.irp name, abs, neg, sqrt, cmp, cmpe
	f\name\()s s1, s2
	f\name\()d d1, d2
	.endr
	.irp name, tosi, tosiz, toui, touiz
	f\name\()s s1, s2
	f\name\()d s1, d2
	.endr
	.irp name, shto, uhto, slto, ulto, tosh, touh, tosl, toul
	f\name\()s s1, #3
	f\name\()d d1, #5
	.endr
	fcmpzs s1
	fcmpezd d1
	fsitos s1, s2
	fuitod d1, s2
	fcvtds d1, s2
	fcvtsd s1, d2
	fconsts s1, #0x70
	fconstd d1, #0x85
	fmdlr d1, r2
	fmdhr d1, r2
	fmrdl r2, d1
	fmrdh r2, d1
	fstmfdx sp!, {d0}
	fldmfdx sp!, {d0}
