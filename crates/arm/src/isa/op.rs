//! The operations shared by Thumb-1, Thumb-2 and A32, with their properties and latencies.
//!
//! Comments name operands by the table's letters: `d`, `e` and `w` are `defs[0]` to `defs[2]`, and
//! `n`, `m`, `a` and `b` are `uses[0]` to `uses[3]`. A written-back base is always `w`, tied to
//! `n`. Before register allocation, `b` of a predicated instruction with one def may hold that
//! def's prior value; the encoder ignores it.

use halfword_mc::{InstProperties, TiedOperands};

use super::accessors::InstAccessors;
use super::operand_roles::is_vector;
use super::{Cond, FlagMode, Format, Inst, Shift, reg};

bitflags::bitflags! {
    /// [`InstProperties`] in the low half, and above them facts that only this module needs.
    #[derive(Clone, Copy)]
    struct Traits: u32 {
        const LOAD = InstProperties::LOAD.bits() as u32;
        const STORE = InstProperties::STORE.bits() as u32;
        const SIDE_EFFECTS = InstProperties::SIDE_EFFECTS.bits() as u32;
        const CALL = (InstProperties::CALL.bits() | InstProperties::CLOBBERS_FLAGS.bits()) as u32;
        const BRANCH = InstProperties::BRANCH.bits() as u32;
        const READS_FLAGS = InstProperties::READS_FLAGS.bits() as u32;
        const SETS_FLAGS = InstProperties::SETS_FLAGS.bits() as u32;
        const CLOBBERS_FLAGS = InstProperties::CLOBBERS_FLAGS.bits() as u32;
        const PREDICABLE = InstProperties::PREDICABLE.bits() as u32;
        const NOT_DUPLICABLE = InstProperties::NOT_DUPLICABLE.bits() as u32;
        const COMMUTATIVE = InstProperties::COMMUTATIVE.bits() as u32;
        const EARLY_CLOBBER = InstProperties::EARLY_CLOBBER.bits() as u32;
        /// Obeys its [`FlagMode`].
        const S_FORM = 1 << 16;
        /// `d` is tied to `n`.
        const UPDATES = 1 << 17;
        /// `d` is tied to `a`.
        const ACCUMULATES = 1 << 18;
        /// `d` is tied to `a`, and `e` to `b`.
        const ACCUMULATES_PAIR = 1 << 19;
        /// The immediate is a list of registers.
        const LIST = 1 << 20;
        /// Has no encoding: it is expanded before emission.
        const PSEUDO = 1 << 21;
        /// Uses the integer multiplier.
        const PRODUCT = 1 << 22;
        /// Writes its list without loading it.
        const CLEARS = 1 << 23;

        const ALU = Self::PREDICABLE.bits() | Self::S_FORM.bits();
        const SYSTEM = Self::PREDICABLE.bits() | Self::SIDE_EFFECTS.bits();
        const FENCE = Self::SYSTEM.bits() | Self::LOAD.bits() | Self::STORE.bits();
    }
}

/// Each line is `operations: traits, latency;`.
macro_rules! operations {
    ($($(#[doc = $doc:literal])* $first:ident $($more:ident)*: $($traits:ident)|*, $latency:literal;)*) => {
        /// An operation, independent of its encoding. Each comment applies to a group of similar
        /// operations.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Op {
            $($(#[doc = $doc])* $first, $($more,)*)*
        }

        impl Op {
            pub const ALL: &[Op] = &[$(Op::$first, $(Op::$more,)*)*];

            #[inline]
            fn traits(self) -> Traits {
                static TABLE: [Traits; Op::ALL.len()] = {
                    let (mut table, mut index) = ([Traits::empty(); Op::ALL.len()], 0);
                    while index < table.len() {
                        table[index] = match Op::ALL[index] {
                            $(Op::$first $(| Op::$more)* => {
                                Traits::empty()$(.union(Traits::$traits))*
                            })*
                        };
                        index += 1;
                    }
                    table
                };
                TABLE[self as usize]
            }

            /// Cycles until the result is ready on a simple in-order core, in single precision.
            #[inline]
            pub fn latency(self) -> u32 {
                match self {
                    $(Op::$first $(| Op::$more)* => $latency,)*
                }
            }
        }
    };
}

operations! {
    /// `d = n`, in any class of register.
    Copy: PSEUDO | PREDICABLE, 1;
    /// `d = imm`, for any immediate, materialised by the lowest-cost sequence.
    LoadConst: PSEUDO | ALU, 1;
    /// `d = imm`, from an entry of a literal pool. `d` is a core, S or D register.
    LoadLiteral: PSEUDO | PREDICABLE, 2;
    /// `d = imm`, as an offset from a literal pool that is added to the program counter.
    LoadPcRelative: PSEUDO, 3;
    /// `d` = the address of the frame index `imm`.
    FrameAddress: PSEUDO | ALU, 1;
    /// Branches to entry `n` of jump table `imm`. `d` is a scratch register.
    JumpTable: PSEUDO | BRANCH | NOT_DUPLICABLE | CLOBBERS_FLAGS, 4;
    Return: PSEUDO | BRANCH | PREDICABLE, 2;
    /// Tail-calls the symbol `imm` or the address `n`.
    TailCall: PSEUDO | BRANCH | PREDICABLE, 2;
    /// Calls `n` in the non-secure state, after saving and clearing registers that hold secure
    /// data.
    NonSecureCall: PSEUDO | CALL, 40;
    /// `__builtin_setjmp` and `__builtin_longjmp`, on the buffer at `r0`.
    SetJump: PSEUDO | CALL | SIDE_EFFECTS | NOT_DUPLICABLE, 8;
    LongJump: PSEUDO | SIDE_EFFECTS | LOAD | STORE | NOT_DUPLICABLE, 12;
    /// A loop of exclusive accesses, which the immediate describes. See [`crate::emit_exclusive_loop`].
    ExclusiveLoop: PSEUDO | SIDE_EFFECTS | LOAD | STORE | CLOBBERS_FLAGS | EARLY_CLOBBER, 8;
    /// The inline assembly statement with index `imm`.
    InlineAsm: PSEUDO | SIDE_EFFECTS | LOAD | STORE | CLOBBERS_FLAGS | NOT_DUPLICABLE, 1;

    /// `d = n op x`, where `x` is the immediate or `m`, shifted by a constant or by `a`.
    Add And Orr Eor: ALU | COMMUTATIVE, 1;
    Sub Rsb Bic Orn: ALU, 1;
    Adc: ALU | COMMUTATIVE | READS_FLAGS, 1;
    Sbc Rsc: ALU | READS_FLAGS, 1;
    /// `d = x`, where `x` is the immediate or `n`, shifted by a constant or by `m`. All shifts are moves.
    Mov Mvn: ALU, 1;
    /// Sets the flags from `n op x`, with `x` as for `Add`.
    Cmp Cmn Tst Teq: PREDICABLE | SETS_FLAGS, 1;
    /// `d` = `n` with the immediate for its high half.
    Movt: PREDICABLE | UPDATES, 1;
    /// `d` = the address of the nearby label `imm`.
    Adr: PREDICABLE, 1;

    /// `d = n * m`, with `a` as the addend if there is one. A long result is `d` (low) and `e`.
    Mul Umull Smull: PRODUCT | ALU | COMMUTATIVE, 1;
    Mla: PRODUCT | ALU | COMMUTATIVE, 2;
    Mls Smmul Smmulr Smmla Smmlar Smmls Smmlsr Smulbb Smultt Smlabb Smlatt: PRODUCT | PREDICABLE | COMMUTATIVE, 1;
    Smulbt Smultb Smulwb Smulwt Smlabt Smlatb Smlawb Smlawt: PRODUCT | PREDICABLE, 1;
    Smuad Smuadx Smusd Smusdx Smlad Smladx Smlsd Smlsdx Usad8 Usada8: PRODUCT | PREDICABLE, 1;
    /// `e:d = b:a + n * m`.
    Umlal Smlal: PRODUCT | ALU | COMMUTATIVE | ACCUMULATES_PAIR, 1;
    Umaal Smlalbb Smlaltt: PRODUCT | PREDICABLE | COMMUTATIVE | ACCUMULATES_PAIR, 1;
    Smlalbt Smlaltb Smlald Smlaldx Smlsld Smlsldx: PRODUCT | PREDICABLE | ACCUMULATES_PAIR, 1;
    Sdiv Udiv: PREDICABLE, 7;

    /// `d = extend(n)`, after a rotation.
    Sxtb Sxth Sxtb16 Uxtb Uxth Uxtb16: PREDICABLE, 1;
    /// `d = n + extend(m)`, after a rotation of `m`.
    Sxtab Sxtah Sxtab16 Uxtab Uxtah Uxtab16: PREDICABLE, 1;
    /// `d` = a field of `n`. The immediate is `[lowest bit, width]`.
    Sbfx Ubfx: PREDICABLE, 1;
    /// `d` = `n` with a field taken from `m`, or cleared.
    Bfi Bfc: PREDICABLE | UPDATES, 1;
    /// `d` = `n` if the condition in the immediate holds, else `m`: as it is, plus one, inverted or
    /// negated. `pc` stands for zero.
    Csel Csinc Csinv Csneg: READS_FLAGS, 1;
    Clz Rbit Rev Rev16 Revsh: PREDICABLE, 1;
    /// `d` = `n`, shifted, saturated to `imm` bits.
    Ssat Usat Ssat16 Usat16: PREDICABLE, 1;
    /// `d = n op m`, in the order of the assembly syntax.
    Qadd Qsub Qdadd Qdsub Pkhbt Pkhtb: PREDICABLE, 1;
    Qadd8 Qadd16 Qsub8 Qsub16 Qasx Qsax Uqadd8 Uqadd16 Uqsub8 Uqsub16 Uqasx Uqsax: PREDICABLE, 1;
    Shadd8 Shadd16 Shsub8 Shsub16 Shasx Shsax Uhadd8 Uhadd16 Uhsub8 Uhsub16 Uhasx Uhsax: PREDICABLE, 1;
    /// These write or read the GE flags, which are not modelled, so they are marked as having side
    /// effects.
    Sadd8 Sadd16 Ssub8 Ssub16 Sasx Ssax Uadd8 Uadd16 Usub8 Usub16 Uasx Usax Sel: SYSTEM, 1;
    Crc32b Crc32h Crc32w Crc32cb Crc32ch Crc32cw: , 2;

    /// `d` (and `e`) = memory at `n` plus the immediate or shifted `m`; without `n`, at the label `imm`.
    Ldr Ldrb Ldrh Ldrsb Ldrsh: PREDICABLE | LOAD, 2;
    Ldrd: PREDICABLE | LOAD, 3;
    /// Memory, addressed as for a load, = `a` (and `b`).
    Str Strb Strh: PREDICABLE | STORE, 1;
    Strd: PREDICABLE | STORE, 3;
    Ldrt Ldrbt Ldrht Ldrsbt Ldrsht Ldrex Ldrexb Ldrexh Ldrexd: SYSTEM | LOAD, 2;
    Strt Strbt Strht: SYSTEM | STORE, 1;
    Lda Ldab Ldah Ldaex Ldaexb Ldaexh Ldaexd Stl Stlb Stlh: FENCE, 2;
    /// A store whose status, or for a swap the old value, is `d`.
    Strex Strexb Strexh Strexd Stlex Stlexb Stlexh Stlexd Swp Swpb: FENCE | EARLY_CLOBBER, 2;
    Pld Pldw Pli: SYSTEM, 1;
    /// Transfers the listed registers at `n`.
    Ldm Ldmdb Ldmda Ldmib Vldm Vldmdb Fldmiax Fldmdbx: PREDICABLE | LOAD | LIST, 2;
    Stm Stmdb Stmda Stmib Vstm Vstmdb Fstmiax Fstmdbx: PREDICABLE | STORE | LIST, 2;
    /// The forms with `^`, which access the user-mode registers or return from an exception.
    LdmUser LdmdbUser LdmdaUser LdmibUser: SYSTEM | LOAD | LIST, 2;
    StmUser StmdbUser StmdaUser StmibUser: SYSTEM | STORE | LIST, 2;
    /// The stack pointer is implicit.
    Pop Vpop: SYSTEM | LOAD | LIST, 2;
    Push Vpush: SYSTEM | STORE | LIST, 2;

    /// Branches to `imm` or to the address `n`.
    B Bx Bxj Bxns: PREDICABLE | BRANCH, 2;
    Bl Blx Blxns: PREDICABLE | CALL, 2;
    /// Branches to `imm` if `n` is zero, or non-zero.
    Cbz Cbnz: BRANCH, 2;
    /// Branches forward by twice entry `m` of the table at `n`.
    Tbb Tbh: PREDICABLE | BRANCH | LOAD, 4;
    /// Starts a loop of `n` iterations or elements, with `d` as the counter. `Wls` branches to
    /// `imm` if `n` is zero.
    Dls Dlstp8 Dlstp16 Dlstp32 Dlstp64: SIDE_EFFECTS, 1;
    Wls Wlstp8 Wlstp16 Wlstp32 Wlstp64: SIDE_EFFECTS | BRANCH, 1;
    /// Decrements `n` into `d`, and branches back to `imm` unless the loop has ended.
    Le Letp: SIDE_EFFECTS | BRANCH | UPDATES, 1;
    Lctp: SYSTEM, 1;
    /// A branch future for an upcoming branch to `imm` or `n`: see
    /// [`BranchFuture`](super::BranchFuture). `Bfcsel` is for a 2-byte conditional branch and
    /// `BfcselWide` for a 4-byte one.
    Bf Bfl Bfx Bflx Bfcsel BfcselWide: SIDE_EFFECTS | NOT_DUPLICABLE, 1;
    Pac Pacbti Aut Bti: SIDE_EFFECTS, 1;
    Pacg Autg: SYSTEM, 1;
    Bxaut: SYSTEM | BRANCH, 2;
    /// Opens a block under the instruction's condition. The immediate is the encoded mask.
    It: SIDE_EFFECTS, 0;

    Nop Yield Wfe Wfi Sev Sevl Hint Dbg Clrex: SYSTEM, 1;
    Csdb Esb: SIDE_EFFECTS, 1;
    Dmb Dsb Isb Svc Smc: FENCE, 4;
    Udf Trap Bkpt Hlt Hvc Sb Ssbb Pssbb Sg Setend Cps Cpsie Cpsid: SIDE_EFFECTS | LOAD | STORE, 1;
    /// `d` = the special register `imm`.
    Mrs: SYSTEM | READS_FLAGS, 2;
    /// The special register `imm` = `n`.
    Msr: FENCE | SETS_FLAGS, 2;
    Eret Rfe Rfedb Rfeda Rfeib: SYSTEM | BRANCH | LOAD, 2;
    Srs Srsdb Srsda Srsib: SYSTEM | STORE, 2;
    Tt Ttt Tta Ttat: SYSTEM, 2;
    Vlstm Vlldm: FENCE, 2;
    /// The encodings that also cover `d16` to `d31`.
    VlstmAll VlldmAll: FENCE, 2;
    Dcps1 Dcps2 Dcps3: SYSTEM, 1;
    /// Stores or loads the non-secure or the secure floating-point context, addressed as for a load.
    VstrFpcxtns VldrFpcxtns VstrFpcxts VldrFpcxts: FENCE, 2;
    /// Zeroes the listed registers; and the flags; and the predicate.
    Clrm: SYSTEM | LIST | CLEARS, 2;
    ClrmFlags: SYSTEM | LIST | CLEARS | CLOBBERS_FLAGS, 2;
    Vscclrm: SYSTEM | LIST | CLEARS, 2;
    /// The immediate is `[offset, numbers]`; see [`build::pack_coprocessor_operands`](super::build::pack_coprocessor_operands).
    Mrc Mrc2 Mrrc Mrrc2 Cdp Cdp2: SYSTEM, 2;
    Mcr Mcr2 Mcrr Mcrr2 Ldc Ldc2 Ldcl Ldc2l Stc Stc2 Stcl Stc2l: FENCE, 2;
    /// The unindexed forms, with a coprocessor option instead of an offset.
    LdcOption Ldc2Option LdclOption Ldc2lOption StcOption Stc2Option StclOption Stc2lOption: FENCE, 2;

    /// `d = n op m`.
    Vadd Vmul Vnmul: PREDICABLE | COMMUTATIVE, 1;
    Vsub: PREDICABLE, 1;
    Vdiv Vsqrt: PREDICABLE, 14;
    Vmaxnm Vminnm: COMMUTATIVE, 1;
    /// `d = ±a ± n * m`.
    Vmla Vmls Vnmla Vnmls Vfma Vfms Vfnma Vfnms: PREDICABLE | COMMUTATIVE | ACCUMULATES, 3;
    /// `d = op n`. `Vmov` also takes an immediate: the bits of an `f32`, whatever the format.
    Vmov Vabs Vneg Vrintr Vrintz Vrintx: PREDICABLE, 1;
    Vrinta Vrintn Vrintp Vrintm: , 1;
    /// `d` = `n` if the condition holds, else `m`.
    Vseleq Vselge Vselgt Vselvs: READS_FLAGS, 1;
    /// Compares `n` with `m`, or with zero. The FPSCR's flags count as part of the flags.
    Vcmp Vcmpe: PREDICABLE | SETS_FLAGS, 1;
    /// `vmrs APSR_nzcv, fpscr`.
    VmrsFlags: PREDICABLE | READS_FLAGS | SETS_FLAGS, 1;
    Vmrs: SYSTEM | READS_FLAGS, 1;
    Vmsr: SYSTEM | CLOBBERS_FLAGS, 1;
    /// Between the format and an integer in an S register. `Vcvt` truncates; `Vcvtr` obeys the FPSCR.
    VcvtToSigned VcvtToUnsigned VcvtrToSigned VcvtrToUnsigned VcvtFromSigned VcvtFromUnsigned: PREDICABLE, 1;
    VcvtaToSigned VcvtnToSigned VcvtpToSigned VcvtmToSigned: , 1;
    VcvtaToUnsigned VcvtnToUnsigned VcvtpToUnsigned VcvtmToUnsigned: , 1;
    /// From `f32` to `f64` and back. These have no format.
    VcvtToDouble VcvtToSingle: PREDICABLE, 1;
    /// Between the format and the bottom or top half of an S register, whose other half is kept.
    VcvtbFromHalf VcvttFromHalf VcvtbToHalf VcvttToHalf: PREDICABLE, 1;
    /// Between the format and fixed point with `imm` fraction bits. `d` is tied to `n`.
    VcvtToFixedS16 VcvtToFixedU16 VcvtToFixedS32 VcvtToFixedU32: PREDICABLE | UPDATES, 1;
    VcvtFromFixedS16 VcvtFromFixedU16 VcvtFromFixedS32 VcvtFromFixedU32: PREDICABLE | UPDATES, 1;
    /// Between an S register and a core one (`F32`), or a D register and two (`F64`), low word first.
    VmovToCore VmovFromCore: PREDICABLE, 1;
    /// Between two consecutive S registers and two core ones.
    VmovPairToCore VmovPairFromCore: PREDICABLE, 2;
    /// `d` = word `imm` of the D register `n`.
    VmovFromLane: PREDICABLE, 1;
    /// `d` = the D register `n`, with `m` for its word `imm`.
    VmovToLane: PREDICABLE | UPDATES, 1;
    Vldr: PREDICABLE | LOAD, 2;
    /// `d` = the half-precision value at the label `imm`.
    VldrHalf: LOAD, 2;
    Vstr: PREDICABLE | STORE, 2;

    /// A [`Form`](super::Form) of the vector table, which has its properties.
    Vector: , 1;
    /// A vector load or store of consecutive lanes, with the operand layout of `Ldr` or `Str`.
    VectorTransfer: , 2;
}

impl Op {
    #[inline]
    pub fn is_pseudo(self) -> bool {
        self.traits().contains(Traits::PSEUDO)
    }

    /// Whether the operation obeys its [`FlagMode`].
    #[inline]
    pub fn has_s_form(self) -> bool {
        self.traits().contains(Traits::S_FORM)
    }

    pub fn is_branch_future(self) -> bool {
        matches!(self, Op::Bf | Op::Bfl | Op::Bfx | Op::Bflx | Op::Bfcsel | Op::BfcselWide)
    }

    /// Whether this is a conditional branch that tests a register instead of the flags.
    pub fn tests_register(self) -> bool {
        use Op::*;
        matches!(self, Cbz | Cbnz | Le | Letp | Wls | Wlstp8 | Wlstp16 | Wlstp32 | Wlstp64)
    }

    #[inline]
    pub fn is_multiply(self) -> bool {
        self.traits().contains(Traits::PRODUCT)
    }

    /// Whether `pc` as a use denotes the zero register.
    pub fn has_zero_register(self) -> bool {
        matches!(self, Op::Csel | Op::Csinc | Op::Csinv | Op::Csneg)
    }

    /// Whether the immediate is a list of registers.
    #[inline]
    pub fn has_list(self) -> bool {
        self.traits().contains(Traits::LIST)
    }

    #[inline]
    pub fn writes_list(self) -> bool {
        self.traits().intersects(Traits::LOAD.union(Traits::CLEARS))
    }

    /// The special register that ends the register list in assembly syntax but is absent from its
    /// mask.
    pub fn list_trailer(self) -> Option<&'static str> {
        match self {
            Op::ClrmFlags => Some("apsr"),
            Op::Vscclrm => Some("vpr"),
            _ => None,
        }
    }

    /// The properties common to all instructions of this operation; [`get_properties`] adds the
    /// operand-dependent ones.
    #[inline]
    pub fn properties(self) -> InstProperties {
        InstProperties::from_bits_retain(self.traits().bits() as u16)
    }
}

#[inline]
pub fn get_properties(inst: &Inst) -> InstProperties {
    let opcode = inst.op;
    let mut properties = opcode.op.properties();
    if is_vector(opcode.op) {
        properties = opcode.form.get_operand_roles().get_properties(inst);
    }
    let predicated = opcode.cond != Cond::Al;
    if predicated {
        properties |= InstProperties::PREDICATED | InstProperties::READS_FLAGS;
        properties -= InstProperties::PREDICABLE;
    }
    if opcode.op.has_s_form() {
        match opcode.flags {
            FlagMode::Set => properties |= InstProperties::SETS_FLAGS,
            // In an IT block the 16-bit encodings preserve the flags.
            FlagMode::Any if !predicated => properties |= InstProperties::CLOBBERS_FLAGS,
            FlagMode::Any | FlagMode::Keep => {}
        }
    }
    if opcode.shift == Shift::RRX {
        properties |= InstProperties::READS_FLAGS;
    }
    if inst.uses[1].is_none() || !opcode.shift.is_none() {
        properties -= InstProperties::COMMUTATIVE;
    }
    if opcode.indexing.writes_back() || (opcode.op == Op::Ldrd && inst.uses[1].is_some()) {
        properties |= InstProperties::EARLY_CLOBBER;
    }
    if inst.defs[0] == reg::PC.into() || inst.listed_defs().overlaps(reg::get_units(reg::PC)) {
        properties |= InstProperties::BRANCH;
    }
    properties
}

/// Returns the tied operands common to all encodings of `inst`. The constraints of 16-bit
/// two-address encodings are excluded.
#[inline]
pub fn get_tied_operands(inst: &Inst) -> &'static [TiedOperands] {
    const WRITE_BACK: TiedOperands = TiedOperands { def_index: 2, use_index: 0 };
    const PRIOR_VALUE: TiedOperands = TiedOperands { def_index: 0, use_index: 3 };
    let traits = inst.op.op.traits();
    if is_vector(inst.op.op) {
        inst.op.form.get_operand_roles().get_tied_operands(inst)
    } else if traits.contains(Traits::UPDATES) {
        &[TiedOperands { def_index: 0, use_index: 0 }]
    } else if traits.contains(Traits::ACCUMULATES) {
        &[TiedOperands { def_index: 0, use_index: 2 }]
    } else if traits.contains(Traits::ACCUMULATES_PAIR) {
        &[TiedOperands { def_index: 0, use_index: 2 }, TiedOperands { def_index: 1, use_index: 3 }]
    } else {
        match (inst.op.indexing.writes_back(), inst.prior_value().is_some()) {
            (false, false) => &[],
            (false, true) => &[PRIOR_VALUE],
            (true, false) => &[WRITE_BACK],
            (true, true) => &[WRITE_BACK, PRIOR_VALUE],
        }
    }
}

/// Whether `op` reads `b` as an operand, so that it cannot hold a prior value.
#[inline]
pub(super) fn has_four_uses(op: Op) -> bool {
    op.traits().intersects(Traits::ACCUMULATES_PAIR.union(Traits::STORE)) || is_vector(op)
}

/// [`Op::latency`], adjusted for the instruction's format and register list.
pub fn get_latency(inst: &Inst) -> u32 {
    let op = inst.op.op;
    match op {
        _ if op.has_list() => 1 + inst.register_list().count(),
        Op::Vdiv | Op::Vsqrt if inst.op.format == Format::F64 => 2 * op.latency(),
        _ => op.latency(),
    }
}
