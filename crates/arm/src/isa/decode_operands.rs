//! Decodes each kind of operand field. The results are not validated here: the decoder rejects an
//! instruction that does not encode to the same bits.

use halfword_mc::table::BitField;
use halfword_mc::{Imm, PhysReg, RegUnitSet, iter_set_bits};

use super::encode::get_immediate_words;
use super::encoding::{OperandField, RegisterField, TupleLanes, get_float_bank};
use super::explicit_immediate::ExplicitImmediate;
use super::operand_roles::is_vector;
use super::reg::{self, RegBank};
use super::vector_operands::NO_INDEX;
use super::{BranchFuture, Cond, Indexing, Inst, Shift, ShiftKind};

/// Stores the operand of `word` that `operand` describes in `inst`.
pub(super) fn decode_operand(operand: &OperandField, word: u32, inst: &mut Inst) -> Option<()> {
    let [first, second] = get_immediate_words(inst.imm).unwrap_or_default();
    let decode_shift_kind = |bits: BitField| ShiftKind::ALL[bits.extract(word) as usize];
    match *operand {
        OperandField::Register(field) => decode_register(field, word, inst)?,
        OperandField::Immediate(number) => {
            set_first_word(inst, number.decode(word) as u32);
            if !is_vector(inst.op.op)
                && let Some(explicit) = ExplicitImmediate::decode(&number, word)
            {
                explicit.store_in(&mut inst.op);
            }
        }
        OperandField::Label(number) => inst.imm = Imm::Int(number.decode(word)),
        OperandField::SecondWord(number) => {
            inst.imm = Imm::Wide([first, number.decode(word) as u32])
        }
        OperandField::FieldWidth { bits, as_highest } => {
            let width = (bits.extract(word) + 1).checked_sub(if as_highest { first } else { 0 })?;
            inst.imm = Imm::Wide([first, width]);
        }
        OperandField::Nibble { index, bits } => {
            inst.imm = Imm::Wide([first, second | bits.extract(word) << (4 * index)])
        }
        OperandField::Named(names, bits) => {
            set_first_word(inst, names.get_implicit_bits() | bits.extract(word))
        }
        OperandField::ItCondition(bits) | OperandField::VptMask(bits) => {
            set_first_word(inst, bits.extract(word))
        }
        OperandField::Shift { kind, amount } => {
            inst.op.shift = match (decode_shift_kind(kind), amount.extract(word)) {
                (ShiftKind::Ror, 0) => Shift::RRX,
                (kind, amount) => decode_shift(kind, amount),
            }
        }
        OperandField::ShiftAmount { kind, scale, bits } => {
            inst.op.shift = decode_shift(kind, bits.extract(word) << scale)
        }
        OperandField::ShiftKind(bits) => {
            inst.op.shift = Shift::by_register(decode_shift_kind(bits))
        }
        OperandField::Sign(sign) if sign.is_negative(word) => {
            inst.op.indexing = inst.op.indexing.to_subtracting()
        }
        OperandField::WriteBack(bit) if word & bit != 0 => inst.op.indexing = Indexing::Post,
        OperandField::List { bits, extra_register } => {
            let listed = match extra_register {
                Some(register) => word & 0xff | (word >> 8 & 1) << register.0,
                None => word & bits,
            };
            inst.imm = Imm::Wide([listed, 0]);
        }
        OperandField::SingleRegisterList(bits) => {
            inst.imm = Imm::Wide([1 << bits.extract(word), 0])
        }
        OperandField::FloatList { first, word_count } => {
            let bank = get_float_bank(inst.op.format);
            let words_per_register = if bank == RegBank::Double { 2 } else { 1 };
            // A seven-bit field omits the lowest bit of the word count.
            let count = (word_count.extract(word) << (8 - word_count.width())) / words_per_register;
            let start = decode_float_number(bank, first, word);
            let numbers = (start + count <= 32).then_some(start..start + count)?;
            let RegUnitSet(listed) =
                reg::collect_units(numbers.map(|number| bank.register(number as u8)));
            inst.imm = Imm::Wide([listed as u32, (listed >> 32) as u32]);
        }
        OperandField::Tuple { first, lanes, .. } => {
            decode_register(first, word, inst)?;
            if let TupleLanes::One(bits) = lanes {
                set_first_word(inst, bits.extract(word));
            }
        }
        OperandField::NeonAddress { base, index, alignment, alignments } => {
            decode_register(base, word, inst)?;
            let index = index.extract(word);
            if index != NO_INDEX[0] {
                inst.op.indexing = Indexing::Post;
            }
            if !NO_INDEX.contains(&index) {
                inst.uses[1] = reg::r(index as u8).into();
            }
            // The field counts through the allowed alignments, and is all ones for a sole one.
            let allowed = iter_set_bits(alignments.into());
            let log2 = allowed.take(alignment.extract(word) as usize).last();
            inst.op.shift = Shift::lsl(log2.unwrap_or(0) as u8);
        }
        OperandField::MveAddress { base, offset, pre_index_bit, writes_back } => {
            decode_register(base, word, inst)?;
            inst.imm = Imm::Int(offset.decode(word));
            inst.op.indexing = match (word & pre_index_bit, word & writes_back) {
                (_, 0) => Indexing::Offset,
                (0, _) => Indexing::Post,
                _ => Indexing::Pre,
            };
        }
        OperandField::BranchPoint(bits) => {
            let gap = Some(2 * bits.extract(word) as i32);
            let gap = gap.filter(|&gap| BranchFuture::is_valid_gap(gap))?;
            BranchFuture { gap, ..BranchFuture::from_opcode(inst.op) }.store_in(&mut inst.op);
        }
        OperandField::FutureCondition(bits) => {
            let cond = *Cond::ALL.get(bits.extract(word) as usize)?;
            BranchFuture { cond, ..BranchFuture::from_opcode(inst.op) }.store_in(&mut inst.op);
        }
        OperandField::Sign(_)
        | OperandField::WriteBack(_)
        | OperandField::FloatZero
        | OperandField::BranchEnd(_) => {}
    }
    Some(())
}

/// Sets the immediate of `inst` to `value`, keeping its second word if it has one.
fn set_first_word(inst: &mut Inst, value: u32) {
    inst.imm = match inst.imm {
        Imm::Wide([_, second]) => Imm::Wide([value, second]),
        _ => Imm::Int(value as i32),
    };
}

/// Decodes a constant shift. `lsr` and `asr` encode an `amount` of 32 as 0.
fn decode_shift(kind: ShiftKind, amount: u32) -> Shift {
    let is_32 = amount == 0 && matches!(kind, ShiftKind::Lsr | ShiftKind::Asr);
    Shift::new(kind, if is_32 { 32 } else { amount as u8 })
}

fn decode_register(field: RegisterField, word: u32, inst: &mut Inst) -> Option<()> {
    let (bank, lowest_allowed) = (field.get_bank(inst.op.format), field.allowed.trailing_zeros());
    let number = match (field.predecessor, bank) {
        (Some(position), _) => u32::from(reg::get_number(position.get(inst).as_physical()?)) + 1,
        _ if field.bits.mask() == 0 => lowest_allowed,
        _ if field.is_halved => field.bits.extract(word) << 1 | lowest_allowed & 1,
        // A few encodings repeat a core register in two fields.
        (_, RegBank::Core) => field.bits.extract(word) & 15,
        _ => decode_float_number(bank, field.bits, word),
    };
    let register: PhysReg = (number < bank.count().into()).then(|| bank.register(number as u8))?;
    field.position.set(inst, register.into());
    field.tied.set(inst, register.into());
    Some(())
}

/// Returns the number within `bank` of the floating-point register in field `bits` of `word`.
fn decode_float_number(bank: RegBank, bits: BitField, word: u32) -> u32 {
    let (stored, width) = (bits.extract(word), bits.width());
    match bank {
        // The lowest bit of an S register's number is stored highest.
        RegBank::Single => (stored << 1 | stored >> (width - 1)) & ((1 << width) - 1),
        RegBank::Quad if width == 5 => stored >> 1,
        _ => stored,
    }
}
