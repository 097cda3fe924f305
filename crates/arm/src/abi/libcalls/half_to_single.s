@ r0 = the single that equals the half in the low 16 bits of r0. Clobbers r1 to r3.
    lsrs    r3, r0, #15
    lsls    r3, r3, #31             @ r3 = the sign
    lsls    r0, r0, #17
    beq     .Lh2f_sign
    lsrs    r0, r0, #4              @ the exponent and the fraction, aligned as in a single
    movs    r2, #112                @ r2 = the difference between the exponent biases
.Lh2f_normalize:
    lsrs    r1, r0, #23
    bne     .Lh2f_normal
    lsls    r0, r0, #1
    subs    r2, #1
    b       .Lh2f_normalize
.Lh2f_normal:
    cmp     r1, #31
    bne     .Lh2f_rebias
    movs    r2, #224                @ an infinity or a NaN gets the exponent 255
.Lh2f_rebias:
    lsls    r2, r2, #23
    adds    r0, r0, r2
.Lh2f_sign:
    orrs    r0, r3
    bx      lr
