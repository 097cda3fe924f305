    .syntax unified
    .global twice
    .type twice, %function
twice:
    adds r0, r0, r0
    bx lr

    .section .note.GNU-stack, "", %progbits
