//! The instruction encoder: selects an [`Encoding`] and fills its operand fields.
//!
//! An instruction is unencodable if no table entry accepts it or its registers make it
//! UNPREDICTABLE. A symbolic immediate matches every encoding that has a [`Fixup`]; its field stays
//! zero until [`Fixup::patch`].

use halfword_mc::table::{BitField, OperandCodec};
use halfword_mc::{Imm, InstProperties, PhysReg, Reg};

use super::decode_operands::decode_operand;
use super::encoding::{
    Encoding, FlagEffect, OperandField, OperandSignature, RegisterField, get_float_bank,
};
use super::explicit_immediate::ExplicitImmediate;
use super::operand_roles::{is_vector, resolve_subregisters};
use super::reg::{self, RegBank};
use super::{
    BranchFuture, InstAccessors, Subtarget, VptPredicate, get_properties, table, vector_operands,
};
use super::{Cond, Features, Fixup, FlagMode, Format, Inst, ItState, Op, Opcode, Shift, ShiftKind};

/// An instruction in one of its encodings.
#[derive(Clone, Copy, Debug)]
pub struct SelectedEncoding {
    /// A 32-bit Thumb instruction has its first halfword in the high half.
    pub bits: u32,
    /// 2 or 4.
    pub size: u8,
    pub encoding: &'static Encoding,
    /// Whether the field of [`SelectedEncoding::fixup`] is unresolved.
    pub needs_fixup: bool,
    pub sets_flags: bool,
    /// Whether the first two uses were swapped to match the encoding.
    pub(super) commuted: bool,
}

impl SelectedEncoding {
    /// The unresolved fixup, if any.
    #[inline]
    pub fn fixup(&self) -> Option<Fixup> {
        if self.needs_fixup { self.encoding.get_fixup() } else { None }
    }
}

/// Iterates over the encodings of `inst`, shortest first. For a label operand, later encodings have
/// a longer range.
#[inline]
pub fn iter_encodings(
    inst: &Inst,
    subtarget: Subtarget,
    it_state: ItState,
) -> impl Iterator<Item = SelectedEncoding> {
    let table_entries = if is_vector(inst.op.op) {
        let form = inst.op.form;
        let exists = subtarget.is_thumb() || !form.is_thumb_only();
        let allowed = exists
            && matches!(inst.imm, Imm::None | Imm::Int(_))
            && (inst.op.vpt_predicate == VptPredicate::Outside || form.is_predicable())
            && form.get_operand_roles().is_predictable(inst);
        if allowed { std::slice::from_ref(form.get_encoding(subtarget.set)) } else { &[] }
    } else if is_predictable(inst)
        && (it_state == ItState::Outside || is_allowed_in_it_block(inst, it_state))
    {
        table::get_encodings(inst.op.op, subtarget.set)
    } else {
        &[]
    };
    let signature = OperandSignature::from_inst(inst, it_state);
    let candidates =
        table_entries.iter().filter(move |encoding| encoding.signature.accepts(signature));
    candidates.filter_map(move |encoding| encode_with(encoding, inst, subtarget.features, it_state))
}

/// The shortest encoding of `inst`.
pub fn encode(inst: &Inst, subtarget: Subtarget, it_state: ItState) -> Option<SelectedEncoding> {
    iter_encodings(inst, subtarget, it_state).next()
}

/// Returns the size in bytes of the shortest encoding of `inst`, inside an IT block if it requires
/// one. The IT instruction is not counted.
pub fn get_encoded_size(inst: &Inst, subtarget: Subtarget) -> Option<u32> {
    let inst = &if is_vector(inst.op.op) { resolve_subregisters(*inst) } else { *inst };
    let encoded = encode(inst, subtarget, ItState::required_by(inst, subtarget))?;
    Some(u32::from(encoded.size))
}

/// Whether `inst` can be predicated. Some operations that are allowed in an IT block, such as
/// barriers and preloads, have no condition field in A32.
pub fn is_predicable(inst: &Inst, subtarget: Subtarget) -> bool {
    let has_field = || {
        let table_entries = table::get_encodings(inst.op.op, subtarget.set);
        table_entries.is_empty()
            || table_entries.iter().any(|encoding| encoding.cond_bits.mask() != 0)
    };
    get_properties(inst).contains(InstProperties::PREDICABLE)
        && (subtarget.is_thumb() || has_field())
}

impl ItState {
    /// `Last` if predicating `inst` requires an IT block, otherwise `Outside`.
    pub fn required_by(inst: &Inst, subtarget: Subtarget) -> ItState {
        let has_cond_field = matches!(inst.op.op, Op::B | Op::It);
        let needs_it_block = subtarget.is_thumb2() && inst.op.cond != Cond::Al && !has_cond_field;
        if needs_it_block { ItState::Last } else { ItState::Outside }
    }
}

fn is_allowed_in_it_block(inst: &Inst, it_state: ItState) -> bool {
    let op = inst.op.op;
    let is_branch = get_properties(inst).intersects(InstProperties::BRANCH | InstProperties::CALL);
    (op.properties().contains(InstProperties::PREDICABLE)
        || matches!(op, Op::Bkpt | Op::Hlt) && inst.op.cond == Cond::Al)
        && (it_state == ItState::Last || !is_branch)
}

#[inline]
fn is_predictable(inst: &Inst) -> bool {
    let [result, second_result, updated_base] = inst.defs;
    let [base, _, value, second_value] = inst.uses;
    if second_result.is_some() && second_result == result {
        return false;
    }
    if inst.op.indexing.writes_back() || updated_base.is_some() {
        let stores_base = value == base || (inst.op.op == Op::Strd && second_value == base);
        let loads_base = result == base || second_result == base;
        return inst.op.indexing.writes_back()
            && updated_base == base
            && !stores_base
            && !loads_base;
    }
    match inst.op.op {
        Op::Swp | Op::Swpb => result != base && value != base,
        op => {
            !op.properties().contains(InstProperties::EARLY_CLOBBER) || !inst.uses.contains(&result)
        }
    }
}

fn encode_with(
    encoding: &'static Encoding,
    inst: &Inst,
    features: Features,
    it_state: ItState,
) -> Option<SelectedEncoding> {
    if !encoding.is_available(features, inst.op.format) || encoding.row.size == 0 {
        return None;
    }
    let (mut bits, commuted) = match encode_operands(encoding, inst, features) {
        Some(bits) => (bits, false),
        None => (encode_operands(encoding, &commute_operands(inst)?, features)?, true),
    };
    let sets_flags = match encoding.mnemonic.flags {
        FlagEffect::None => false,
        FlagEffect::Optional => inst.op.flags == FlagMode::Set,
        FlagEffect::OutsideIt => it_state == ItState::Outside,
        FlagEffect::Always => true,
    };
    bits |= encoding.cond_bits.deposit(inst.op.cond as u32);
    bits |= if sets_flags { encoding.s_bit } else { 0 };
    bits |= if inst.op.format == Format::F64 { encoding.double_bit } else { 0 };
    let needs_fixup = match inst.imm {
        Imm::None | Imm::Wide(_) => false,
        Imm::Int(_) => {
            matches!(
                encoding.row.operands[..],
                [.., OperandField::Label(_)] | [_, OperandField::Label(_), ..]
            )
        }
        Imm::Symbol { .. } | Imm::Label { .. } | Imm::Expr(_) => true,
        Imm::FrameIndex { .. } => return None,
    };
    Some(SelectedEncoding {
        bits,
        size: encoding.row.size,
        encoding,
        needs_fixup,
        sets_flags,
        commuted,
    })
}

/// Returns `inst` with its first two uses swapped, or `None` if it is not commutative.
pub(super) fn commute_operands(inst: &Inst) -> Option<Inst> {
    let commutes = inst.op.op.properties().contains(InstProperties::COMMUTATIVE)
        && inst.uses[1].is_some()
        && inst.op.shift.is_none();
    let [left, right, third, fourth] = inst.uses;
    commutes.then_some(Inst { uses: [right, left, third, fourth], ..*inst })
}

impl Encoding {
    /// Returns the features that this encoding requires for `format`. An `f64` move does not
    /// require `FP64`.
    pub(super) fn get_required_features(&self, format: Format) -> Features {
        let needs_fp64 = format == Format::F64 && self.spec.features != Features::FP_REGISTERS;
        if needs_fp64 { self.features | Features::FP64 } else { self.features }
    }

    #[inline]
    pub(super) fn is_available(&self, features: Features, format: Format) -> bool {
        features.contains(self.get_required_features(format))
            && !features.intersects(self.spec.excluded)
    }

    pub(super) fn matches_profile(&self, features: Features) -> bool {
        match features.contains(Features::M_PROFILE) {
            true => !self.spec.excluded.contains(Features::M_PROFILE),
            false => !self.features.contains(Features::M_PROFILE),
        }
    }
}

fn encode_operands(encoding: &Encoding, inst: &Inst, features: Features) -> Option<u32> {
    let bits = encoding.row.encode(inst, features)?;
    let meets_constraints = encoding.spec.shift.is_none_or(|shift| shift == inst.op.shift)
        && encoding.spec.constraint.is_none_or(|constraint| constraint(inst));
    meets_constraints.then_some(bits)
}

impl OperandCodec for OperandField {
    type Opcode = Opcode;
    type Features = Features;

    #[inline]
    fn encode(&self, inst: &Inst, features: Features) -> Option<u32> {
        let OperandField::Register(field) = self else {
            return encode_non_register(self, inst, features);
        };
        let register = field.position.get(inst).as_physical()?;
        if field.tied.get(inst) != Reg::from(register) {
            return None;
        }
        if let Some(predecessor) = field.predecessor
            && predecessor.get(inst).as_physical()?.0 + 1 != register.0
        {
            return None;
        }
        encode_register(field, register, inst.op.format, features)
    }

    fn decode(&self, word: u32, inst: &mut Inst) -> Option<()> {
        decode_operand(self, word, inst)
    }
}

#[inline]
pub(super) fn encode_register(
    field: &RegisterField,
    register: PhysReg,
    format: Format,
    features: Features,
) -> Option<u32> {
    match field.get_bank(format) {
        RegBank::Core if field.is_halved => (register.0 < 16
            && field.allowed >> register.0 & 1 != 0)
            .then(|| field.bits.deposit(u32::from(register.0 >> 1))),
        // A few encodings repeat a core register in two fields.
        RegBank::Core => (register.0 < 16 && field.allowed >> register.0 & 1 != 0)
            .then(|| field.bits.deposit(u32::from(register.0) * 0x11)),
        bank if bank != reg::get_bank(register)
            || field.allowed >> reg::get_number(register) & 1 == 0 =>
        {
            None
        }
        _ => Some(
            encode_float_register(field.bits, register, features)?
                | encode_float_register(field.duplicate_bits, register, features)?,
        ),
    }
}

fn encode_float_register(bits: BitField, register: PhysReg, features: Features) -> Option<u32> {
    let number = u32::from(reg::get_number(register));
    match reg::get_bank(register) {
        RegBank::Single => {
            Some(bits.deposit((number & 1) << bits.width().saturating_sub(1) | number >> 1))
        }
        // A five-bit field holds a D register number, which is twice the Q register number.
        RegBank::Quad => Some(bits.deposit(number << u8::from(bits.width() == 5))),
        _ => (number < 16 || features.contains(Features::D32)).then(|| bits.deposit(number)),
    }
}

/// Returns the two words of a constant `imm`. The second word of an `Imm::Int` is zero.
pub(super) fn get_immediate_words(imm: Imm) -> Option<[u32; 2]> {
    match imm {
        Imm::Int(value) => Some([value as u32, 0]),
        Imm::Wide(words) => Some(words),
        _ => None,
    }
}

fn encode_non_register(operand: &OperandField, inst: &Inst, features: Features) -> Option<u32> {
    let shift = inst.op.shift;
    let immediate_words = get_immediate_words(inst.imm);
    let [first, second] = immediate_words.unwrap_or_default();
    match *operand {
        OperandField::Immediate(ref number) if immediate_words.is_some() => {
            match ExplicitImmediate::from_opcode(inst.op) {
                None => number.encode(first as i32),
                Some(explicit) => explicit.encode(number, first),
            }
        }
        OperandField::Immediate(_)
        | OperandField::Label(_)
        | OperandField::Register(_)
        | OperandField::FloatZero => Some(0),
        OperandField::SecondWord(number) => number.encode(second as i32),
        OperandField::FieldWidth { bits, as_highest } => {
            let highest = first.checked_add(second.checked_sub(1)?).filter(|&bit| bit < 32)?;
            Some(bits.deposit(if as_highest { highest } else { second - 1 }))
        }
        OperandField::Nibble { index, bits } => bits.try_deposit(second >> (4 * index) & 15),
        OperandField::Named(names, bits) => {
            names.format_value(first as i32)?;
            features
                .contains(names.get_required_features(first as i32))
                .then(|| bits.deposit(first))
        }
        OperandField::Shift { kind, amount } => {
            Some(kind.deposit(shift.kind() as u32) | amount.deposit(encode_shift_amount(shift)?))
        }
        OperandField::ShiftAmount { .. } if shift.is_none() => Some(0),
        OperandField::ShiftAmount { kind, scale, bits } => {
            let amount = encode_shift_amount(shift)?;
            let fits = shift.kind() == kind && shift != Shift::RRX && amount % (1 << scale) == 0;
            bits.try_deposit(amount >> scale).filter(|_| fits)
        }
        OperandField::ShiftKind(bits) => Some(bits.deposit(shift.kind() as u32)),
        OperandField::Sign(sign) => Some(sign.encode(inst.op.indexing.subtracts())),
        OperandField::WriteBack(bit) => Some(if inst.op.indexing.writes_back() { bit } else { 0 }),
        OperandField::List { bits, extra_register } => {
            let extra_register = extra_register.map_or(0, |register| first & 1 << register.0);
            let allowed = if bits < 0x200 { bits & 0xff | extra_register } else { bits };
            let fits = first != 0 && first & !allowed == 0 && second == 0;
            fits.then_some(first & !extra_register | u32::from(extra_register != 0) << 8)
        }
        OperandField::SingleRegisterList(bits) => {
            let register = reg::r(first.trailing_zeros() as u8 % 16);
            let allowed = register != reg::SP && (register != reg::PC || inst.op.op == Op::Pop);
            (inst.register_list() == reg::get_units(register) && allowed)
                .then(|| bits.deposit(register.0.into()))
        }
        OperandField::FloatList { first, word_count } => {
            encode_float_list(first, word_count, inst, features)
        }
        OperandField::Tuple { .. }
        | OperandField::NeonAddress { .. }
        | OperandField::MveAddress { .. }
        | OperandField::VptMask(_) => vector_operands::encode_operand(operand, inst, features),
        OperandField::BranchPoint(bits) => {
            bits.try_deposit(BranchFuture::from_opcode(inst.op).gap as u32 / 2)
        }
        OperandField::BranchEnd(_) => Some(0),
        OperandField::FutureCondition(bits) => Some(BranchFuture::from_opcode(inst.op).cond)
            .filter(|&cond| cond != Cond::Al)
            .map(|cond| bits.deposit(cond as u32)),
        OperandField::ItCondition(bits) => {
            // `al` has no inverse, so its block cannot have an "else" slot.
            let valid = first != 0 && (inst.op.cond != Cond::Al || first.is_power_of_two());
            bits.try_deposit(first).filter(|_| valid)
        }
    }
}

/// Encodes a constant shift amount in five bits. `lsr` and `asr` encode 32 as 0.
fn encode_shift_amount(shift: Shift) -> Option<u32> {
    match (shift.kind(), shift.amount()?) {
        (ShiftKind::Lsr | ShiftKind::Asr, 32) => Some(0),
        (_, amount) => (amount < 32).then_some(amount.into()),
    }
}

fn encode_float_list(
    first_bits: BitField,
    word_bits: BitField,
    inst: &Inst,
    features: Features,
) -> Option<u32> {
    let bank = get_float_bank(inst.op.format);
    let first = bank.iter_registers(inst.register_list()).next()?;
    let last = bank.iter_registers(inst.register_list()).last()?;
    let word_count = u32::from(last.0 - first.0 + 1) * if bank == RegBank::Double { 2 } else { 1 };
    if word_count > 32
        || reg::collect_units((first.0..=last.0).map(PhysReg)) != inst.register_list()
    {
        return None;
    }
    encode_float_register(first_bits, last, features)?;
    // A seven-bit field omits the lowest bit, so it counts D registers instead of words.
    let count = word_count >> (8 - word_bits.width());
    Some(encode_float_register(first_bits, first, features)? | word_bits.deposit(count))
}
