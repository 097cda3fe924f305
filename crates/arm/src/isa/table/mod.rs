//! The instruction table: one row for each encoding of each operation.
//!
//! The rows of an operation are tried in order, so 16-bit ones come first. They are compiled when the
//! operation is first used. A row gives the syntax, the bit pattern and the features needed.
//!
//! # Syntax
//!
//! After the mnemonic, `{s}` is an optional S form, `<s>` sets the flags only outside an IT block, and
//! `[s]` always sets them. `.F` is `.f32` or `.f64`. The operands are a
//! [syntax template](halfword_mc::table) with these fields:
//!
//! | Field | Meaning | Letters in the pattern |
//! |---|---|---|
//! | `Rd`, `Rn`, ... | a core register at that [operand position](super::op), other than `pc` and, in Thumb, `sp` | the operand's |
//! | `Rn\|sp`, `Rn\|pc`, `Rn\|any`, `Rd\|even` | also `sp`; also `pc`; any at all; the first of an A32 pair | |
//! | `Rdn` | one register for two tied operands | the first operand's |
//! | `Zn` | a core register, or `zr`, which the instruction holds as `pc` | |
//! | `IPn`, `SPn`, `LRn`, `PCn` | just that register; `IP` is `r12` | |
//! | `Point`, `Past*2`, `If` | a branch future's branch point; what follows a branch of that size there; its condition | `h`; none; `g` |
//! | `Sd`, `Dd`, `Fd` | an S or D register; one of the instruction's format | `d`, and `D` for the fifth bit |
//! | `Imm`, `Minus`, `Signed`, `Twos`, `Mod`, ... | the immediate, by a `ImmediateCodec`; `*4` makes it a multiple | `i`, then `I`; `+` or `-` is set for that sign |
//! | `@Twos`, ... | a label | as above |
//! | `Width`, `Extent`, `Second` | the immediate's second word | `j` |
//! | `N:p`, ... | the next nibble of its second word | `p`, ... |
//! | `Shift`; `Lsl`, `Ror`, ...; `Kind` | a shift; the amount of one; the kind of one by a register | `t` for the kind, `h` for the amount |
//! | `±`, `{!}` | an index that may be subtracted; optional write-back | `+`; `k` |
//! | `List`, `Only`, `Floats` | core registers; just one; S or D registers | `l` |
//! | `Barrier`, `SysReg`, `Psr`, ... | the immediate, by name | `i` |
//!
//! `c` in a pattern is the condition, `s` the S bit and `z` the bit for `f64`. The width of a field
//! is its limit: three bits make a low register, and a number without bits is zero. A register without
//! bits is the one after the operand before it.

mod a32;
mod aliases;
mod compile;
mod constraints;
mod coprocessor;
mod float;
mod pre_ual_float;
mod thumb16;
mod thumb32;
mod v8_1m;
pub(super) mod vector;

use std::sync::LazyLock;

use halfword_mc::table::{MnemonicIndex, OpcodeIndex};

use super::encoding::Encoding;
use super::{Features, Format, Inst, InstructionSet, Op, Shift, VectorForm};

pub(super) use aliases::SYNONYMS;

/// The source form of a table row.
#[derive(Debug)]
pub(super) struct EncodingSpec {
    pub op: Op,
    pub syntax: &'static str,
    /// Empty for an alias, which only the matcher uses.
    pub pattern: &'static str,
    pub features: Features,
    /// The encoding is unavailable on a CPU with any of these features.
    pub excluded: Features,
    pub outside_it: bool,
    /// The shift that the mnemonic stands for.
    pub shift: Option<Shift>,
    /// The format, if the pattern has no bit for it.
    pub format: Format,
    /// The ELF relocation for a symbol in the immediate.
    pub relocation: Option<u8>,
    /// An operand constraint that the fields cannot express.
    pub constraint: Option<fn(&Inst) -> bool>,
    /// For an alias, turns its operands into those of the real instruction.
    pub rewrite: Option<Rewrite>,
}

/// Gives the instruction that an alias stands for, or `None` if the alias cannot take these operands.
pub(super) type Rewrite = fn(Inst) -> Option<Inst>;

const fn row(
    op: Op,
    syntax: &'static str,
    pattern: &'static str,
    features: Features,
) -> EncodingSpec {
    EncodingSpec {
        op,
        syntax,
        pattern,
        features,
        excluded: Features::empty(),
        outside_it: false,
        shift: None,
        format: Format::None,
        relocation: None,
        constraint: None,
        rewrite: None,
    }
}

impl EncodingSpec {
    const fn not_m_profile(self) -> EncodingSpec {
        self.without_features(Features::M_PROFILE)
    }

    const fn without_features(self, excluded: Features) -> EncodingSpec {
        EncodingSpec { excluded, ..self }
    }

    const fn outside_it(self) -> EncodingSpec {
        EncodingSpec { outside_it: true, ..self }
    }

    const fn shift(self, shift: Shift) -> EncodingSpec {
        EncodingSpec { shift: Some(shift), ..self }
    }

    const fn format(self, format: Format) -> EncodingSpec {
        EncodingSpec { format, ..self }
    }

    const fn reloc(self, relocation: u32) -> EncodingSpec {
        EncodingSpec { relocation: Some(relocation as u8), ..self }
    }

    const fn with_constraint(self, constraint: fn(&Inst) -> bool) -> EncodingSpec {
        EncodingSpec { constraint: Some(constraint), ..self }
    }

    const fn with_rewrite(self, rewrite: Rewrite) -> EncodingSpec {
        EncodingSpec { rewrite: Some(rewrite), ..self }
    }

    /// Whether this encoding satisfies [`Width::Plain`](super::Width::Plain).
    pub fn is_plain(&self) -> bool {
        matches!(get_base_mnemonic(self.syntax), "movw" | "addw" | "subw")
    }
}

/// Short names for the features that rows need.
mod needs {
    use crate::isa::Features as F;

    pub const ANY: F = F::empty();
    pub const V4T: F = F::V4T;
    pub const V5T: F = F::V5T;
    pub const V5TE: F = F::V5TE;
    pub const V6: F = F::V6;
    pub const V6K: F = F::V6K;
    pub const V6M: F = F::V6M;
    pub const V6T2: F = F::V6T2;
    pub const V7: F = F::V7;
    pub const V8: F = F::V8;
    pub const BASELINE: F = F::V8M_BASELINE;
    pub const M_PROFILE: F = F::M_PROFILE;
    pub const T2: F = F::THUMB2;
    pub const DSP: F = F::THUMB2.union(F::DSP);
    pub const ACQUIRE: F = F::ACQUIRE_RELEASE;
    pub const CMSE: F = F::CMSE;
    pub const CRC: F = F::CRC;
    pub const VIRTUAL: F = F::VIRTUALIZATION;
    pub const PLDW: F = F::V7.union(F::MULTIPROCESSING);
    pub const FP: F = F::FP_REGISTERS;
    pub const VFP2: F = F::VFP2;
    pub const VFP3: F = F::VFP3;
    pub const VFP4: F = F::VFP4;
    pub const FP_V8: F = F::FP_ARMV8;
}

static SHARED: [&[EncodingSpec]; 4] =
    [float::ROWS, coprocessor::ROWS, aliases::ROWS, pre_ual_float::ROWS];

/// The rows of an instruction set, each with whether the other set has it too.
fn iter_specs(set: InstructionSet) -> impl Iterator<Item = (&'static EncodingSpec, bool)> {
    let own_specs: [&[EncodingSpec]; 3] = match set {
        InstructionSet::Thumb => [thumb16::ROWS, thumb32::ROWS, v8_1m::ROWS],
        InstructionSet::A32 => [a32::ROWS, &[], &[]],
    };
    let shared = SHARED.into_iter().flatten().map(|spec| (spec, true));
    own_specs.into_iter().flatten().map(|spec| (spec, false)).chain(shared)
}

fn get_base_mnemonic(syntax: &str) -> &str {
    &syntax[..syntax.find(|c: char| !c.is_ascii_alphanumeric()).unwrap_or(syntax.len())]
}

/// Returns the encodings of `op` in `set` in order of preference, with aliases last.
#[inline]
pub(super) fn get_encodings(op: Op, set: InstructionSet) -> &'static [Encoding] {
    static INDICES: [OpcodeIndex<Box<[Encoding]>, { Op::ALL.len() }>; 2] =
        [const { OpcodeIndex::empty() }; 2];
    INDICES[set as usize].get_or_compile(op as usize, || {
        let own_specs = iter_specs(set).filter(|(spec, _)| spec.op == op);
        own_specs.map(|(spec, shared)| compile::compile_encoding(spec, set, shared)).collect()
    })
}

/// Returns the operations that have an encoding in `set` with the base `mnemonic`.
pub(super) fn find_operations(mnemonic: &str, set: InstructionSet) -> &'static [Op] {
    fn build_index(set: InstructionSet) -> MnemonicIndex<Op> {
        iter_specs(set).map(|(spec, _)| (get_base_mnemonic(spec.syntax), spec.op)).collect()
    }
    static INDICES: [LazyLock<MnemonicIndex<Op>>; 2] = [
        LazyLock::new(|| build_index(InstructionSet::Thumb)),
        LazyLock::new(|| build_index(InstructionSet::A32)),
    ];
    INDICES[set as usize].get_candidates(mnemonic)
}

/// Compiles every row of `set`, and iterates over the scalar and then the vector encodings, without
/// aliases.
pub(super) fn iter_all_encodings(set: InstructionSet) -> impl Iterator<Item = &'static Encoding> {
    let scalar = Op::ALL.iter().flat_map(move |&op| get_encodings(op, set));
    let exists = move |form: &VectorForm| set == InstructionSet::Thumb || !form.is_thumb_only();
    let vector = VectorForm::all().filter(exists).map(move |form| form.get_encoding(set));
    scalar.filter(|encoding| encoding.row.size != 0).chain(vector)
}
