@ cpus: cortex-m0 cortex-m4 cortex-a9 cortex-a9-thumb
@ Two coroutines take turns to count, each on its own stack, written as an RTOS port would be.
	.syntax unified
	.equ ROUNDS, 10
	.equ STACK_SIZE, 128
count	.req r4

	.macro function name:req
	.section .text.\name, "ax", %progbits
	.p2align 2
	.global \name
	.type \name, %function
\name:
	.endm

	@ Saves the stack pointer at r0 and takes the one at r1.
	function switch_stacks
	push {r4-r7, lr}
	mov r2, sp
	str r2, [r0]
	ldr r2, [r1]
	mov sp, r2
	pop {r4-r7, pc}

	.macro yield_to from, to
	ldr r0, =stacks + 4 * \from
	ldr r1, =stacks + 4 * \to
	bl switch_stacks
	.endm

	function worker
1:	adds count, #3
	ldr r0, =total
	str count, [r0]
	yield_to 1, 0
	b 1b
	.ltorg

	function main
	push {count, lr}
	movs count, #ROUNDS
1:	yield_to 0, 1
	subs count, #1
	bne 1b
	ldr r0, =total
	ldr r0, [r0]
	subs r0, #100 + 3 * ROUNDS
	pop {count, pc}
	.size main, . - main

	.data
	.balign 8
	.space STACK_SIZE - 5 * 4
frame:	.word 100
	.rept 3
	.word 0
	.endr
	.word worker
stacks:	.word 0, frame
	.lcomm total, 4
	.section .note.GNU-stack, "", %progbits
