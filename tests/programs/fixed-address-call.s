@ cpus: cortex-m4
@ Calls a function at a fixed address, as one in ROM would be. It is out of range for `bl` alone.
	.syntax unified
	.thumb_set routine, 0x20100000
	.global main
	.type main, %function
main:	push {r4, lr}
	ldr r1, =routine - 1
	ldr r2, =0x47703801	@ subs r0, #1; bx lr
	str r2, [r1]
	movs r0, #2
	bl routine
	pop {r4, lr}
	b routine
