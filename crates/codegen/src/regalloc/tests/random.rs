//! Generates random functions for the toy target, with every kind of terminator and operand
//! constraint.

use cranelift_entity::SecondaryMap;
use fastrand::Rng;
use halfword_ir::Align;
use halfword_ir::analysis::{Cfg, Dominators};
use halfword_mc::{self as mc, Imm, PhysReg, Reg, RegUnitSet, VReg};

use super::toy::{CALLER_SAVED, CLASSES, HALF, Op, PAIR, ToyTarget, WORD, make_inst};
use crate::OptLevel;
use crate::mir::{
    Block, BlockData, Edge, FrameObjectKind, Function, ImplicitOperands, Inst, RegClass,
    TargetInstrInfo, TerminatorKind,
};
use crate::regalloc::Target;

pub struct TestCase {
    pub function: Function<Op>,
    /// Whether a block argument may be undefined, in which case traces need not match.
    pub has_undefined: bool,
}

pub fn generate_test_case(seed: u64) -> TestCase {
    let mut rng = Rng::with_seed(seed);
    let opt_level =
        [OptLevel::Debug, OptLevel::Speed, OptLevel::Speed, OptLevel::Size, OptLevel::MinSize]
            [rng.usize(..5)];
    let mut function = Function::new(opt_level);
    function.calls_returns_twice = rng.u8(..20) == 0;
    let has_undefined = rng.u8(..4) == 0;
    let operand_window = rng.usize(3..24);
    let block = Block::from_u32(0);
    let mut builder =
        Builder { rng, function, has_undefined, operand_window, block, values: Vec::new() };
    builder.build_cfg();
    builder.fill_blocks();
    TestCase { function: builder.function, has_undefined }
}

struct Builder {
    rng: Rng,
    function: Function<Op>,
    has_undefined: bool,
    /// The number of most recent values from which operands are chosen. It controls register
    /// pressure.
    operand_window: usize,
    block: Block,
    /// The values available at the current end of `block`.
    values: Vec<VReg>,
}

impl Builder {
    fn new_block(&mut self) -> Block {
        self.function.blocks.push(BlockData::new([0.01, 0.5, 1.0, 8.0, 64.0][self.rng.usize(..5)]))
    }

    /// Each block has an edge to the next, so all are reachable and every loop has an exit.
    fn build_cfg(&mut self) {
        let blocks: Vec<Block> = (0..self.rng.usize(1..12)).map(|_| self.new_block()).collect();
        self.function.blocks[blocks[blocks.len() - 1]].terminator_kind = TerminatorKind::Exit;
        for pair in blocks.windows(2) {
            let (terminator_kind, edge_count) = match self.rng.u8(..12) {
                0..3 => (TerminatorKind::Jump, 1),
                3..8 => (TerminatorKind::Branch, 2),
                8 => (TerminatorKind::Table(0), 4),
                9 => (TerminatorKind::Indirect, 3),
                10 => (TerminatorKind::Invoke, 2),
                _ => (TerminatorKind::AsmGoto, 3),
            };
            let mut targets = vec![pair[1]];
            targets.extend((1..edge_count).map(|_| blocks[self.rng.usize(1..blocks.len())]));
            if terminator_kind == TerminatorKind::Indirect {
                targets.sort();
                targets.dedup();
            }
            for mut target in targets {
                if matches!(terminator_kind, TerminatorKind::Invoke | TerminatorKind::AsmGoto) {
                    let dedicated = self.new_block();
                    self.function.blocks[dedicated].terminator_kind = TerminatorKind::Jump;
                    self.function.blocks[dedicated].edges.push(Edge::new(target, 1.0));
                    target = dedicated;
                }
                self.function.blocks[pair[0]]
                    .edges
                    .push(Edge::new(target, 1.0 / edge_count as f32));
            }
            self.function.blocks[pair[0]].terminator_kind = terminator_kind;
            for _ in 0..self.rng.usize(..6) {
                let class = self.pick_class();
                let param = self.function.new_vreg(class);
                self.function.blocks[pair[1]].params.push(param);
            }
        }
        self.function.jump_tables.push(vec![0, 1, 2, 3]);
        self.function.order.push(blocks[0]);
    }

    fn fill_blocks(&mut self) {
        let cfg = Cfg::new(&self.function);
        let dominators = Dominators::new(&cfg);
        self.function.order = cfg.order().to_vec();
        let mut available = SecondaryMap::<Block, Vec<VReg>>::new();
        for &block in cfg.order() {
            self.block = block;
            let parent = dominators.get_immediate_dominator(block);
            self.values = parent.map_or(Vec::new(), |parent| available[parent].clone());
            self.values.extend(&self.function.blocks[block].params);
            let parent_kind = parent.map(|parent| self.function.blocks[parent].terminator_kind);
            let has_one_predecessor = cfg.predecessors(block).len() == 1;
            if has_one_predecessor
                && matches!(parent_kind, Some(TerminatorKind::Invoke | TerminatorKind::AsmGoto))
                || parent.is_none()
            {
                self.copy_from_fixed_registers();
            }
            (0..self.rng.usize(..10)).for_each(|_| self.add_inst());
            self.add_terminator();
            available[block] = self.values.clone();
        }
    }

    fn pick_class(&mut self) -> RegClass {
        [WORD, WORD, WORD, WORD, HALF, PAIR][self.rng.usize(..6)]
    }

    fn push(&mut self, inst: impl Into<Inst<Op>>) {
        self.function.blocks[self.block].insts.push(inst.into());
    }

    fn define_value(&mut self, class: RegClass) -> Reg {
        let value = self.function.new_vreg(class);
        self.values.push(value);
        value.into()
    }

    fn pick_operand(&mut self, class: RegClass) -> Reg {
        let candidates =
            self.values.iter().rev().filter(|&&value| self.function.classes[value] == class);
        let candidates: Vec<VReg> = candidates.take(self.operand_window).copied().collect();
        match self.rng.choice(candidates).filter(|_| self.rng.u8(..8) > 0) {
            Some(value) => value.into(),
            None => {
                let (result, number) = (self.define_value(class), self.rng.i32(0..8));
                self.push(make_inst(
                    Op::Constant,
                    &[result],
                    &[],
                    Imm::Int(number + 8 * i32::from(class.0)),
                ));
                result
            }
        }
    }

    /// Returns random non-overlapping caller-saved registers.
    fn pick_fixed_registers(&mut self) -> Vec<(RegClass, PhysReg)> {
        let mut used_units = RegUnitSet::EMPTY;
        let mut registers = Vec::new();
        for _ in 0..self.rng.usize(..7) {
            let class = self.pick_class();
            let reg = CLASSES[usize::from(class.0)].allocation_order[self.rng.usize(..3)];
            if !used_units.overlaps(ToyTarget.get_reg_units(reg)) {
                used_units |= ToyTarget.get_reg_units(reg);
                registers.push((class, reg));
            }
        }
        registers
    }

    fn copy_from_fixed_registers(&mut self) {
        for (class, reg) in self.pick_fixed_registers() {
            let result = self.define_value(class);
            self.push(ToyTarget.build_copy(result, reg.into()));
        }
    }

    fn add_call(&mut self) {
        let mut args = self.pick_fixed_registers();
        // One register stays free, for the address and for moves.
        args.retain(|&(class, reg)| class == WORD || ToyTarget.get_reg_units(reg).0 < 1 << 12);
        let callee = if self.rng.bool() { self.pick_operand(WORD) } else { Reg::NONE };
        let values: Vec<Reg> = args.iter().map(|&(class, _)| self.pick_operand(class)).collect();
        let mut uses = RegUnitSet::EMPTY;
        for ((_, reg), value) in args.into_iter().zip(values) {
            self.push(ToyTarget.build_copy(reg.into(), value));
            uses |= ToyTarget.get_reg_units(reg);
        }
        let implicit = ImplicitOperands { uses, defs: RegUnitSet(0x3f07), clobbers: CALLER_SAVED };
        let implicit = self.function.intern_implicit(implicit);
        self.push(Inst { implicit, ..make_inst(Op::Call, &[], &[callee], Imm::None).into() });
    }

    fn add_inst(&mut self) {
        let class = self.pick_class();
        let (op, def_count, use_count) = match self.rng.u8(..14) {
            0 => {
                self.add_call();
                return self.copy_from_fixed_registers();
            }
            1 => {
                let offset = 8 * self.function.frame.objects.len() as i32;
                let slot = self.function.frame.add_object(
                    FrameObjectKind::Incoming(offset),
                    8,
                    Align::WORD,
                );
                let result = self.define_value(class);
                return self.push(ToyTarget.build_reload(result, class, slot));
            }
            2 => {
                let source = self.pick_operand(if class == PAIR { PAIR } else { WORD });
                let result = self.define_value(class);
                return self.push(ToyTarget.build_copy(result, source));
            }
            3 => (Op::AcceptsSpillRegisters, 1, 2),
            4 => (Op::Commutative, 1, 2),
            5 | 6 => (Op::Tied, 1, 2),
            7 | 8 => (Op::TiedCommutative, 1, 2),
            9 => (Op::TiedPair, 2, 3),
            10 => (Op::EarlyClobber, 1, 2),
            11 => (Op::EarlyClobberTied, 2, 2),
            _ => (Op::Plain, self.rng.usize(..3), self.rng.usize(..4)),
        };
        let uses: Vec<Reg> = (0..use_count).map(|_| self.pick_operand(class)).collect();
        let defs: Vec<Reg> = (0..def_count).map(|_| self.define_value(class)).collect();
        self.push(make_inst(op, &defs, &uses, Imm::None));
    }

    fn add_terminator(&mut self) {
        for index in 0..self.function.blocks[self.block].edges.len() {
            let target = self.function.blocks[self.block].edges[index].target;
            for param in self.function.blocks[target].params.clone() {
                let is_undefined = self.has_undefined && self.rng.u8(..6) == 0;
                let arg = if is_undefined {
                    Reg::NONE
                } else {
                    self.pick_operand(self.function.classes[param])
                };
                self.function.blocks[self.block].edges[index].args.push(arg);
            }
        }
        let terminator: mc::Inst<Op> = match self.function.blocks[self.block].terminator_kind {
            TerminatorKind::Jump => ToyTarget.build_jump(),
            TerminatorKind::Invoke | TerminatorKind::AsmGoto | TerminatorKind::Exit => {
                return self.add_call();
            }
            _ => {
                let source = self.pick_operand(WORD);
                let scratch = self.rng.bool().then(|| self.function.new_vreg(WORD).into());
                make_inst(Op::Branch, scratch.as_slice(), &[source], Imm::None)
            }
        };
        self.push(terminator);
    }
}
