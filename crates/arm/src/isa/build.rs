//! Instruction constructors, one for each operand signature.
//!
//! Each returns an unpredicated instruction with [`FlagMode::Keep`](super::FlagMode::Keep); the
//! `with_` methods of [`InstAccessors`] change the modifiers. No constructor checks that an
//! encoding exists.

use halfword_mc::{FrameIndex, Imm, Reg, RegUnitSet};

use super::{Address, Cond, Format, Indexing, Inst, Op, Opcode, Operand2};
use super::{InstAccessors, Shift, ShiftKind, Width};

/// Builds an instruction from its leading `defs` and `uses`. The remaining operands are
/// [`Reg::NONE`].
#[inline]
pub fn inst<const D: usize, const U: usize>(
    op: Op,
    defs: [Reg; D],
    uses: [Reg; U],
    imm: Imm,
) -> Inst {
    let mut inst = Inst { op: Opcode::new(op), defs: [Reg::NONE; 3], uses: [Reg::NONE; 4], imm };
    inst.defs[..D].copy_from_slice(&defs);
    inst.uses[..U].copy_from_slice(&uses);
    inst
}

fn with_shift(mut inst: Inst, shift: Shift) -> Inst {
    inst.op.shift = shift;
    inst
}

/// An operation without operands: `Return`, `Nop`, `Clrex`, `VmrsFlags`, ...
pub fn nullary(op: Op) -> Inst {
    inst(op, [], [], Imm::None)
}

/// An operation whose only operand is the immediate `number`: `Udf`, `Bkpt`, `Svc`, `Hint`,
/// `InlineAsm`, ...
pub fn with_number(op: Op, number: i32) -> Inst {
    inst(op, [], [], Imm::Int(number))
}

/// `Clz`, `Rbit`, `Rev`, `Uxtb`, `VcvtToDouble`, ...
pub fn unary(op: Op, result: Reg, source: Reg) -> Inst {
    inst(op, [result], [source], Imm::None)
}

/// `Mul`, `Smulbb`, `Sdiv`, `Qadd`, `Crc32b`, ...
pub fn binary(op: Op, result: Reg, left: Reg, right: Reg) -> Inst {
    inst(op, [result], [left, right], Imm::None)
}

pub fn copy(result: Reg, source: Reg) -> Inst {
    unary(Op::Copy, result, source)
}

pub fn load_const(result: Reg, value: Imm) -> Inst {
    inst(Op::LoadConst, [result], [], value)
}

pub fn load_literal(result: Reg, value: Imm) -> Inst {
    inst(Op::LoadLiteral, [result], [], value)
}

pub fn load_pc_relative(result: Reg, target: Imm) -> Inst {
    inst(Op::LoadPcRelative, [result], [], target)
}

pub fn frame_address(result: Reg, slot: FrameIndex, offset: i32) -> Inst {
    inst(Op::FrameAddress, [result], [], Imm::FrameIndex { frame_index: slot, offset })
}

pub fn jump_table(index: Reg, scratch: [Reg; 2], table: i32) -> Inst {
    inst(Op::JumpTable, scratch, [index], Imm::Int(table))
}

fn with_operand2(mut inst: Inst, use_index: usize, operand: Operand2) -> Inst {
    match operand {
        Operand2::Imm(value) => inst.imm = Imm::Int(value),
        Operand2::Reg(reg) => inst.uses[use_index] = reg,
        Operand2::Shifted(reg, shift) => (inst.uses[use_index], inst.op.shift) = (reg, shift),
        Operand2::ShiftedByReg(reg, kind, amount) => {
            (inst.uses[use_index], inst.uses[use_index + 1]) = (reg, amount);
            inst.op.shift = Shift::by_register(kind);
        }
    }
    inst
}

/// `Add`, `Adc`, `Sub`, `Sbc`, `Rsb`, `Rsc`, `And`, `Orr`, `Eor`, `Bic`, `Orn`, `Pkhbt` or `Pkhtb`.
pub fn alu(op: Op, result: Reg, left: Reg, right: impl Into<Operand2>) -> Inst {
    with_operand2(unary(op, result, left), 1, right.into())
}

/// `Cmp`, `Cmn`, `Tst` or `Teq`.
pub fn compare(op: Op, left: Reg, right: impl Into<Operand2>) -> Inst {
    with_operand2(inst(op, [], [left], Imm::None), 1, right.into())
}

/// A move. The encoder uses `movw` for an immediate that needs it.
pub fn mov(result: Reg, source: impl Into<Operand2>) -> Inst {
    with_operand2(inst(Op::Mov, [result], [], Imm::None), 0, source.into())
}

pub fn mvn(result: Reg, source: impl Into<Operand2>) -> Inst {
    with_operand2(inst(Op::Mvn, [result], [], Imm::None), 0, source.into())
}

pub fn shift(kind: ShiftKind, result: Reg, source: Reg, amount: u8) -> Inst {
    mov(result, Operand2::Shifted(source, Shift::new(kind, amount)))
}

pub fn shift_by_register(kind: ShiftKind, result: Reg, source: Reg, amount: Reg) -> Inst {
    mov(result, Operand2::ShiftedByReg(source, kind, amount))
}

pub fn movw(result: Reg, low_half: Imm) -> Inst {
    inst(Op::Mov, [result], [], low_half).with_width(Width::Plain)
}

pub fn movt(result: Reg, low_half: Reg, high_half: Imm) -> Inst {
    inst(Op::Movt, [result], [low_half], high_half)
}

/// `Mla`, `Mls`, `Smlabb`, `Smmla`, ...
pub fn multiply_add(op: Op, result: Reg, left: Reg, right: Reg, addend: Reg) -> Inst {
    inst(op, [result], [left, right, addend], Imm::None)
}

/// `Umull` or `Smull`. Here and below, a pair has its low word first.
pub fn multiply_long(op: Op, result: [Reg; 2], left: Reg, right: Reg) -> Inst {
    inst(op, result, [left, right], Imm::None)
}

/// `Umlal`, `Smlal`, `Umaal`, `Smlalbb`, ...
pub fn multiply_add_long(
    op: Op,
    result: [Reg; 2],
    left: Reg,
    right: Reg,
    addend: [Reg; 2],
) -> Inst {
    inst(op, result, [left, right, addend[0], addend[1]], Imm::None)
}

/// `Sxtb`, `Uxth`, ... of `source` rotated right by 0, 8, 16 or 24.
pub fn extend(op: Op, result: Reg, source: Reg, rotation: u8) -> Inst {
    with_shift(unary(op, result, source), Shift::new(ShiftKind::Ror, rotation))
}

/// `Sxtab`, `Uxtah`, ...
pub fn extend_add(op: Op, result: Reg, addend: Reg, source: Reg, rotation: u8) -> Inst {
    with_shift(binary(op, result, addend, source), Shift::new(ShiftKind::Ror, rotation))
}

/// `Sbfx` or `Ubfx`.
pub fn extract(op: Op, result: Reg, source: Reg, lsb: u32, width: u32) -> Inst {
    inst(op, [result], [source], Imm::Wide([lsb, width]))
}

pub fn bfi(result: Reg, destination: Reg, field: Reg, lsb: u32, width: u32) -> Inst {
    inst(Op::Bfi, [result], [destination, field], Imm::Wide([lsb, width]))
}

pub fn bfc(result: Reg, source: Reg, lsb: u32, width: u32) -> Inst {
    inst(Op::Bfc, [result], [source], Imm::Wide([lsb, width]))
}

/// `Ssat`, `Usat`, `Ssat16` or `Usat16`.
pub fn saturate(op: Op, result: Reg, bits: i32, source: Reg, shift: Shift) -> Inst {
    with_shift(inst(op, [result], [source], Imm::Int(bits)), shift)
}

/// A load of one core register. Exclusive loads and load-acquires require an offset of zero.
pub fn load(op: Op, result: Reg, address: Address) -> Inst {
    inst(op, [result], [], Imm::None).with_address(address)
}

/// `Ldrd`, `Ldrexd` or `Ldaexd`.
pub fn load_pair(op: Op, result: [Reg; 2], address: Address) -> Inst {
    inst(op, result, [], Imm::None).with_address(address)
}

/// A store of one core register without a status result.
pub fn store(op: Op, value: Reg, address: Address) -> Inst {
    store_exclusive(op, Reg::NONE, [value, Reg::NONE], address)
}

pub fn strd(values: [Reg; 2], address: Address) -> Inst {
    store_exclusive(Op::Strd, Reg::NONE, values, address)
}

/// `Strex`, `Stlexb`, ... The second value is [`Reg::NONE`] except for `Strexd` and `Stlexd`.
pub fn store_exclusive(op: Op, status: Reg, values: [Reg; 2], address: Address) -> Inst {
    inst(op, [status], [Reg::NONE, Reg::NONE, values[0], values[1]], Imm::None)
        .with_address(address)
}

/// `Pld`, `Pldw` or `Pli`.
pub fn preload(op: Op, address: Address) -> Inst {
    nullary(op).with_address(address)
}

/// Packs `registers` into a register-list immediate.
pub fn register_list(registers: RegUnitSet) -> Imm {
    Imm::Wide([registers.0 as u32, (registers.0 >> 32) as u32])
}

/// `Ldm`, `Stmdb`, `Vldm`, ... It writes back unless `updated_base` is [`Reg::NONE`].
pub fn load_store_multiple(op: Op, base: Reg, updated_base: Reg, registers: RegUnitSet) -> Inst {
    let mut inst = inst(op, [Reg::NONE, Reg::NONE, updated_base], [base], register_list(registers));
    if updated_base.is_some() {
        inst.op.indexing = Indexing::Post;
    }
    inst
}

pub fn push(registers: RegUnitSet) -> Inst {
    inst(Op::Push, [], [], register_list(registers))
}

pub fn pop(registers: RegUnitSet) -> Inst {
    inst(Op::Pop, [], [], register_list(registers))
}

/// Pushes consecutive S (`F32`) or D (`F64`) registers.
pub fn vpush(format: Format, registers: RegUnitSet) -> Inst {
    inst(Op::Vpush, [], [], register_list(registers)).with_format(format)
}

pub fn vpop(format: Format, registers: RegUnitSet) -> Inst {
    inst(Op::Vpop, [], [], register_list(registers)).with_format(format)
}

/// The common options of a barrier. The discriminant is the encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Barrier {
    InnerShareable = 11,
    System = 15,
}

/// `Dmb`, `Dsb` or `Isb`.
pub fn barrier(op: Op, option: Barrier) -> Inst {
    with_number(op, option as i32)
}

/// `B`, `Bl`, `Blx` or `TailCall` to a label or symbol.
pub fn branch(op: Op, target: Imm) -> Inst {
    inst(op, [], [], target)
}

/// `Bx`, `Blx`, `Bxns`, `Blxns` or `TailCall` to the address in a register.
pub fn branch_indirect(op: Op, target: Reg) -> Inst {
    inst(op, [], [target], Imm::None)
}

/// `Cbz` or `Cbnz`.
pub fn compare_and_branch(op: Op, value: Reg, target: Imm) -> Inst {
    inst(op, [], [value], target)
}

/// `Tbb` or `Tbh`.
pub fn table_branch(op: Op, table: Reg, index: Reg) -> Inst {
    inst(op, [], [table, index], Imm::None)
}

/// The IT instruction for a block whose first condition is `first`. `following` holds up to three
/// more conditions, each equal to `first` or its inverse.
pub fn it(first: Cond, following: &[Cond]) -> Inst {
    let bits = following.iter().fold(0, |bits, &cond| bits << 1 | cond as i32 & 1);
    with_number(Op::It, (bits << 1 | 1) << (3 - following.len())).with_cond(first)
}

/// `Mrs` or `Vmrs` from the system register whose encoding is `register`.
pub fn read_system_register(op: Op, result: Reg, register: i32) -> Inst {
    inst(op, [result], [], Imm::Int(register))
}

/// `Msr` or `Vmsr`.
pub fn write_system_register(op: Op, register: i32, value: Reg) -> Inst {
    inst(op, [], [value], Imm::Int(register))
}

/// The immediate of a coprocessor instruction. `numbers` are its coprocessor, opcodes and coprocessor
/// registers in the order of the assembly syntax, four bits each; `offset` is for `Ldc` and `Stc`.
pub fn pack_coprocessor_operands(numbers: &[u8], offset: i32) -> Imm {
    let packed = numbers.iter().rfold(0, |packed, &number| packed << 4 | u32::from(number & 15));
    Imm::Wide([offset as u32, packed])
}

/// `mrc p15, 0, result, c13, c0, 3` is `mrc(result, [15, 0, 13, 0, 3])`.
pub fn mrc(result: Reg, numbers: [u8; 5]) -> Inst {
    inst(Op::Mrc, [result], [], pack_coprocessor_operands(&numbers, 0))
}

pub fn mcr(value: Reg, numbers: [u8; 5]) -> Inst {
    inst(Op::Mcr, [], [value], pack_coprocessor_operands(&numbers, 0))
}

/// `Vmov`, `Vneg`, `Vsqrt`, `Vrintz`, and conversions to and from integers and halves.
pub fn float_unary(op: Op, format: Format, result: Reg, source: Reg) -> Inst {
    unary(op, result, source).with_format(format)
}

/// `Vadd`, `Vdiv`, `Vmaxnm`, `Vselgt`, ...
pub fn float_binary(op: Op, format: Format, result: Reg, left: Reg, right: Reg) -> Inst {
    binary(op, result, left, right).with_format(format)
}

/// `Vmla`, `Vfma`, ...
pub fn float_multiply_add(
    op: Op,
    format: Format,
    result: Reg,
    factors: [Reg; 2],
    addend: Reg,
) -> Inst {
    multiply_add(op, result, factors[0], factors[1], addend).with_format(format)
}

/// `Vcmp` or `Vcmpe`, with zero if `right` is [`Reg::NONE`]. `VmrsFlags` copies the result to the
/// APSR.
pub fn float_compare(op: Op, format: Format, left: Reg, right: Reg) -> Inst {
    inst(op, [], [left, right], Imm::None).with_format(format)
}

/// `result = value`. Every value that `vmov` can hold is exact as an `f32`.
pub fn vmov_immediate(format: Format, result: Reg, value: f32) -> Inst {
    inst(Op::Vmov, [result], [], Imm::Int(value.to_bits() as i32)).with_format(format)
}

pub fn core_from_single(result: Reg, single: Reg) -> Inst {
    float_unary(Op::VmovToCore, Format::F32, result, single)
}

pub fn single_from_core(result: Reg, word: Reg) -> Inst {
    float_unary(Op::VmovFromCore, Format::F32, result, word)
}

pub fn core_from_double(result: [Reg; 2], double: Reg) -> Inst {
    inst(Op::VmovToCore, result, [double], Imm::None).with_format(Format::F64)
}

pub fn double_from_core(result: Reg, words: [Reg; 2]) -> Inst {
    inst(Op::VmovFromCore, [result], words, Imm::None).with_format(Format::F64)
}

pub fn vldr(format: Format, result: Reg, address: Address) -> Inst {
    load(Op::Vldr, result, address).with_format(format)
}

pub fn vstr(format: Format, value: Reg, address: Address) -> Inst {
    store(Op::Vstr, value, address).with_format(format)
}
