//! Subtarget features: processor capabilities and code generation options.

use super::immediate;

bitflags::bitflags! {
    /// Sets built by the `cpu` module are closed under implication: `V7` implies `V6T2`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Default)]
    pub struct Features: u128 {
        const V4T = 1 << 0;
        const V5T = 1 << 1;
        const V5TE = 1 << 2;
        const V6 = 1 << 3;
        const V6K = 1 << 4;
        /// The Thumb instructions of Armv6-M, which Armv6T2 has too.
        const V6M = 1 << 5;
        /// The Thumb instructions of Armv8-M Baseline that Armv6T2 has too, such as `cbz` and `movw`.
        const V8M_BASELINE = 1 << 6;
        const V6T2 = 1 << 7;
        const V7 = 1 << 8;
        const V8M_MAINLINE = 1 << 9;
        const V8_1M_MAINLINE = 1 << 10;
        /// Armv8-A or Armv8-R.
        const V8 = 1 << 11;
        const V8_1A = 1 << 12;
        const V8_2A = 1 << 13;
        const V9A = 1 << 14;
        const A_PROFILE = 1 << 15;
        const R_PROFILE = 1 << 16;
        const M_PROFILE = 1 << 17;
        const NO_A32 = 1 << 18;
        const THUMB2 = 1 << 19;
        const DSP = 1 << 20;
        const THUMB_DIVIDE = 1 << 21;
        const A32_DIVIDE = 1 << 22;
        /// `dmb`, `dsb` and `isb`.
        const BARRIERS = 1 << 23;
        const CLREX = 1 << 24;
        const ACQUIRE_RELEASE = 1 << 25;
        const MULTIPROCESSING = 1 << 26;
        const TRUSTZONE = 1 << 27;
        const VIRTUALIZATION = 1 << 28;
        const CRC = 1 << 29;
        const RAS = 1 << 30;
        const SPECULATION_BARRIER = 1 << 31;
        /// The Armv8-M security extension.
        const CMSE = 1 << 32;
        const LOW_OVERHEAD_BRANCHES = 1 << 33;
        const PACBTI = 1 << 34;
        const PERFORMANCE_MONITOR = 1 << 35;
        /// Floating-point registers, with their loads, stores and moves.
        const FP_REGISTERS = 1 << 36;
        /// The four VFP versions imply neither double precision nor a register count.
        const VFP2 = 1 << 37;
        const VFP3 = 1 << 38;
        const VFP4 = 1 << 39;
        const FP_ARMV8 = 1 << 40;
        /// Double-precision arithmetic.
        const FP64 = 1 << 41;
        /// `d16` to `d31`.
        const D32 = 1 << 42;
        /// Conversions to and from half precision.
        const FP16 = 1 << 43;
        /// Half-precision arithmetic.
        const FULL_FP16 = 1 << 44;
        const NEON = 1 << 45;
        const AES = 1 << 46;
        const SHA2 = 1 << 47;
        const MVE = 1 << 48;
        const MVE_FLOAT = 1 << 49;
        /// Generate Thumb code.
        const THUMB_MODE = 1 << 50;
        /// Generate no floating-point instructions, whatever the processor has.
        const SOFT_FLOAT = 1 << 51;
        const STRICT_ALIGN = 1 << 52;
        const RESERVE_R9 = 1 << 53;
        const EXECUTE_ONLY = 1 << 54;
        const LONG_CALLS = 1 << 55;
        const NO_MOVT = 1 << 56;
        /// Word-sized atomics are lock-free through library calls, even without exclusives.
        const ATOMICS_32 = 1 << 57;
        /// This and the next two read the thread pointer from a system register.
        const READ_TP_TPIDRURW = 1 << 58;
        const READ_TP_TPIDRURO = 1 << 59;
        const READ_TP_TPIDRPRW = 1 << 60;
        const AAPCS_FRAME_CHAIN = 1 << 61;
        const DOT_PRODUCT = 1 << 62;
        /// 8-bit integer matrix multiplication.
        const I8MM = 1 << 63;
        const BF16 = 1 << 64;
        const V8_3A = 1 << 65;
        /// A dual-issue M-profile core. This affects only the scheduling model.
        const DUAL_ISSUE = 1 << 66;
        /// Emit branch-future instructions (`bf` and its variants).
        const BRANCH_FUTURE = 1 << 67;
        /// Also emit `bfl` for direct calls. No linker creates veneers for it.
        const BRANCH_FUTURE_CALLS = 1 << 68;
        /// A speculation barrier follows each return and indirect branch.
        const HARDEN_SLS_RETBR = 1 << 69;
        /// Indirect calls go through thunks that end in a speculation barrier.
        const HARDEN_SLS_BLR = 1 << 70;
        /// Those thunks are not in COMDAT groups. That always holds, since each function has its own.
        const HARDEN_SLS_NOCOMDAT = 1 << 71;
        /// Work around Cortex-A57 erratum 1742098 and Cortex-A72 erratum 1655431.
        const FIX_AES_1742098 = 1 << 72;
        /// Work around the `vlldm` erratum, CVE-2021-35465.
        const FIX_CMSE_CVE_2021_35465 = 1 << 73;
        /// An IT block holds a single 16-bit instruction.
        const RESTRICT_IT = 1 << 74;
        /// No `bti` follows a call to a function that returns twice.
        const NO_BTI_AT_RETURN_TWICE = 1 << 75;
        /// `vfmal` and `vfmsl`.
        const FP16_FML = 1 << 76;
        /// The Custom Datapath Extension.
        const CDE = 1 << 77;
        /// Coprocessor 0 executes CDE instructions. Coprocessors 1 to 7 have the next seven bits.
        const CDE_COPROCESSOR_0 = 1 << 78;
        const CDE_COPROCESSORS = 0xff << 78;
    }
}

impl Features {
    /// The bit that assigns coprocessor `index`, from 0 to 7, to CDE.
    pub const fn from_cde_coprocessor(index: u32) -> Features {
        Features::from_bits_retain(Features::CDE_COPROCESSOR_0.bits() << index)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum InstructionSet {
    Thumb,
    A32,
}

/// The features and the instruction set of one function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Subtarget {
    pub features: Features,
    pub set: InstructionSet,
}

impl Subtarget {
    /// Selects Thumb if `features` contains `THUMB_MODE` or `NO_A32`.
    pub fn new(features: Features) -> Subtarget {
        let thumb = features.intersects(Features::THUMB_MODE | Features::NO_A32);
        Subtarget { features, set: if thumb { InstructionSet::Thumb } else { InstructionSet::A32 } }
    }

    /// Whether all of `features` are present.
    #[inline]
    pub fn has(self, features: Features) -> bool {
        self.features.contains(features)
    }

    /// Whether most instructions may be predicated. Thumb-1 has no predication, and `restrict-it`
    /// limits an IT block to one 16-bit instruction.
    #[inline]
    pub fn has_full_predication(self) -> bool {
        !self.is_thumb() || self.is_thumb2() && !self.has(Features::RESTRICT_IT)
    }

    #[inline]
    pub fn is_thumb(self) -> bool {
        self.set == InstructionSet::Thumb
    }

    #[inline]
    pub fn is_thumb1(self) -> bool {
        self.is_thumb() && !self.has(Features::THUMB2)
    }

    #[inline]
    pub fn is_thumb2(self) -> bool {
        self.is_thumb() && self.has(Features::THUMB2)
    }

    #[inline]
    pub fn is_a32(self) -> bool {
        self.set == InstructionSet::A32
    }

    /// Whether `movw` and `movt` exist. [`Features::NO_MOVT`] may still advise against them.
    pub fn has_movw(self) -> bool {
        self.has(if self.is_thumb() { Features::V8M_BASELINE } else { Features::V6T2 })
    }

    pub fn has_cbz(self) -> bool {
        self.is_thumb() && self.has(Features::V8M_BASELINE)
    }

    pub fn has_divide(self) -> bool {
        self.has(if self.is_thumb() { Features::THUMB_DIVIDE } else { Features::A32_DIVIDE })
    }

    pub fn has_clz(self) -> bool {
        !self.is_thumb1() && self.has(Features::V5T)
    }

    /// `ubfx`, `bfi`, `rbit` and `mls`.
    pub fn has_bit_fields(self) -> bool {
        !self.is_thumb1() && self.has(Features::V6T2)
    }

    /// The 16-bit multiplies and `qadd`.
    pub fn has_dsp(self) -> bool {
        if self.is_thumb() {
            self.has(Features::THUMB2 | Features::DSP)
        } else {
            self.has(Features::V5TE)
        }
    }

    /// The parallel arithmetic, `sxtab`, `pkhbt`, `smmul` and `umaal`.
    pub fn has_simd32(self) -> bool {
        self.has_dsp() && self.has(Features::V6)
    }

    /// Whether generated code may keep values in floating-point registers.
    pub fn has_float_registers(self) -> bool {
        self.has(Features::FP_REGISTERS) && !self.has(Features::SOFT_FLOAT) && !self.is_thumb1()
    }

    /// Whether generated code may use single-precision arithmetic.
    pub fn has_f32(self) -> bool {
        self.has_float_registers() && self.has(Features::VFP2)
    }

    pub fn has_f64(self) -> bool {
        self.has_f32() && self.has(Features::FP64)
    }

    /// Whether `value` can be the immediate of every data-processing instruction: never on Thumb-1.
    #[inline]
    pub fn is_modified_immediate(self, value: i32) -> bool {
        match self.set {
            InstructionSet::A32 => immediate::encode_a32_modified(value as u32).is_some(),
            InstructionSet::Thumb => {
                self.is_thumb2() && immediate::encode_thumb_modified(value as u32).is_some()
            }
        }
    }
}
