//! The Custom Datapath Extension. A row has a form for each coprocessor, which takes the role of its
//! type. In the `cx` instructions, register 15 is `apsr_nzcv`.

use super::spec::{COPROCESSORS, VectorSpec, row};

#[rustfmt::skip]
pub const CORE_ROWS: &[VectorSpec] = &[
    row("cx1 Coprocessor, Rd|pc, #Imm",                         COPROCESSORS, "1110 1110 00ii iiii dddd 0ppp i0ii iiii"),
    row("cx2 Coprocessor, Rd|pc, Rn|pc, #Imm",                  COPROCESSORS, "1110 1110 01ii nnnn dddd 0ppp i0ii iiii"),
    row("cx3 Coprocessor, Rd|pc, Rn|pc, Rm|pc, #Imm",           COPROCESSORS, "1110 1110 1iii nnnn mmmm 0ppp i0ii dddd"),
    row("cx1d Coprocessor, Rd|even, Re, #Imm",                  COPROCESSORS, "1110 1110 00ii iiii dddd 0ppp i1ii iiii"),
    row("cx2d Coprocessor, Rd|even, Re, Rn|pc, #Imm",           COPROCESSORS, "1110 1110 01ii nnnn dddd 0ppp i1ii iiii"),
    row("cx3d Coprocessor, Rd|even, Re, Rn|pc, Rm|pc, #Imm",    COPROCESSORS, "1110 1110 1iii nnnn mmmm 0ppp i1ii dddd"),
    row("cx1a Coprocessor, Rda|pc, #Imm",                       COPROCESSORS, "1111 1110 00ii iiii dddd 0ppp i0ii iiii"),
    row("cx2a Coprocessor, Rda|pc, Rn|pc, #Imm",                COPROCESSORS, "1111 1110 01ii nnnn dddd 0ppp i0ii iiii"),
    row("cx3a Coprocessor, Rda|pc, Rn|pc, Rm|pc, #Imm",         COPROCESSORS, "1111 1110 1iii nnnn mmmm 0ppp i0ii dddd"),
    row("cx1da Coprocessor, Rda|even, Reb, #Imm",               COPROCESSORS, "1111 1110 00ii iiii dddd 0ppp i1ii iiii"),
    row("cx2da Coprocessor, Rda|even, Reb, Rn|pc, #Imm",        COPROCESSORS, "1111 1110 01ii nnnn dddd 0ppp i1ii iiii"),
    row("cx3da Coprocessor, Rda|even, Reb, Rn|pc, Rm|pc, #Imm", COPROCESSORS, "1111 1110 1iii nnnn mmmm 0ppp i1ii dddd"),
];

#[rustfmt::skip]
pub const FLOAT_ROWS: &[VectorSpec] = &[
    row("vcx1 Coprocessor, Sd, #Imm",           COPROCESSORS, "1110 1100 0d10 iiii dddd 0ppp i0ii iiii"),
    row("vcx2 Coprocessor, Sd, Sn, #Imm",       COPROCESSORS, "1110 1100 0d11 iiii dddd 0ppp i0ni nnnn"),
    row("vcx3 Coprocessor, Sd, Sn, Sm, #Imm",   COPROCESSORS, "1110 1100 1dii nnnn dddd 0ppp N0mi mmmm"),
    row("vcx1 Coprocessor, Dd, #Imm",           COPROCESSORS, "1110 1101 0d10 iiii dddd 0ppp i0ii iiii"),
    row("vcx2 Coprocessor, Dd, Dn, #Imm",       COPROCESSORS, "1110 1101 0d11 iiii dddd 0ppp i0ni nnnn"),
    row("vcx3 Coprocessor, Dd, Dn, Dm, #Imm",   COPROCESSORS, "1110 1101 1dii nnnn dddd 0ppp N0mi mmmm"),
    row("vcx1a Coprocessor, Sda, #Imm",         COPROCESSORS, "1111 1100 0d10 iiii dddd 0ppp i0ii iiii"),
    row("vcx2a Coprocessor, Sda, Sn, #Imm",     COPROCESSORS, "1111 1100 0d11 iiii dddd 0ppp i0ni nnnn"),
    row("vcx3a Coprocessor, Sda, Sn, Sm, #Imm", COPROCESSORS, "1111 1100 1dii nnnn dddd 0ppp N0mi mmmm"),
    row("vcx1a Coprocessor, Dda, #Imm",         COPROCESSORS, "1111 1101 0d10 iiii dddd 0ppp i0ii iiii"),
    row("vcx2a Coprocessor, Dda, Dn, #Imm",     COPROCESSORS, "1111 1101 0d11 iiii dddd 0ppp i0ni nnnn"),
    row("vcx3a Coprocessor, Dda, Dn, Dm, #Imm", COPROCESSORS, "1111 1101 1dii nnnn dddd 0ppp N0mi mmmm"),
];

#[rustfmt::skip]
pub const VECTOR_ROWS: &[VectorSpec] = &[
    row("vcx1 Coprocessor, Qd, #Imm",           COPROCESSORS, "1110 110i 0010 iiii ddd0 0ppp i1ii iiii"),
    row("vcx2 Coprocessor, Qd, Qn, #Imm",       COPROCESSORS, "1110 110i 0011 iiii ddd0 0ppp i10i nnn0"),
    row("vcx3 Coprocessor, Qd, Qn, Qm, #Imm",   COPROCESSORS, "1110 110i 10ii nnn0 ddd0 0ppp 010i mmm0"),
    row("vcx1a Coprocessor, Qda, #Imm",         COPROCESSORS, "1111 110i 0010 iiii ddd0 0ppp i1ii iiii"),
    row("vcx2a Coprocessor, Qda, Qn, #Imm",     COPROCESSORS, "1111 110i 0011 iiii ddd0 0ppp i10i nnn0"),
    row("vcx3a Coprocessor, Qda, Qn, Qm, #Imm", COPROCESSORS, "1111 110i 10ii nnn0 ddd0 0ppp 010i mmm0"),
];
