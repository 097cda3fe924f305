//! The vector instruction table. A row expands to one *form* for each of its types, and for both D
//! and Q registers where its syntax has `V`. There are too many forms to make each an operation, so
//! an instruction stores its form alongside [`Op::Vector`](crate::isa::Op::Vector), and its
//! properties are derived from the form's syntax.
//!
//! These add to the [syntax](super) of other rows:
//!
//! | Field | Meaning | Letters in the pattern |
//! |---|---|---|
//! | `Qd`, `Vd` | a Q register; a D or Q register | `d`; `q` is set for Q |
//! | `Ed`, `Od` | an even or odd core register | `d`, without the lowest bit |
//! | `Dd*3`, `Dd*3:2`, `Qd*2` | a list of registers that are 1 or 2 apart | `d`, for the first |
//! | `Dd*3\|lane`, `Dd*3\|all` | one lane, or every lane, of each | `i` |
//! | `Element:64:128` | Neon's address, with the alignments that it may state | `n`, `m`, `g` |
//! | `Address*4` | Helium's address, with an offset in any mode | `n`, `+`, `i`, `p`, `k` |
//! | `Left`, `Long`, `Right`, `Narrow`, `FractionBits`, `Word` | an amount to shift by, beside the size | `i` |
//! | `Coprocessor` | `p0` to `p7`, given instead of the type | `p` |
//! | `Whole` | the size of a lane | |
//! | `Filled*256`, `Bytes`, `Step` | a byte above ones; bytes of all zeros or ones; 1, 2, 4 or 8 | `i` |
//!
//! `h` is the mask of a VPT block. The first type gives the other letters: `u` for unsigned, `f` for
//! float, `o` for 8 bits, `Zz` for the logarithm of its bytes, and `Yy` for one less.

mod cde;
mod half;
mod lanes;
mod mve;
mod mve_memory;
mod mve_predicates;
mod neon;
mod neon_memory;
mod spec;
mod subregisters;

use std::sync::{LazyLock, OnceLock};

use halfword_mc::table::MnemonicIndex;

pub use self::lanes::PredicateUse;
use self::spec::VectorSpec;
pub(in crate::isa) use self::spec::parse_lane_bits;
use super::{compile, get_base_mnemonic};
use crate::isa::operand_roles::OperandRoles;
use crate::isa::{Encoding, Features, InstructionSet};

const EXTENSION_TABLES: [(&[VectorSpec], Features); 10] = [
    (subregisters::ROWS, Features::FP_REGISTERS),
    (half::ROWS, Features::FULL_FP16),
    (neon::ROWS, Features::NEON),
    (neon_memory::ROWS, Features::NEON),
    (mve::ROWS, Features::MVE),
    (mve_memory::ROWS, Features::MVE),
    (mve_predicates::ROWS, Features::MVE),
    (cde::CORE_ROWS, Features::CDE),
    (cde::FLOAT_ROWS, Features::CDE.union(Features::FP_REGISTERS)),
    (cde::VECTOR_ROWS, Features::MVE),
];

/// A row has at most eight types, in two widths.
const VARIANT_BITS: u16 = 4;

type Variant = (Encoding, OperandRoles);

struct VectorTableEntry {
    spec: &'static VectorSpec,
    extension: Features,
    /// For each instruction set, compiled when they are first needed.
    variants: [OnceLock<Box<[Variant]>>; 2],
}

static ENTRIES: LazyLock<Vec<VectorTableEntry>> = LazyLock::new(|| {
    let specs = EXTENSION_TABLES
        .iter()
        .flat_map(|&(specs, extension)| specs.iter().map(move |spec| (spec, extension)));
    specs
        .map(|(spec, extension)| VectorTableEntry { spec, extension, variants: Default::default() })
        .collect()
});

/// One vector instruction, with its types and the kinds of its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Default)]
pub struct VectorForm(pub u16);

impl VectorForm {
    /// Iterates over the forms with `mnemonic`, each with its types, in the extensions among
    /// `features`.
    pub fn find_by_mnemonic(
        mnemonic: &str,
        features: Features,
    ) -> impl Iterator<Item = (VectorForm, &'static str)> + use<> {
        static INDEX: LazyLock<MnemonicIndex<u16>> = LazyLock::new(|| {
            ENTRIES.iter().map(|entry| get_base_mnemonic(entry.spec.syntax)).zip(0..).collect()
        });
        let numbers = INDEX.get_candidates(mnemonic).iter();
        let present = numbers.filter(move |&&entry_index| {
            features.contains(ENTRIES[usize::from(entry_index)].extension)
        });
        present.flat_map(|&number| VectorForm::iter_entry_forms(number))
    }

    /// Iterates over the forms with `syntax` in all extensions.
    pub fn find_by_syntax(syntax: &str) -> impl Iterator<Item = VectorForm> {
        let forms = VectorForm::find_by_mnemonic(get_base_mnemonic(syntax), Features::all());
        forms.map(|(form, _)| form).filter(move |form| form.syntax() == syntax)
    }

    /// Returns the form with `syntax`. Panics unless an extension among `features` has it.
    pub fn from_syntax(syntax: &str, features: Features) -> VectorForm {
        let mut forms =
            VectorForm::find_by_mnemonic(get_base_mnemonic(syntax), features).map(|(form, _)| form);
        forms.find(|form| form.syntax() == syntax).expect("the vector table has this form")
    }

    pub fn all() -> impl Iterator<Item = VectorForm> {
        (0..ENTRIES.len() as u16).flat_map(VectorForm::iter_entry_forms).map(|(form, _)| form)
    }

    fn iter_entry_forms(number: u16) -> impl Iterator<Item = (VectorForm, &'static str)> {
        let variants = (number << VARIANT_BITS..).zip(ENTRIES[usize::from(number)].spec.variants());
        variants.map(|(form, (types, _))| (VectorForm(form), types))
    }

    fn get_entry(self) -> &'static VectorTableEntry {
        &ENTRIES[usize::from(self.0 >> VARIANT_BITS)]
    }

    fn get_variant(self, set: InstructionSet) -> &'static Variant {
        let (VectorTableEntry { spec, extension, variants }, first) =
            (self.get_entry(), self.0 >> VARIANT_BITS << VARIANT_BITS);
        let compiled = variants[set as usize].get_or_init(|| {
            let compile = |(form, variant): (u16, (&str, bool))| {
                let encoding =
                    compile::compile_encoding(spec.expand(*extension, variant, set), set, true);
                let is_early_clobber = parse_lane_bits(variant.0) >= spec.early_clobber_min_bits;
                let roles = OperandRoles::new(&encoding, is_early_clobber, spec.has_side_effects);
                (Encoding { form: VectorForm(form), ..encoding }, roles)
            };
            (first..).zip(spec.variants()).map(compile).collect()
        });
        &compiled[usize::from(self.0 - first)]
    }

    pub fn get_encoding(self, set: InstructionSet) -> &'static Encoding {
        &self.get_variant(set).0
    }

    pub fn get_operand_roles(self) -> &'static OperandRoles {
        &self.get_variant(InstructionSet::Thumb).1
    }

    /// The mnemonic, the types and the operands, as in the table.
    pub fn syntax(self) -> &'static str {
        self.get_encoding(InstructionSet::Thumb).spec.syntax
    }

    pub fn features(self) -> Features {
        self.get_encoding(InstructionSet::Thumb).spec.features
    }

    /// Whether only the M profile has it, so that it has no A32 encoding.
    pub fn is_thumb_only(self) -> bool {
        self.get_entry().extension.intersects(Features::MVE | Features::CDE)
    }

    /// Whether a VPT block can hold it.
    pub fn is_predicable(self) -> bool {
        self.get_entry().extension == Features::MVE
            && !self.get_entry().spec.is_scalar
            && !self.opens_vpt_block()
    }

    pub fn opens_vpt_block(self) -> bool {
        matches!(self.mnemonic(), "vpt" | "vpst")
    }
}
