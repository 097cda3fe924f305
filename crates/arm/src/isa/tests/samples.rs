//! Generates random instructions with an encoding's operand signature. Many violate its
//! constraints.

use fastrand::Rng;
use halfword_mc::{Imm, PhysReg};

use crate::isa::encoding::{Encoding, FlagEffect, OperandField, RegisterField, get_float_bank};
use crate::isa::field::{ImmediateCodec, ImmediateField};
use crate::isa::reg::{self, RegBank};
use crate::isa::*;

pub fn generate_inst(encoding: &Encoding, it_state: ItState, random: &mut Rng) -> Inst {
    let mut inst = Inst {
        op: generate_opcode(encoding, it_state, random),
        ..build::nullary(encoding.spec.op)
    };
    let (mut first, mut second, mut previous) = (None, None, PhysReg(0));
    for operand in &encoding.row.operands {
        let kind = ShiftKind::ALL[random.usize(..4)];
        match *operand {
            OperandField::Register(field) => {
                previous = generate_register(field, inst.op.format, previous, random);
                field.position.set(&mut inst, previous.into());
                field.tied.set(&mut inst, previous.into());
            }
            // A zero vector immediate has an encoding for each byte position; the encoder selects
            // the first.
            OperandField::Immediate(field)
                if operand_roles::is_vector(encoding.spec.op) && field.scale >= 8 =>
            {
                first = Some(generate_immediate(field, random))
                    .filter(|&value| value != 0)
                    .or(Some(1 << field.scale))
            }
            OperandField::Immediate(field) | OperandField::Label(field) => {
                first = Some(generate_immediate(field, random))
            }
            OperandField::SecondWord(field) => {
                second = Some(generate_immediate(field, random) as u32)
            }
            OperandField::FieldWidth { .. } => second = Some(random.u32(..34)),
            OperandField::Nibble { index, .. } => {
                *second.get_or_insert(0) |= random.u32(..16) << (4 * index)
            }
            OperandField::Named(names, _) => {
                let mut values =
                    std::iter::repeat_with(|| random.i32(..).rem_euclid(2 << random.u32(..12)));
                first = values.find(|&value| names.format_value(value).is_some());
            }
            OperandField::Shift { .. } if random.u8(..8) == 0 => inst.op.shift = Shift::RRX,
            OperandField::Shift { .. } => {
                inst.op.shift = Shift::new(kind, generate_shift_amount(random))
            }
            OperandField::ShiftAmount { kind, .. } => {
                inst.op.shift = Shift::new(kind, generate_shift_amount(random))
            }
            OperandField::ShiftKind(_) => inst.op.shift = Shift::by_register(kind),
            OperandField::Sign(_) if random.bool() => {
                inst.op.indexing = inst.op.indexing.to_subtracting()
            }
            OperandField::WriteBack(_) if random.bool() => inst.op.indexing = Indexing::Post,
            OperandField::List { bits, .. } => {
                let mask = if bits < 0x200 { 0xc0ff } else { 0xffff };
                (first, second) = (Some(random.i32(..) & random.i32(..) & mask), Some(0));
            }
            OperandField::SingleRegisterList(_) => {
                (first, second) = (Some(1 << random.u32(..16)), Some(0))
            }
            OperandField::FloatList { .. } => {
                let (bank, low) = (get_float_bank(inst.op.format), random.u8(..32));
                let listed =
                    reg::collect_units((low..=random.u8(low..32)).map(|n| bank.register(n)));
                (first, second) = (Some(listed.0 as i32), Some((listed.0 >> 32) as u32));
            }
            OperandField::Tuple { first: field, lanes, .. } => {
                let first_register = generate_register(field, inst.op.format, previous, random);
                [field.position, field.tied]
                    .iter()
                    .for_each(|position| position.set(&mut inst, first_register.into()));
                first = lanes.is_indexed().then(|| random.i32(0..8));
            }
            OperandField::NeonAddress { base, .. } => {
                inst.uses[0] = generate_register(base, Format::None, previous, random).into();
                inst.op.shift = Shift::lsl(random.u8(..9));
                let mode = random.u8(..3);
                inst.op.indexing = if mode == 0 { Indexing::Offset } else { Indexing::Post };
                if mode == 2 {
                    inst.uses[1] = reg::r(random.u8(..16)).into();
                }
            }
            OperandField::MveAddress { base, offset, .. } => {
                inst.uses[0] = generate_register(base, Format::None, previous, random).into();
                inst.op.indexing =
                    [Indexing::Offset, Indexing::Pre, Indexing::Post][random.usize(..3)];
                first = Some(generate_immediate(offset, random));
            }
            OperandField::ItCondition(_) | OperandField::VptMask(_) => {
                first = Some(random.i32(0..16))
            }
            OperandField::BranchPoint(_) => inst.op.parts = random.u8(1..16),
            OperandField::FutureCondition(_) => inst.op.parts |= random.u8(..15) << 4,
            OperandField::Sign(_)
            | OperandField::WriteBack(_)
            | OperandField::FloatZero
            | OperandField::BranchEnd(_) => {}
        }
    }
    if inst.op.indexing.writes_back() {
        inst.defs[2] = inst.uses[0];
    }
    inst.imm = match second {
        Some(second) => Imm::Wide([first.unwrap_or(0) as u32, second]),
        None => first.map_or(Imm::None, Imm::Int),
    };
    inst
}

fn generate_opcode(encoding: &Encoding, it_state: ItState, random: &mut Rng) -> Opcode {
    let sets_flags = encoding.mnemonic.flags != FlagEffect::None && random.bool();
    let is_conditional =
        it_state != ItState::Outside || encoding.cond_bits.mask() != 0 && random.bool();
    Opcode {
        op: encoding.spec.op,
        cond: if is_conditional { Cond::ALL[random.usize(..14)] } else { Cond::Al },
        flags: if sets_flags { FlagMode::Set } else { FlagMode::Keep },
        shift: encoding.spec.shift.unwrap_or(Shift::NONE),
        indexing: encoding.indexing,
        format: match encoding.double_bit {
            0 => encoding.spec.format,
            _ => [Format::F32, Format::F64][random.usize(..2)],
        },
        width: match encoding.mnemonic.width {
            _ if encoding.spec.is_plain() => Width::Plain,
            ".w" => Width::Wide,
            _ => Width::Any,
        },
        form: encoding.form,
        vpt_predicate: match operand_roles::is_vector(encoding.spec.op)
            && encoding.form.is_predicable()
            && random.bool()
        {
            true => VptPredicate::Then,
            false => VptPredicate::Outside,
        },
        parts: 0,
    }
}

fn generate_register(
    field: RegisterField,
    format: Format,
    previous: PhysReg,
    random: &mut Rng,
) -> PhysReg {
    let bank = field.get_bank(format);
    match bank {
        _ if field.predecessor.is_some() => {
            bank.register((reg::get_number(previous) + 1) % bank.count())
        }
        // Most constraints concern `sp` and `pc`, so sample them more often.
        RegBank::Core => {
            let numbers = (0..16).chain([13, 13, 15, 15]).filter(|n| field.allowed >> n & 1 != 0);
            reg::r(random.choice(numbers.collect::<Vec<u8>>()).unwrap())
        }
        _ => bank.register(random.u8(..bank.count().min(field.allowed.count_ones() as u8))),
    }
}

fn generate_shift_amount(random: &mut Rng) -> u8 {
    [0, 32, 8 * random.u8(..4), random.u8(..4), random.u8(..32)][random.usize(..5)]
}

fn generate_immediate(field: ImmediateField, random: &mut Rng) -> i32 {
    let (byte, step, range) = (random.u32(..256), 1 << field.scale, field.range());
    match (field.codec, random.u8(..8)) {
        (ImmediateCodec::Float, _) => {
            ((byte >> 7 << 31) + 0x3e00_0000 + ((byte & 127) << 19)) as i32
        }
        (ImmediateCodec::ThumbModified, 0..2) => {
            (byte * [0x1_0001, 0x100_0100, 0x101_0101][random.usize(..3)]) as i32
        }
        (ImmediateCodec::ThumbModified | ImmediateCodec::A32Modified, 2..) => {
            byte.rotate_left(random.u32(..32)) as i32
        }
        // With a zero byte, an earlier row encodes the same value.
        (ImmediateCodec::OnesFilled, _) => byte.max(1) as i32 * step + step - 1,
        (ImmediateCodec::Log2, _) => 1 << random.u8(..5),
        (_, 0) => *range.start(),
        (_, 1) => *range.end(),
        (_, 2) => [range.start() - step, range.end().wrapping_add(step), 0][random.usize(..3)],
        _ => random.i32(range) & -step,
    }
}
