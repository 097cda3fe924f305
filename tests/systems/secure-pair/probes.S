// Loads and records every register around a call. Both images link it; `pair.h` describes the interface.
	.syntax unified
	.thumb
	.equ HIGH_REGISTERS, 32
	.equ APSR_OFFSET, 52
	.equ CONTROL_OFFSET, 56
	.equ HAS_FLOATS, 60
	.equ FPSCR_OFFSET, 64
	.equ VPR_OFFSET, 68
	.equ SINGLES, 72
	.equ STATE_SIZE, 200

	.macro function name
	.global \name
	.type \name, %function
\name:
	.endm

// Loads the state at r0, except for r12.
function load_state
#ifdef __ARM_FP
	ldr r1, [r0, #HAS_FLOATS]
	cbz r1, 1f
	add r1, r0, #SINGLES
	vldm r1, {s0-s31}
	ldr r1, [r0, #FPSCR_OFFSET]
	vmsr fpscr, r1
#ifdef __ARM_FEATURE_MVE
	ldr r1, [r0, #VPR_OFFSET]
	vmsr p0, r1
#endif
1:
#endif
	mov r1, r0
	adds r1, #HIGH_REGISTERS
	ldm r1!, {r4-r7}
	mov r8, r4
	mov r9, r5
	mov r10, r6
	mov r11, r7
	ldr r1, [r0, #APSR_OFFSET]
#ifdef __ARM_FEATURE_DSP
	msr apsr_nzcvqg, r1
#else
	msr apsr_nzcvq, r1
#endif
	ldm r0, {r0-r7}
	bx lr

// Records the state at r0. It pops r0 to r7, which the caller has pushed.
function record_state
	mrs r1, apsr
	str r1, [r0, #APSR_OFFSET]
	mrs r1, control
	str r1, [r0, #CONTROL_OFFSET]
	mov r1, r0
	.rept 2
	pop {r4-r7}
	stm r1!, {r4-r7}
	.endr
	mov r3, r8
	mov r4, r9
	mov r5, r10
	mov r6, r11
	mov r7, r12
	stm r1!, {r3-r7}
#ifdef __ARM_FP
	ldr r1, [r0, #HAS_FLOATS]
	cbz r1, 1f
	vmrs r1, fpscr
	str r1, [r0, #FPSCR_OFFSET]
#ifdef __ARM_FEATURE_MVE
	vmrs r1, p0
	str r1, [r0, #VPR_OFFSET]
#endif
	add r1, r0, #SINGLES
	vstm r1, {s0-s31}
1:
#endif
	bx lr

// It does not preserve s16 to s31, in which its callers keep nothing.
function call_with_state
	push {r4-r7, lr}
	mov r4, r8
	mov r5, r9
	mov r6, r10
	mov r7, r11
	push {r2, r4-r7}
	mov r12, r0
	mov r0, r1
	bl load_state
	blx r12
	push {r0-r7}
	ldr r0, [sp, #32]
	bl record_state
	pop {r2, r4-r7}
	mov r8, r4
	mov r9, r5
	mov r10, r6
	mov r11, r7
	pop {r4-r7, pc}

function exchange_state
	push {lr}
	push {r0-r7}
	ldr r0, =exchange + STATE_SIZE
	bl record_state
	ldr r0, =exchange
	bl load_state
	pop {pc}
	.ltorg

	.data
	.global exchange
	.p2align 2
exchange:
	.space 2 * STATE_SIZE
