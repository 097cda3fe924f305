//! The instruction table: each operation's syntax, bit pattern, properties and latency.
//!
//! `hi`, `lo` and the floating-point conditions together are what generic passes call the flags.
//! Rows of one mnemonic are tried in order when assembling. A pseudo-instruction has no pattern.
//!
//! In a mnemonic, `fmt` is `s` or `d`, with the bit `z` set for `d`; `cond` is a condition in the
//! bits `c`. The operands are a [syntax template](halfword_mc::table) with these fields:
//!
//! | Field | Meaning | Letter in the pattern |
//! |---|---|---|
//! | `Rd`, `Rn`, ... | a general register at that operand position | the operand's |
//! | `Sd`, `Dd`, `Fd` | a single, a double, or a register of the instruction's format | the operand's |
//! | `Offset(Bn)`, `Xn(Bm)` | a signed offset or an index register, with a base register | `i`; the operand's |
//! | `Zero` | `$zero`, which distinguishes a native division from the macro of the same name | |
//! | `Signed`, `Unsigned`, `@Branch`, `@Jump` | an immediate that may depend on an address | `i` |
//! | `Amount`, `Code` | an unsigned constant; one that may be absent | `i` |
//! | `Position`, `Size`, `Extent` | a bit field's lowest bit; its size, as `ext` or as `ins` encodes it | `i`; `j` |
//! | `Flag`, `Special`, `Hint` | `$fcc0` to `$fcc7`; a coprocessor or hardware register; a cache or prefetch operation | `x` |

use halfword_mc::InstProperties;

use super::Encoding;

const PURE: InstProperties = InstProperties::empty();
const COMMUTES: InstProperties = InstProperties::COMMUTATIVE;
const LOAD: InstProperties = InstProperties::LOAD;
const STORE: InstProperties = InstProperties::STORE;
const EFFECT: InstProperties = InstProperties::SIDE_EFFECTS;
const SETS: InstProperties = InstProperties::SETS_FLAGS;
const READS: InstProperties = InstProperties::READS_FLAGS;
const CLOBBERS: InstProperties = InstProperties::CLOBBERS_FLAGS;
const BRANCH: InstProperties = InstProperties::BRANCH;
const CALLS: InstProperties = InstProperties::CALL.union(CLOBBERS);
const NO_DUPLICATE: InstProperties = InstProperties::NOT_DUPLICABLE;
const EARLY: InstProperties = InstProperties::EARLY_CLOBBER;

macro_rules! table {
    ($($(#[$note:meta])* $op:ident $syntax:literal $pattern:literal
        $($property:ident)|+ $cycles:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Op { $($(#[$note])* $op),* }

        static ROWS: &[Encoding] = &[$(Encoding {
            syntax: $syntax,
            pattern: $pattern,
            properties: PURE$(.union($property))+,
            cycles: $cycles,
        }),*];

        impl Op {
            pub const ALL: &[Op] = &[$(Op::$op),*];

            #[inline]
            pub fn encoding(self) -> &'static Encoding {
                &ROWS[self as usize]
            }
        }
    };
}

table! {
    Nop            "nop"                            "000000 00000 00000 00000 00000 000000" PURE 1;
    Move           "move Rd, Rn"                    "000000 nnnnn 00000 ddddd 00000 100101" PURE 1;
    Not            "not Rd, Rn"                     "000000 nnnnn 00000 ddddd 00000 100111" PURE 1;
    Negu           "negu Rd, Rn"                    "000000 00000 nnnnn ddddd 00000 100011" PURE 1;
    Neg            "neg Rd, Rn"                     "000000 00000 nnnnn ddddd 00000 100010" EFFECT 1;
    Add            "add Rd, Rn, Rm"                 "000000 nnnnn mmmmm ddddd 00000 100000" EFFECT 1;
    Addu           "addu Rd, Rn, Rm"                "000000 nnnnn mmmmm ddddd 00000 100001" COMMUTES 1;
    Sub            "sub Rd, Rn, Rm"                 "000000 nnnnn mmmmm ddddd 00000 100010" EFFECT 1;
    Subu           "subu Rd, Rn, Rm"                "000000 nnnnn mmmmm ddddd 00000 100011" PURE 1;
    And            "and Rd, Rn, Rm"                 "000000 nnnnn mmmmm ddddd 00000 100100" COMMUTES 1;
    Or             "or Rd, Rn, Rm"                  "000000 nnnnn mmmmm ddddd 00000 100101" COMMUTES 1;
    Xor            "xor Rd, Rn, Rm"                 "000000 nnnnn mmmmm ddddd 00000 100110" COMMUTES 1;
    Nor            "nor Rd, Rn, Rm"                 "000000 nnnnn mmmmm ddddd 00000 100111" COMMUTES 1;
    Slt            "slt Rd, Rn, Rm"                 "000000 nnnnn mmmmm ddddd 00000 101010" PURE 1;
    Sltu           "sltu Rd, Rn, Rm"                "000000 nnnnn mmmmm ddddd 00000 101011" PURE 1;
    Addi           "addi Rd, Rn, Signed"            "001000 nnnnn ddddd iiiii iiiii iiiiii" EFFECT 1;
    Addiu          "addiu Rd, Rn, Signed"           "001001 nnnnn ddddd iiiii iiiii iiiiii" PURE 1;
    Slti           "slti Rd, Rn, Signed"            "001010 nnnnn ddddd iiiii iiiii iiiiii" PURE 1;
    Sltiu          "sltiu Rd, Rn, Signed"           "001011 nnnnn ddddd iiiii iiiii iiiiii" PURE 1;
    Andi           "andi Rd, Rn, Unsigned"          "001100 nnnnn ddddd iiiii iiiii iiiiii" PURE 1;
    Ori            "ori Rd, Rn, Unsigned"           "001101 nnnnn ddddd iiiii iiiii iiiiii" PURE 1;
    Xori           "xori Rd, Rn, Unsigned"          "001110 nnnnn ddddd iiiii iiiii iiiiii" PURE 1;
    Lui            "lui Rd, Unsigned"               "001111 00000 ddddd iiiii iiiii iiiiii" PURE 1;
    Sll            "sll Rd, Rn, Amount"             "000000 00000 nnnnn ddddd iiiii 000000" PURE 1;
    Srl            "srl Rd, Rn, Amount"             "000000 00000 nnnnn ddddd iiiii 000010" PURE 1;
    Sra            "sra Rd, Rn, Amount"             "000000 00000 nnnnn ddddd iiiii 000011" PURE 1;
    Rotr           "rotr Rd, Rn, Amount"            "000000 00001 nnnnn ddddd iiiii 000010" PURE 1;
    Sllv           "sllv Rd, Rn, Rm"                "000000 mmmmm nnnnn ddddd 00000 000100" PURE 1;
    Srlv           "srlv Rd, Rn, Rm"                "000000 mmmmm nnnnn ddddd 00000 000110" PURE 1;
    Srav           "srav Rd, Rn, Rm"                "000000 mmmmm nnnnn ddddd 00000 000111" PURE 1;
    Rotrv          "rotrv Rd, Rn, Rm"               "000000 mmmmm nnnnn ddddd 00001 000110" PURE 1;
    Movz           "movz Rd, Rn, Rm"                "000000 nnnnn mmmmm ddddd 00000 001010" PURE 1;
    Movn           "movn Rd, Rn, Rm"                "000000 nnnnn mmmmm ddddd 00000 001011" PURE 1;
    Movf           "movf Rd, Rn, Flag"              "000000 nnnnn xxx00 ddddd 00000 000001" READS 1;
    Movt           "movt Rd, Rn, Flag"              "000000 nnnnn xxx01 ddddd 00000 000001" READS 1;
    Clz            "clz Rd, Rn"                     "011100 nnnnn ddddd ddddd 00000 100000" PURE 1;
    Clo            "clo Rd, Rn"                     "011100 nnnnn ddddd ddddd 00000 100001" PURE 1;
    Ext            "ext Rd, Rn, Position, Size"     "011111 nnnnn ddddd jjjjj iiiii 000000" PURE 1;
    Ins            "ins Rd, Rn, Position, Extent"   "011111 nnnnn ddddd jjjjj iiiii 000100" PURE 1;
    Wsbh           "wsbh Rd, Rn"                    "011111 00000 nnnnn ddddd 00010 100000" PURE 1;
    Seb            "seb Rd, Rn"                     "011111 00000 nnnnn ddddd 10000 100000" PURE 1;
    Seh            "seh Rd, Rn"                     "011111 00000 nnnnn ddddd 11000 100000" PURE 1;

    Mul            "mul Rd, Rn, Rm"                 "011100 nnnnn mmmmm ddddd 00000 000010" COMMUTES | CLOBBERS 3;
    Mult           "mult Rn, Rm"                    "000000 nnnnn mmmmm 00000 00000 011000" SETS 3;
    Multu          "multu Rn, Rm"                   "000000 nnnnn mmmmm 00000 00000 011001" SETS 3;
    Madd           "madd Rn, Rm"                    "011100 nnnnn mmmmm 00000 00000 000000" READS | SETS 3;
    Maddu          "maddu Rn, Rm"                   "011100 nnnnn mmmmm 00000 00000 000001" READS | SETS 3;
    Msub           "msub Rn, Rm"                    "011100 nnnnn mmmmm 00000 00000 000100" READS | SETS 3;
    Msubu          "msubu Rn, Rm"                   "011100 nnnnn mmmmm 00000 00000 000101" READS | SETS 3;
    Div            "div Zero, Rn, Rm"               "000000 nnnnn mmmmm 00000 00000 011010" SETS 20;
    Divu           "divu Zero, Rn, Rm"              "000000 nnnnn mmmmm 00000 00000 011011" SETS 20;
    Mfhi           "mfhi Rd"                        "000000 00000 00000 ddddd 00000 010000" READS 1;
    Mflo           "mflo Rd"                        "000000 00000 00000 ddddd 00000 010010" READS 1;
    Mthi           "mthi Rn"                        "000000 nnnnn 00000 00000 00000 010001" READS | SETS 1;
    Mtlo           "mtlo Rn"                        "000000 nnnnn 00000 00000 00000 010011" READS | SETS 1;

    Lb             "lb Rd, Offset(Bn)"              "100000 nnnnn ddddd iiiii iiiii iiiiii" LOAD 2;
    Lh             "lh Rd, Offset(Bn)"              "100001 nnnnn ddddd iiiii iiiii iiiiii" LOAD 2;
    Lwl            "lwl Rd, Offset(Bn)"             "100010 nnnnn ddddd iiiii iiiii iiiiii" LOAD 2;
    Lw             "lw Rd, Offset(Bn)"              "100011 nnnnn ddddd iiiii iiiii iiiiii" LOAD 2;
    Lbu            "lbu Rd, Offset(Bn)"             "100100 nnnnn ddddd iiiii iiiii iiiiii" LOAD 2;
    Lhu            "lhu Rd, Offset(Bn)"             "100101 nnnnn ddddd iiiii iiiii iiiiii" LOAD 2;
    Lwr            "lwr Rd, Offset(Bn)"             "100110 nnnnn ddddd iiiii iiiii iiiiii" LOAD 2;
    Sb             "sb Rn, Offset(Bm)"              "101000 mmmmm nnnnn iiiii iiiii iiiiii" STORE 1;
    Sh             "sh Rn, Offset(Bm)"              "101001 mmmmm nnnnn iiiii iiiii iiiiii" STORE 1;
    Swl            "swl Rn, Offset(Bm)"             "101010 mmmmm nnnnn iiiii iiiii iiiiii" STORE 1;
    Sw             "sw Rn, Offset(Bm)"              "101011 mmmmm nnnnn iiiii iiiii iiiiii" STORE 1;
    Swr            "swr Rn, Offset(Bm)"             "101110 mmmmm nnnnn iiiii iiiii iiiiii" STORE 1;
    Ll             "ll Rd, Offset(Bn)"              "110000 nnnnn ddddd iiiii iiiii iiiiii" EFFECT 2;
    Sc             "sc Rd, Offset(Bn)"              "111000 nnnnn ddddd iiiii iiiii iiiiii" EFFECT 2;
    Cache          "cache Hint, Offset(Bn)"         "101111 nnnnn xxxxx iiiii iiiii iiiiii" EFFECT 1;
    Pref           "pref Hint, Offset(Bn)"          "110011 nnnnn xxxxx iiiii iiiii iiiiii" EFFECT 1;
    Synci          "synci Offset(Bn)"               "000001 nnnnn 11111 iiiii iiiii iiiiii" EFFECT 1;
    Sync           "sync {Code}"                    "000000 00000 00000 00000 iiiii 001111" EFFECT 8;

    B              "b @Branch"                      "000100 00000 00000 iiiii iiiii iiiiii" BRANCH 1;
    Beqz           "beqz Rn, @Branch"               "000100 nnnnn 00000 iiiii iiiii iiiiii" BRANCH 1;
    Bnez           "bnez Rn, @Branch"               "000101 nnnnn 00000 iiiii iiiii iiiiii" BRANCH 1;
    Beq            "beq Rn, Rm, @Branch"            "000100 nnnnn mmmmm iiiii iiiii iiiiii" BRANCH 1;
    Bne            "bne Rn, Rm, @Branch"            "000101 nnnnn mmmmm iiiii iiiii iiiiii" BRANCH 1;
    Blez           "blez Rn, @Branch"               "000110 nnnnn 00000 iiiii iiiii iiiiii" BRANCH 1;
    Bgtz           "bgtz Rn, @Branch"               "000111 nnnnn 00000 iiiii iiiii iiiiii" BRANCH 1;
    Bltz           "bltz Rn, @Branch"               "000001 nnnnn 00000 iiiii iiiii iiiiii" BRANCH 1;
    Bgez           "bgez Rn, @Branch"               "000001 nnnnn 00001 iiiii iiiii iiiiii" BRANCH 1;
    Bc1f           "bc1f {Flag, }@Branch"           "010001 01000 xxx00 iiiii iiiii iiiiii" BRANCH | READS 1;
    Bc1t           "bc1t {Flag, }@Branch"           "010001 01000 xxx01 iiiii iiiii iiiiii" BRANCH | READS 1;
    Beql           "beql Rn, Rm, @Branch"           "010100 nnnnn mmmmm iiiii iiiii iiiiii" BRANCH 1;
    Bnel           "bnel Rn, Rm, @Branch"           "010101 nnnnn mmmmm iiiii iiiii iiiiii" BRANCH 1;
    Blezl          "blezl Rn, @Branch"              "010110 nnnnn 00000 iiiii iiiii iiiiii" BRANCH 1;
    Bgtzl          "bgtzl Rn, @Branch"              "010111 nnnnn 00000 iiiii iiiii iiiiii" BRANCH 1;
    Bltzl          "bltzl Rn, @Branch"              "000001 nnnnn 00010 iiiii iiiii iiiiii" BRANCH 1;
    Bgezl          "bgezl Rn, @Branch"              "000001 nnnnn 00011 iiiii iiiii iiiiii" BRANCH 1;
    J              "j @Jump"                        "000010 iiiii iiiii iiiii iiiii iiiiii" BRANCH 1;
    Jr             "jr Rn"                          "000000 nnnnn 00000 00000 00000 001000" BRANCH 1;
    JrHb           "jr.hb Rn"                       "000000 nnnnn 00000 00000 10000 001000" BRANCH 1;
    Bal            "bal @Branch"                    "000001 00000 10001 iiiii iiiii iiiiii" CALLS 1;
    Bltzal         "bltzal Rn, @Branch"             "000001 nnnnn 10000 iiiii iiiii iiiiii" CALLS 1;
    Bgezal         "bgezal Rn, @Branch"             "000001 nnnnn 10001 iiiii iiiii iiiiii" CALLS 1;
    Jal            "jal @Jump"                      "000011 iiiii iiiii iiiii iiiii iiiiii" CALLS 1;
    Jalr           "jalr Rn"                        "000000 nnnnn 00000 11111 00000 001001" CALLS 1;
    JalrTo         "jalr Rd, Rn"                    "000000 nnnnn 00000 ddddd 00000 001001" CALLS 1;
    JalrHb         "jalr.hb Rn"                     "000000 nnnnn 00000 11111 10000 001001" CALLS 1;

    Tge            "tge Rn, Rm{, Code}"             "000000 nnnnn mmmmm iiiii iiiii 110000" EFFECT 1;
    Tgeu           "tgeu Rn, Rm{, Code}"            "000000 nnnnn mmmmm iiiii iiiii 110001" EFFECT 1;
    Tlt            "tlt Rn, Rm{, Code}"             "000000 nnnnn mmmmm iiiii iiiii 110010" EFFECT 1;
    Tltu           "tltu Rn, Rm{, Code}"            "000000 nnnnn mmmmm iiiii iiiii 110011" EFFECT 1;
    Teq            "teq Rn, Rm{, Code}"             "000000 nnnnn mmmmm iiiii iiiii 110100" EFFECT 1;
    Tne            "tne Rn, Rm{, Code}"             "000000 nnnnn mmmmm iiiii iiiii 110110" EFFECT 1;
    Syscall        "syscall {Code}"                 "000000 iiiii iiiii iiiii iiiii 001100" EFFECT 1;
    Break          "break {Code}"                   "000000 iiiii iiiii 00000 00000 001101" EFFECT 1;
    Sdbbp          "sdbbp {Code}"                   "011100 iiiii iiiii iiiii iiiii 111111" EFFECT 1;
    Ssnop          "ssnop"                          "000000 00000 00000 00000 00001 000000" EFFECT 1;
    Ehb            "ehb"                            "000000 00000 00000 00000 00011 000000" EFFECT 1;
    Pause          "pause"                          "000000 00000 00000 00000 00101 000000" EFFECT 1;
    Rdhwr          "rdhwr Rd, Special"              "011111 00000 ddddd xxxxx 00000 111011" PURE 1;
    Mfc0           "mfc0 Rd, Special{, Code}"       "010000 00000 ddddd xxxxx 00000 000iii" EFFECT 1;
    Mtc0           "mtc0 Rn, Special{, Code}"       "010000 00100 nnnnn xxxxx 00000 000iii" EFFECT 1;
    Di             "di Rd"                          "010000 01011 ddddd 01100 00000 000000" EFFECT 1;
    Ei             "ei Rd"                          "010000 01011 ddddd 01100 00000 100000" EFFECT 1;
    Tlbr           "tlbr"                           "010000 10000 00000 00000 00000 000001" EFFECT 1;
    Tlbwi          "tlbwi"                          "010000 10000 00000 00000 00000 000010" EFFECT 1;
    Tlbwr          "tlbwr"                          "010000 10000 00000 00000 00000 000110" EFFECT 1;
    Tlbp           "tlbp"                           "010000 10000 00000 00000 00000 001000" EFFECT 1;
    Eret           "eret"                           "010000 10000 00000 00000 00000 011000" EFFECT 1;
    Deret          "deret"                          "010000 10000 00000 00000 00000 011111" EFFECT 1;
    Wait           "wait"                           "010000 10000 00000 00000 00000 100000" EFFECT 1;

    Lwc1           "lwc1 Sd, Offset(Bn)"            "110001 nnnnn ddddd iiiii iiiii iiiiii" LOAD 2;
    Ldc1           "ldc1 Dd, Offset(Bn)"            "110101 nnnnn ddddd iiiii iiiii iiiiii" LOAD 2;
    Swc1           "swc1 Sn, Offset(Bm)"            "111001 mmmmm nnnnn iiiii iiiii iiiiii" STORE 1;
    Sdc1           "sdc1 Dn, Offset(Bm)"            "111101 mmmmm nnnnn iiiii iiiii iiiiii" STORE 1;
    Lwxc1          "lwxc1 Sd, Xn(Bm)"               "010011 mmmmm nnnnn 00000 ddddd 000000" LOAD 2;
    Ldxc1          "ldxc1 Dd, Xn(Bm)"               "010011 mmmmm nnnnn 00000 ddddd 000001" LOAD 2;
    Swxc1          "swxc1 Sn, Xm(Ba)"               "010011 aaaaa mmmmm nnnnn 00000 001000" STORE 1;
    Sdxc1          "sdxc1 Dn, Xm(Ba)"               "010011 aaaaa mmmmm nnnnn 00000 001001" STORE 1;
    Mfc1           "mfc1 Rd, Sn"                    "010001 00000 ddddd nnnnn 00000 000000" PURE 2;
    Mfhc1          "mfhc1 Rd, Dn"                   "010001 00011 ddddd nnnnn 00000 000000" PURE 2;
    Mtc1           "mtc1 Rn, Sd"                    "010001 00100 nnnnn ddddd 00000 000000" PURE 2;
    Mthc1          "mthc1 Rn, Dd"                   "010001 00111 nnnnn ddddd 00000 000000" PURE 2;
    Cfc1           "cfc1 Rd, Special"               "010001 00010 ddddd xxxxx 00000 000000" EFFECT 2;
    Ctc1           "ctc1 Rn, Special"               "010001 00110 nnnnn xxxxx 00000 000000" EFFECT | CLOBBERS 2;
    FAdd           "add.fmt Fd, Fn, Fm"             "010001 1000z mmmmm nnnnn ddddd 000000" COMMUTES 4;
    FSub           "sub.fmt Fd, Fn, Fm"             "010001 1000z mmmmm nnnnn ddddd 000001" PURE 4;
    FMul           "mul.fmt Fd, Fn, Fm"             "010001 1000z mmmmm nnnnn ddddd 000010" COMMUTES 4;
    FDiv           "div.fmt Fd, Fn, Fm"             "010001 1000z mmmmm nnnnn ddddd 000011" PURE 20;
    FSqrt          "sqrt.fmt Fd, Fn"                "010001 1000z 00000 nnnnn ddddd 000100" PURE 20;
    FAbs           "abs.fmt Fd, Fn"                 "010001 1000z 00000 nnnnn ddddd 000101" PURE 2;
    FMov           "mov.fmt Fd, Fn"                 "010001 1000z 00000 nnnnn ddddd 000110" PURE 1;
    FNeg           "neg.fmt Fd, Fn"                 "010001 1000z 00000 nnnnn ddddd 000111" PURE 2;
    FRecip         "recip.fmt Fd, Fn"               "010001 1000z 00000 nnnnn ddddd 010101" PURE 15;
    FRsqrt         "rsqrt.fmt Fd, Fn"               "010001 1000z 00000 nnnnn ddddd 010110" PURE 20;
    FMovf          "movf.fmt Fd, Fn, Flag"          "010001 1000z xxx00 nnnnn ddddd 010001" READS 1;
    FMovt          "movt.fmt Fd, Fn, Flag"          "010001 1000z xxx01 nnnnn ddddd 010001" READS 1;
    FMovz          "movz.fmt Fd, Fn, Rm"            "010001 1000z mmmmm nnnnn ddddd 010010" PURE 1;
    FMovn          "movn.fmt Fd, Fn, Rm"            "010001 1000z mmmmm nnnnn ddddd 010011" PURE 1;
    // These four round the product before they add it.
    FMadd          "madd.fmt Fd, Fn, Fm, Fa"        "010011 nnnnn aaaaa mmmmm ddddd 10000z" PURE 5;
    FMsub          "msub.fmt Fd, Fn, Fm, Fa"        "010011 nnnnn aaaaa mmmmm ddddd 10100z" PURE 5;
    FNmadd         "nmadd.fmt Fd, Fn, Fm, Fa"       "010011 nnnnn aaaaa mmmmm ddddd 11000z" PURE 5;
    FNmsub         "nmsub.fmt Fd, Fn, Fm, Fa"       "010011 nnnnn aaaaa mmmmm ddddd 11100z" PURE 5;
    Compare        "c.cond.fmt {Flag, }Fn, Fm"      "010001 1000z mmmmm nnnnn xxx00 11cccc" SETS 2;
    RoundW         "round.w.fmt Sd, Fn"             "010001 1000z 00000 nnnnn ddddd 001100" PURE 4;
    TruncW         "trunc.w.fmt Sd, Fn"             "010001 1000z 00000 nnnnn ddddd 001101" PURE 4;
    CeilW          "ceil.w.fmt Sd, Fn"              "010001 1000z 00000 nnnnn ddddd 001110" PURE 4;
    FloorW         "floor.w.fmt Sd, Fn"             "010001 1000z 00000 nnnnn ddddd 001111" PURE 4;
    CvtW           "cvt.w.fmt Sd, Fn"               "010001 1000z 00000 nnnnn ddddd 100100" PURE 4;
    CvtSD          "cvt.s.d Sd, Dn"                 "010001 10001 00000 nnnnn ddddd 100000" PURE 4;
    CvtSW          "cvt.s.w Sd, Sn"                 "010001 10100 00000 nnnnn ddddd 100000" PURE 4;
    CvtDS          "cvt.d.s Dd, Sn"                 "010001 10000 00000 nnnnn ddddd 100001" PURE 4;
    CvtDW          "cvt.d.w Dd, Sn"                 "010001 10100 00000 nnnnn ddddd 100001" PURE 4;

    /// Between two registers of one bank.
    Copy           "#copy Rd, Rn"                   "" PURE 1;
    /// An integer, an address, or the `%hi` of one.
    Constant       "#constant Rd, Signed"           "" PURE 1;
    /// A floating-point constant, materialised through `$at`.
    FConstant      "#constant.fmt Fd, Signed"       "" PURE 2;
    FrameAddress   "#frame-address Rd, Signed"      "" PURE 1;
    /// A load from the global offset table, which never changes.
    LoadGot        "#load-got Rd, Offset(Bn)"       "" PURE 2;
    Return         "#return"                        "" BRANCH 1;
    InlineAsm      "#asm Signed"                    "" EFFECT | CLOBBERS | NO_DUPLICATE 4;
    /// Loops of `ll` and `sc`. See [`crate::emit::evaluate_atomic_op`] for their operands.
    AtomicUpdate   "#update Rd, Rn, Rm"             "" EFFECT | EARLY 10;
    AtomicExchange "#exchange Rd, Rn, Rm"           "" EFFECT | EARLY 10;
}
