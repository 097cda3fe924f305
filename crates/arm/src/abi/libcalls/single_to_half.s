@ r0 = the half nearest to the single in r0, with ties to even. Clobbers r1 to r3.
    lsrs    r3, r0, #31
    lsls    r3, r3, #15             @ r3 = the sign, to which the other fields are added
    lsls    r2, r0, #1
    lsrs    r2, r2, #24             @ r2 = the biased exponent
    lsls    r0, r0, #9              @ r0 = the fraction, at the top
    cmp     r2, #101
    bls     .Lf2h_zero              @ less than half of the least subnormal
    cmp     r2, #143
    bhs     .Lf2h_special
    adds    r0, #1
    movs    r1, #1
    rors    r0, r1                  @ r0 = the significand, with its leading one in bit 31
    subs    r2, #113
    bhs     .Lf2h_normal
    lsls    r1, r0, #21             @ a subnormal is shifted right by up to 11 bits
    beq     .Lf2h_denormalize
    movs    r1, #1
    lsls    r1, r1, #11
    orrs    r0, r1                  @ a sticky bit stands for those that may be lost
.Lf2h_denormalize:
    rsbs    r2, r2, #0
    lsrs    r0, r2
    movs    r2, #0
.Lf2h_normal:
    lsls    r2, r2, #10             @ the leading one adds 1 to this exponent
    adds    r3, r3, r2
    lsls    r1, r0, #12             @ r1 = the bits below the rounding bit
    lsrs    r0, r0, #21             @ the carry is the rounding bit
    blo     .Lf2h_combine
    lsls    r2, r0, #31
    orrs    r1, r2
    beq     .Lf2h_combine           @ a tie, and the result is even
    adds    r0, #1
.Lf2h_combine:
    adds    r0, r0, r3
    bx      lr
.Lf2h_special:
    movs    r1, #0x7c
    lsls    r1, r1, #8
    adds    r3, r3, r1              @ the exponent of an infinity or a NaN
    cmp     r2, #255
    bne     .Lf2h_zero
    cmp     r0, #0
    beq     .Lf2h_zero
    lsrs    r0, r0, #22
    movs    r1, #1
    lsls    r1, r1, #9
    orrs    r0, r1                  @ a NaN becomes quiet and keeps the top of its payload
    b       .Lf2h_combine
.Lf2h_zero:
    movs    r0, r3
    bx      lr
