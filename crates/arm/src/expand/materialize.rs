//! Materialisation of a constant or an address in a core register.

use halfword_mc::{Imm, Reg};
use smallvec::SmallVec;

use crate::emit::specifier;
use crate::isa::system_registers;
use crate::isa::{
    Features, FlagMode, Inst, InstAccessors, Op, ShiftKind, Subtarget, build, immediate, reg,
};
use crate::target_info::instr_info::ArmInstrInfo;

/// An instruction sequence that materialises one constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConstantSequence {
    /// `mov`, or `movw`.
    Move(i32),
    /// `mvn` of this value.
    Inverted(i32),
    /// `mov`, then an operation on the result and a second immediate.
    MoveThenOp(i32, Op, i32),
    /// `movs`, then `lsls`.
    Shifted(i32, u8),
    /// `movs`, then `mvns`.
    MoveAndInvert(i32),
    /// `movw`, then `movt`.
    MovwMovt(Imm),
    /// One byte at a time, without `movw` or a constant pool. Always clobbers the flags.
    ByteByByte(Imm),
    /// A load from the constant pool.
    Literal(Imm),
}

/// Two modified immediates with no bit in common that add up to `value`.
pub fn split_immediate(subtarget: Subtarget, value: i32) -> Option<(i32, i32)> {
    let lowest = value.trailing_zeros() & if subtarget.is_thumb() { 31 } else { 30 };
    let low = value & (0xff << lowest);
    (subtarget.is_modified_immediate(low) && subtarget.is_modified_immediate(value - low))
        .then_some((value - low, low))
}

impl ConstantSequence {
    /// The cheapest sequence for `value`. Thumb-1's short sequences require `flags_dead`.
    pub fn new(instr_info: &ArmInstrInfo, value: Imm, flags_dead: bool) -> ConstantSequence {
        let subtarget = instr_info.subtarget;
        let short_sequence = match value {
            Imm::Int(value) if subtarget.is_thumb1() => {
                ConstantSequence::find_short_thumb1_sequence(subtarget, value, flags_dead)
            }
            Imm::Int(value) => ConstantSequence::find_short_sequence(subtarget, value),
            _ => None,
        };
        let is_splittable = match value {
            // The addend must fit the signed 16-bit field of both relocations.
            Imm::Symbol { addend, specifier: modifier, .. }
            | Imm::Label { addend, specifier: modifier, .. } => {
                modifier == halfword_mc::RelocationSpecifier::NONE && i16::try_from(addend).is_ok()
            }
            _ => true,
        };
        let pool_is_better = instr_info.opt_level.prefers_size()
            || subtarget.is_thumb1()
            || subtarget.has(Features::NO_MOVT);
        short_sequence.unwrap_or(
            match (subtarget.has(Features::EXECUTE_ONLY), subtarget.has_movw()) {
                (true, true) if is_splittable => ConstantSequence::MovwMovt(value),
                (true, false) if is_splittable && subtarget.has(Features::M_PROFILE) => {
                    ConstantSequence::ByteByByte(value)
                }
                (false, true) if is_splittable && !pool_is_better => {
                    ConstantSequence::MovwMovt(value)
                }
                _ => ConstantSequence::Literal(value),
            },
        )
    }

    fn find_short_sequence(subtarget: Subtarget, value: i32) -> Option<ConstantSequence> {
        if subtarget.is_modified_immediate(value) {
            Some(ConstantSequence::Move(value))
        } else if subtarget.is_modified_immediate(!value) {
            Some(ConstantSequence::Inverted(!value))
        } else if subtarget.has_movw() {
            u16::try_from(value).is_ok().then_some(ConstantSequence::Move(value))
        } else {
            split_immediate(subtarget, value)
                .map(|(high, low)| ConstantSequence::MoveThenOp(high, Op::Orr, low))
        }
    }

    fn find_short_thumb1_sequence(
        subtarget: Subtarget,
        value: i32,
        flags_dead: bool,
    ) -> Option<ConstantSequence> {
        let zeros = value.trailing_zeros();
        match value {
            0..256 if flags_dead => Some(ConstantSequence::Move(value)),
            0..0x1_0000 if subtarget.has_movw() => Some(ConstantSequence::Move(value)),
            _ if !flags_dead => None,
            -256..0 => Some(ConstantSequence::MoveAndInvert(!value)),
            _ if value as u32 >> zeros < 256 => {
                Some(ConstantSequence::Shifted((value as u32 >> zeros) as i32, zeros as u8))
            }
            256..=510 => Some(ConstantSequence::MoveThenOp(255, Op::Add, value - 255)),
            _ => None,
        }
    }

    /// The size in bytes of the instructions and their constant pool entry.
    pub fn size_in_bytes(self, subtarget: Subtarget) -> u32 {
        let min_inst_size = if subtarget.is_thumb() { 2 } else { 4 };
        match self {
            ConstantSequence::Move(0..256) => min_inst_size,
            ConstantSequence::Move(_) | ConstantSequence::Inverted(_) => 4,
            ConstantSequence::MoveThenOp(..)
            | ConstantSequence::Shifted(..)
            | ConstantSequence::MoveAndInvert(_) => 2 * min_inst_size,
            ConstantSequence::MovwMovt(_) => 8,
            ConstantSequence::ByteByByte(_) => 14,
            ConstantSequence::Literal(_) => min_inst_size + 4,
        }
    }

    pub fn cycle_count(self) -> u32 {
        match self {
            ConstantSequence::Move(_) | ConstantSequence::Inverted(_) => 1,
            ConstantSequence::ByteByByte(_) => 7,
            _ => 2,
        }
    }

    /// The instructions that define `result`. They preserve the flags unless only a flag-setting
    /// encoding exists.
    fn build_insts(self, result: Reg) -> SmallVec<[Inst; 2]> {
        let clobber_flags = |inst: Inst| inst.with_flags(FlagMode::Any);
        let shift_left =
            |amount: u8| clobber_flags(build::shift(ShiftKind::Lsl, result, result, amount));
        match self {
            ConstantSequence::Move(value) => [build::mov(result, value)][..].into(),
            ConstantSequence::Inverted(value) => [build::mvn(result, value)][..].into(),
            ConstantSequence::MoveThenOp(first, op, second) => {
                [build::mov(result, first), build::alu(op, result, result, second)].into()
            }
            ConstantSequence::Shifted(byte, amount) => {
                [clobber_flags(build::mov(result, byte)), shift_left(amount)].into()
            }
            ConstantSequence::MoveAndInvert(byte) => {
                [build::mov(result, byte), build::mvn(result, result)].map(clobber_flags).into()
            }
            ConstantSequence::MovwMovt(value) => [
                build::movw(result, extract_bits(value, 0, 16, specifier::LOWER16)),
                build::movt(result, result, extract_bits(value, 16, 16, specifier::UPPER16)),
            ]
            .into(),
            ConstantSequence::ByteByByte(value) => {
                let first = extract_bits(value, 24, 8, specifier::UPPER8_15);
                let mut insts: SmallVec<_> =
                    [clobber_flags(build::inst(Op::Mov, [result], [], first))][..].into();
                for (lowest, specifier) in
                    [(16, specifier::UPPER0_7), (8, specifier::LOWER8_15), (0, specifier::LOWER0_7)]
                {
                    let byte = extract_bits(value, lowest, 8, specifier);
                    insts.extend([
                        shift_left(8),
                        clobber_flags(build::inst(Op::Add, [result], [result], byte)),
                    ]);
                }
                insts
            }
            ConstantSequence::Literal(value) => [build::load_literal(result, value)][..].into(),
        }
    }
}

/// Appends to `insts` the instructions that materialise `value` in the physical register `result`,
/// preserving the flags if `flags_live`.
pub fn materialize_constant(
    insts: &mut Vec<Inst>,
    instr_info: &ArmInstrInfo,
    result: Reg,
    value: Imm,
    flags_live: bool,
) {
    let sequence = ConstantSequence::new(instr_info, value, !flags_live);
    if !(flags_live && matches!(sequence, ConstantSequence::ByteByByte(_))) {
        return insts.extend(sequence.build_insts(result));
    }
    // Every sequence clobbers the flags, so save them in a scratch register, which is itself
    // spilled.
    let scratch = if result == reg::R0.into() { reg::R1 } else { reg::R0 };
    let flag_clobbering_insts = ConstantSequence::new(instr_info, value, true).build_insts(result);
    insts.extend([
        build::push(reg::get_units(scratch)),
        system_registers::read_m_profile("apsr", scratch),
    ]);
    insts.extend(flag_clobbering_insts.into_iter().map(|inst| inst.with_flags(FlagMode::Any)));
    insts.extend([
        system_registers::write_m_profile("apsr_nzcvq", scratch),
        build::pop(reg::get_units(scratch)),
    ]);
}

/// The `width` bits of an integer `value` from bit `lowest`, or an address with the relocation
/// `specifier` that selects them.
fn extract_bits(
    value: Imm,
    lowest: u32,
    width: u32,
    specifier: halfword_mc::RelocationSpecifier,
) -> Imm {
    match value {
        Imm::Int(value) => Imm::Int(value >> lowest & ((1 << width) - 1)),
        Imm::Symbol { symbol, addend, .. } => Imm::Symbol { symbol, addend, specifier },
        Imm::Label { label, addend, .. } => Imm::Label { label, addend, specifier },
        other => other,
    }
}

/// The `vmov` immediate that encodes `value`, if any.
pub fn get_float_immediate(subtarget: Subtarget, value: f64) -> Option<f32> {
    immediate::to_float_immediate(value).filter(|_| subtarget.has(Features::VFP3))
}
