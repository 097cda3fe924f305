@ flags: -mcpu=cortex-m3 -mthumb -mimplicit-it=thumb
	.syntax unified
	cmp r0, #1
	addeq r0, r2, r1
	cmp r0, #2
	bne 1f
	cmp r1, #3
	ite lt
	movlt r0, #1
	movge r0, #2
1:	bxhi lr
	nop
