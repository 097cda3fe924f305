//! A toy target with a condition flag and predication, and its interpreter.

use std::fmt;

use halfword_ir::Align;
use halfword_mc::{
    self as mc, FrameIndex, Imm, InstProperties, PhysReg, Reg, RegUnitSet, TiedOperands,
};
use rustc_hash::FxHashMap;

use crate::mir::{
    self, OpcodeSyntax, OperandConstraints, PhysRegSet, RegClass, RegClassDesc, TargetInstrInfo,
    TerminatorKind, display_variant, parse_variant,
};
use crate::passes::{
    BranchInfo, CseTarget, DelaySlotInfo, MemoryRange, PredicationInfo, SchedulingInfo,
};
use crate::regalloc::{self, Cost};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Opcode {
    Constant,
    Copy,
    Add,
    /// Traps on zero.
    Divide,
    /// Reads the next input value.
    Input,
    Output,
    /// Sets the flag if the sum of its operands is odd, and clears it otherwise.
    Test,
    /// An output that also clobbers the flag. Its def is written before any delay slot executes.
    Call,
    Jump,
    Return,
    /// Memory is one word.
    Load,
    Store,
    Nop,
    /// A return that has no delay slots.
    CompactReturn,
}

/// An opcode and an optional predicate: the flag value for which it executes.
pub type Op = (Opcode, Option<bool>);
pub type Inst = mc::Inst<Op>;
pub type Function = mir::Function<Op>;

impl OpcodeSyntax for Op {
    const CLASS_NAMES: &[&str] = &["word"];
    const REGISTER_COUNT: u8 = 6;

    fn display_register(reg: PhysReg) -> impl fmt::Display {
        reg.0
    }

    fn display_opcode(self) -> impl fmt::Display {
        let predicate = self.1.map(|flag| format!(".{flag}")).unwrap_or_default();
        format!("{}{predicate}", display_variant(self.0))
    }

    fn parse_opcode(text: &str) -> Option<Op> {
        use Opcode::*;
        let (name, predicate) = match text.split_once('.') {
            Some((name, flag)) => (name, Some(flag.parse().ok()?)),
            None => (text, None),
        };
        let data = [Constant, Copy, Add, Divide, Input, Output, Test, Load, Store, Nop];
        let control = [Call, Jump, Return, CompactReturn];
        Some((parse_variant(&data, name).or_else(|| parse_variant(&control, name))?, predicate))
    }
}

pub fn make_inst(opcode: Opcode, def: Reg, operands: &[Reg], imm: i32) -> Inst {
    let uses = std::array::from_fn(|index| operands.get(index).copied().unwrap_or_default());
    Inst { op: (opcode, None), defs: [def, Reg::NONE, Reg::NONE], uses, imm: Imm::Int(imm) }
}

pub fn with_predicate(flag: bool, inst: Inst) -> Inst {
    Inst { op: (inst.op.0, Some(flag)), ..inst }
}

/// The toy target. Its branches, calls and returns may have delay slots.
#[derive(Clone, Copy)]
pub struct ToyTarget {
    pub delay_slot_count: u8,
    pub has_compact_return: bool,
}

pub const TOY: ToyTarget = ToyTarget { delay_slot_count: 0, has_compact_return: false };

impl TargetInstrInfo for ToyTarget {
    type Op = Op;

    fn get_properties(&self, inst: &Inst) -> InstProperties {
        let base = match inst.op.0 {
            Opcode::Constant | Opcode::Copy | Opcode::Add | Opcode::Divide | Opcode::Nop => {
                InstProperties::empty()
            }
            Opcode::Load => InstProperties::LOAD,
            Opcode::Store => InstProperties::STORE,
            Opcode::Input | Opcode::Output => InstProperties::SIDE_EFFECTS,
            Opcode::Test => InstProperties::SETS_FLAGS,
            Opcode::Call => InstProperties::CALL | InstProperties::CLOBBERS_FLAGS,
            Opcode::Jump | Opcode::Return | Opcode::CompactReturn => InstProperties::BRANCH,
        };
        inst.op.1.map_or(base, |_| base | InstProperties::PREDICATED | InstProperties::READS_FLAGS)
    }

    fn get_tied_operands(&self, _: &Inst) -> &'static [TiedOperands] {
        &[]
    }

    fn get_reg_units(&self, reg: PhysReg) -> RegUnitSet {
        RegUnitSet(1 << reg.0)
    }

    fn get_reserved_units(&self) -> RegUnitSet {
        RegUnitSet::EMPTY
    }

    fn build_copy(&self, to: Reg, from: Reg) -> Inst {
        make_inst(Opcode::Copy, to, &[from], 0)
    }

    fn is_copy(&self, inst: &Inst) -> bool {
        inst.op == (Opcode::Copy, None)
    }

    fn is_rematerializable(&self, inst: &Inst) -> bool {
        inst.op == (Opcode::Constant, None)
    }

    fn build_jump(&self) -> Inst {
        make_inst(Opcode::Jump, Reg::NONE, &[], 0)
    }

    fn estimate_size(&self, inst: &Inst) -> u32 {
        if matches!(inst.imm, Imm::Int(0..256)) { 2 } else { 8 }
    }

    fn estimate_latency(&self, _: &Inst) -> u32 {
        1
    }

    fn get_operand_constraints(&self, _: &Inst) -> Option<OperandConstraints> {
        Some(OperandConstraints::uniform(PhysRegSet::ALL))
    }

    fn get_register_classes(&self) -> &[RegClassDesc] {
        const ORDER: &[PhysReg] =
            &[PhysReg(0), PhysReg(1), PhysReg(2), PhysReg(3), PhysReg(4), PhysReg(5)];
        &[RegClassDesc {
            allocation_order: ORDER,
            spill_size: 4,
            spill_align: Align::WORD,
            spill_register_class: None,
        }]
    }
}

impl regalloc::Target for ToyTarget {
    fn get_callee_saved_units(&self) -> RegUnitSet {
        RegUnitSet(0b11_1000)
    }

    fn get_callee_save_cost(&self, _: PhysReg, _: RegUnitSet) -> Cost {
        Cost::default()
    }

    fn build_spill(&self, from: Reg, _: RegClass, _: FrameIndex) -> Inst {
        make_inst(Opcode::Output, Reg::NONE, &[from], 0)
    }

    fn build_reload(&self, to: Reg, _: RegClass, _: FrameIndex) -> Inst {
        make_inst(Opcode::Input, to, &[], 0)
    }

    fn get_reloaded_slot(&self, _: &Inst) -> Option<FrameIndex> {
        None
    }
}

impl CseTarget for ToyTarget {
    fn may_trap(&self, inst: &Inst) -> bool {
        inst.op.0 == Opcode::Divide
    }
}

impl BranchInfo for ToyTarget {
    fn invert_branch(&self, branch: &Inst) -> Inst {
        with_predicate(branch.op.1 == Some(false), *branch)
    }

    fn get_taken_penalty(&self) -> f32 {
        2.0
    }

    fn has_forward_tables(&self) -> bool {
        true
    }
}

impl PredicationInfo for ToyTarget {
    fn predicate_inst(&self, inst: &Inst, branch: &Inst) -> Option<Inst> {
        inst.op.1.is_none().then_some(with_predicate(branch.op.1?, *inst))
    }

    fn subsumes_predicate(&self, branch: &Inst, inst: &Inst) -> bool {
        inst.op.1 == branch.op.1
    }

    fn get_predication_cost(&self, _: usize) -> Cost {
        Cost::default()
    }

    fn get_branch_cost(&self, _: &[mir::Inst<Op>]) -> Cost {
        Cost { bytes: 2.0, cycles: 1.0 }
    }
}

impl SchedulingInfo for ToyTarget {
    fn get_latency(&self, inst: &Inst) -> u32 {
        if inst.op.0 == Opcode::Load { 3 } else { 1 }
    }

    fn get_memory_range(&self, _: &Inst) -> Option<MemoryRange> {
        None
    }
}

impl DelaySlotInfo for ToyTarget {
    fn get_delay_slot_count(&self, inst: &Inst) -> u8 {
        if matches!(inst.op.0, Opcode::Jump | Opcode::Call | Opcode::Return) {
            self.delay_slot_count
        } else {
            0
        }
    }

    fn fits_delay_slot(&self, _: &Inst) -> bool {
        true
    }

    fn may_fault(&self, inst: &Inst) -> bool {
        self.may_trap(inst)
    }

    fn get_stack_pointer_units(&self) -> RegUnitSet {
        RegUnitSet::EMPTY
    }

    fn build_nop(&self) -> Inst {
        make_inst(Opcode::Nop, Reg::NONE, &[], 0)
    }

    fn get_compact_form(&self, branch: &Inst) -> Option<Inst> {
        let compact = Inst { op: (Opcode::CompactReturn, branch.op.1), ..*branch };
        (self.has_compact_return && branch.op.0 == Opcode::Return).then_some(compact)
    }
}

/// The registers, memory and I/O of one execution.
struct InterpreterState {
    inputs: fastrand::Rng,
    regs: FxHashMap<Reg, u32>,
    memory: u32,
    flag: Option<bool>,
    outputs: Vec<u32>,
}

impl InterpreterState {
    /// Executes the effects of `inst` that precede its delay slots. Returns the sum of its
    /// operands, or `None` if its predicate is false.
    fn execute(&mut self, inst: &Inst) -> Option<u32> {
        if inst.op.1.is_some_and(|expected| self.flag.expect("the flag is set") != expected) {
            return None;
        }
        let Imm::Int(imm) = inst.imm else { unreachable!() };
        let [left, right, ..] = inst.uses.map(|reg| self.regs[&reg]);
        let sum = left.wrapping_add(right).wrapping_add(imm as u32);
        let mut result = sum;
        match inst.op.0 {
            Opcode::Divide => result = left / right,
            Opcode::Input => result = self.inputs.u32(..),
            Opcode::Load => result = self.memory,
            Opcode::Store => self.memory = sum,
            Opcode::Output | Opcode::Call | Opcode::Return | Opcode::CompactReturn => {
                self.outputs.push(sum)
            }
            Opcode::Test => self.flag = Some(sum % 2 == 1),
            Opcode::Constant | Opcode::Copy | Opcode::Add | Opcode::Jump | Opcode::Nop => {}
        }
        self.regs.extend(inst.defs[0].is_some().then_some((inst.defs[0], result)));
        Some(sum)
    }
}

impl ToyTarget {
    /// Returns the first outputs of `function` for the inputs generated from `seed`. Panics if it
    /// violates a machine IR invariant.
    pub fn interpret(&self, function: &Function, seed: u64) -> Vec<u32> {
        const MAX_OUTPUTS: usize = 24;
        let regs = (0..6).map(|n| (PhysReg(n).into(), n.into())).chain([(Reg::NONE, 0)]).collect();
        let inputs = fastrand::Rng::with_seed(seed);
        let mut state =
            InterpreterState { inputs, regs, memory: 0, flag: None, outputs: Vec::new() };
        let mut block = function.entry();
        for visited_count in 0.. {
            // Passes change the number of blocks executed, so assume an infinite loop only after
            // many blocks without output.
            if visited_count > 400 * (state.outputs.len() + 1) {
                break;
            }
            let position = function.order.iter().position(|&other| other == block).unwrap();
            let data = &function.blocks[block];
            let next = function.order.get(position + 1);
            let falls_through =
                data.terminator_kind == TerminatorKind::Jump && next == Some(&data.edges[0].target);
            let (mut edge, mut insts) = (1, data.insts.iter());
            state.flag = None;
            while let Some(inst) = insts.next() {
                let sum = state.execute(inst);
                let delay_slot_count = if falls_through && inst.op.0 == Opcode::Jump {
                    0
                } else {
                    self.get_delay_slot_count(inst)
                };
                for _ in 0..delay_slot_count {
                    let delayed = insts.next().expect("the slot is filled");
                    assert_eq!(self.get_delay_slot_count(delayed), 0);
                    state.execute(delayed);
                }
                let Some(sum) = sum else { continue };
                match inst.op.0 {
                    Opcode::Jump => edge = sum as usize % data.edges.len(),
                    Opcode::Call => state.flag = None,
                    Opcode::Return | Opcode::CompactReturn => return state.outputs,
                    _ => {}
                }
                if state.outputs.len() == MAX_OUTPUTS {
                    return state.outputs;
                }
            }
            assert_ne!(data.terminator_kind, TerminatorKind::Exit);
            let edge = &data.edges[edge];
            let args: Vec<u32> = edge.args.iter().map(|reg| state.regs[reg]).collect();
            block = edge.target;
            let params = function.blocks[block].params.iter().map(|&param| param.into());
            state.regs.extend(params.zip(args));
        }
        state.outputs
    }
}
