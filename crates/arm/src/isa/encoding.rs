//! A compiled instruction table entry, shared by the encoder, decoder, printer and the matcher.

use halfword_mc::table::{BitField, CompiledRow, OperandPosition};
use halfword_mc::{Imm, PhysReg};

use super::field::{ImmediateField, SignBits};
use super::named_operands::NamedOperandKind;
use super::op::has_four_uses;
use super::reg::RegBank;
use super::table::EncodingSpec;
use super::{
    Cond, Features, FlagMode, Format, Indexing, Inst, InstructionSet, ShiftKind, VectorForm, Width,
};

/// One encoding of an operation.
#[derive(Debug)]
pub struct Encoding {
    pub(super) spec: &'static EncodingSpec,
    pub(super) set: InstructionSet,
    /// Meaningful only for an entry of the vector table.
    pub(super) form: VectorForm,
    pub(super) row: CompiledRow<OperandField>,
    pub(super) signature: OperandSignature,
    pub(super) features: Features,
    pub(super) cond_bits: BitField,
    pub(super) s_bit: u32,
    pub(super) double_bit: u32,
    pub(super) mnemonic: Mnemonic,
    pub(super) indexing: Indexing,
}

#[derive(Debug)]
pub(super) struct Mnemonic {
    pub base: &'static str,
    pub flags: FlagEffect,
    /// `.w`, `.n` or nothing.
    pub width: &'static str,
    /// Such as `.s32.F`, where `F` stands for the format.
    pub types: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum FlagEffect {
    /// The operation has no S form, or this encoding does not set the flags.
    None,
    Optional,
    OutsideIt,
    Always,
}

pub(super) type SyntaxToken = halfword_mc::table::SyntaxToken<OperandField>;

#[derive(Clone, Copy, Debug)]
pub enum OperandField {
    Register(RegisterField),
    /// The immediate, or the first word of a wide one.
    Immediate(ImmediateField),
    /// The immediate, as a distance from the program counter.
    Label(ImmediateField),
    /// The second word of the immediate.
    SecondWord(ImmediateField),
    /// The second word as a bit-field width, stored as the width minus one or as the field's
    /// highest bit.
    FieldWidth {
        bits: BitField,
        as_highest: bool,
    },
    /// Nibble `index` of the second word.
    Nibble {
        index: u8,
        bits: BitField,
    },
    Named(NamedOperandKind, BitField),
    /// Any shift by a constant.
    Shift {
        kind: BitField,
        amount: BitField,
    },
    /// The amount of a shift of one kind, in units of `1 << scale`.
    ShiftAmount {
        kind: ShiftKind,
        scale: u8,
        bits: BitField,
    },
    /// The kind of a shift by a register.
    ShiftKind(BitField),
    /// Whether the index register is added or subtracted.
    Sign(SignBits),
    /// The `!` of a transfer that may write back.
    WriteBack(u32),
    /// A bit for each core register; `extra_register` is encoded in bit 8, after `r7`.
    List {
        bits: u32,
        extra_register: Option<PhysReg>,
    },
    /// A list of one core register.
    SingleRegisterList(BitField),
    /// Consecutive registers of the instruction's format.
    FloatList {
        first: BitField,
        word_count: BitField,
    },
    FloatZero,
    /// The condition of an IT instruction, whose mask is part of the mnemonic.
    ItCondition(BitField),
    /// A list of `count` vector registers, of which the instruction holds the first.
    Tuple {
        first: RegisterField,
        count: u8,
        stride: u8,
        lanes: TupleLanes,
    },
    /// A Neon address. The instruction's shift amount is log2 of the alignment qualifier in bits,
    /// and `alignments` has a bit for each allowed log2 value.
    NeonAddress {
        base: RegisterField,
        index: BitField,
        alignment: BitField,
        alignments: u32,
    },
    /// A Helium address, with the bits that select its indexing mode.
    MveAddress {
        base: RegisterField,
        offset: ImmediateField,
        pre_index_bit: u32,
        writes_back: u32,
    },
    /// The operands of a branch future: the branch point, the end of a branch of the given size at
    /// that point, and the condition.
    BranchPoint(BitField),
    BranchEnd(i32),
    FutureCondition(BitField),
    /// The immediate, as the mask of a VPT block. It is part of the mnemonic.
    VptMask(BitField),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TupleLanes {
    Whole,
    All,
    /// The lane that the immediate gives.
    One(BitField),
}

impl TupleLanes {
    pub fn is_indexed(self) -> bool {
        matches!(self, TupleLanes::One(_))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct RegisterField {
    pub position: OperandPosition,
    /// The operand that must hold the same register; equal to `position` if untied.
    pub tied: OperandPosition,
    /// `None` for an S or D register, as the format says.
    pub bank: Option<RegBank>,
    /// A bit for each register number that is allowed.
    pub allowed: u32,
    /// Empty if only one register is allowed, or if there is a `predecessor`.
    pub bits: BitField,
    /// The operand whose register number plus one is this register, which has no bits of its own.
    pub predecessor: Option<OperandPosition>,
    /// A second field in which a vector encoding repeats the register.
    pub duplicate_bits: BitField,
    /// The field lacks the lowest bit, which `allowed` fixes.
    pub is_halved: bool,
}

impl RegisterField {
    #[inline]
    pub fn get_bank(&self, format: Format) -> RegBank {
        self.bank.unwrap_or(get_float_bank(format))
    }
}

#[inline]
pub(super) fn get_float_bank(format: Format) -> RegBank {
    if format == Format::F64 { RegBank::Double } else { RegBank::Single }
}

/// The position of a Thumb instruction relative to an IT block. A32 is always `Outside`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ItState {
    Outside,
    Inside,
    /// The last of its block, where a branch is allowed.
    Last,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ImmKind {
    None,
    Int,
    Wide,
    Symbolic,
}

#[derive(Clone, Copy)]
pub(super) enum ShiftSource {
    None,
    Constant,
    Register,
}

/// A bit set with one bit for each value of each instruction attribute. An instruction has one
/// value per attribute and an encoding has all that it accepts, so one subset test rejects most
/// encodings.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct OperandSignature(u64);

impl OperandSignature {
    pub fn from_inst(inst: &Inst, it_state: ItState) -> OperandSignature {
        let opcode = inst.op;
        let in_it = it_state != ItState::Outside;
        let imm = match inst.imm {
            Imm::None => ImmKind::None,
            Imm::Int(_) => ImmKind::Int,
            Imm::Wide(_) => ImmKind::Wide,
            _ => ImmKind::Symbolic,
        };
        let shift = match opcode.shift.amount() {
            _ if opcode.shift.is_none() => ShiftSource::None,
            Some(_) => ShiftSource::Constant,
            None => ShiftSource::Register,
        };
        let mut signature = OperandSignature::default();
        for index in 0..6 {
            signature
                .add_register(OperandPosition(index), OperandPosition(index).get(inst).is_some());
        }
        signature
            .add_register(OperandPosition(6), inst.uses[3].is_some() && has_four_uses(opcode.op));
        signature.add_imm(imm);
        signature.add_shift(shift);
        signature.add_indexing(opcode.indexing);
        signature.add_format(opcode.format);
        signature.add_width(opcode.width);
        signature
            .add_flags(if opcode.op.has_s_form() { opcode.flags } else { FlagMode::Keep }, in_it);
        signature.add_predication(opcode.cond != Cond::Al, in_it);
        signature
    }

    #[inline]
    pub fn accepts(self, inst: OperandSignature) -> bool {
        inst.0 & !self.0 == 0
    }

    /// Keeps only the format and the presence of each register but the written-back base.
    pub fn get_operand_shape(self) -> OperandSignature {
        let registers = 0x3fff & !(0b11 << (2 * OperandPosition::UPDATED_BASE.0));
        OperandSignature(self.0 & (registers | 0xff << 32))
    }

    /// The signature of a vector encoding, which constrains only predication. Its operand fields
    /// check the other attributes.
    pub fn any_except_predication() -> OperandSignature {
        OperandSignature((1 << 56) - 1)
    }

    pub fn add_register(&mut self, position: OperandPosition, present: bool) {
        self.0 |= 1 << (2 * position.0 + u8::from(present));
    }

    pub fn add_imm(&mut self, kind: ImmKind) {
        self.0 |= 1 << (16 + kind as u8);
    }

    pub fn add_shift(&mut self, source: ShiftSource) {
        self.0 |= 1 << (20 + source as u8);
    }

    pub fn add_indexing(&mut self, indexing: Indexing) {
        self.0 |= 1 << (24 + indexing as u8);
    }

    pub fn add_format(&mut self, format: Format) {
        self.0 |= 1 << (32 + format as u8);
    }

    pub fn add_width(&mut self, width: Width) {
        self.0 |= 1 << (40 + width as u8);
    }

    pub fn add_flags(&mut self, mode: FlagMode, in_it: bool) {
        self.0 |= 1 << (48 + 2 * mode as u8 + u8::from(in_it));
    }

    pub fn add_predication(&mut self, conditional: bool, in_it: bool) {
        self.0 |= 1 << (56 + 2 * u8::from(conditional) + u8::from(in_it));
    }
}
