@ flags: -march=armv8.1-m.main -mthumb
@ Branch futures with near and external targets, and the loops that share their encodings.
	.syntax unified
	.thumb
start:	bf 1f, far
	bfl 1f, far
	bfcsel 1f, far, 2f, ne
	bfx 1f, r3
	bflx 1f, r4
	bf 1f, start
	bfl 1f, 4f
	nop
1:	beq.w 4f
2:	bfcsel 3f, start, 4f, lt
	nop
3:	blt.n start
4:	wls lr, r2, 6f
5:	cinc r0, r0, hs
	le lr, 5b
6:	bx lr
