@ flags: -march=armv8.6-a+fp16 -mfpu=neon-fp-armv8
@ Vector and floating-point aliases of other instructions.
	.syntax unified
	.macro aliases
	vclt.s16 q0, q1, q2
	vcle.u8 d3, d4, d5
	vclt.f32 d3, d4
	vaclt.f32 q3, q4, q5
	vacle.f16 d1, d2, d3
	vceq.i16 q5, #0
	vcle.s32 d7, #0
	vand.i32 d1, #0xffffff00
	vand.i16 q2, q2, #0x03ff
	vorn.i32 d9, #0xff00ffff
	vorr.i32 q1, q1, #0x1200
	vmov.i32 d2, #0xffffffff
	vmov.i32 q2, #0x00340034
	vmov.i32 d2, #0xffff12ff
	vmov.i16 d2, #0xabab
	vmvn.i16 d2, #0xabab
	vmov.i64 d2, #0x1200000012000000
	vsra.u16 d3, #2
	vrsra.s64 q3, #40
	vsli.8 d3, #7
	vsri.32 q7, #1
	vzip.32 d4, d5
	vuzp.32 d4, d6
	vcvt.s32.f32 q1, q2, #0
	vcvt.f16.s32 s2, s2, #8
	vldr.16 s4, 1f
	vjcvt.s32.f64 s1, d2
	.p2align 2
1:	.word 0x3c00
	.endm

	.arm
	aliases
	.thumb
	aliases
