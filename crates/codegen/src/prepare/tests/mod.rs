//! Tests that preparation preserves the semantics of random loops and CFGs, and optimises specific
//! functions.

mod counted;
mod graphs;
mod interpreter;

use cranelift_entity::EntityRef;
use fastrand::Rng;
use halfword_ir::analysis::ControlFlow;
use halfword_ir::{
    Align, Block, Call, CallConv, Function, FunctionFlags, GlobalId, InstFlags, IntCond,
    MemoryFlags, Op, Param, Signature, TailCall, Type, Value,
};

use super::*;

const POST_INCREMENT_TARGET: TargetCostInfo = TargetCostInfo {
    allows_tail_calls: true,
    register_count: 14,
    has_hardware_loops: false,
    has_post_increment: true,
    max_offset: 255,
    offset_limits: [4096; 3],
    min_instruction_bytes: 4,
    max_index_shift: Some(3),
};
const MINIMAL_TARGET: TargetCostInfo = TargetCostInfo {
    allows_tail_calls: false,
    register_count: 8,
    has_hardware_loops: false,
    has_post_increment: false,
    max_offset: 31,
    offset_limits: [32, 64, 128],
    min_instruction_bytes: 2,
    max_index_shift: Some(0),
};

const HARDWARE_LOOP_TARGET: TargetCostInfo =
    TargetCostInfo { has_hardware_loops: true, ..POST_INCREMENT_TARGET };

/// A function with three arguments, under construction.
struct Builder {
    function: Function,
    block: Block,
    arguments: [Value; 3],
}

impl Builder {
    fn new() -> Builder {
        let mut function = Function::default();
        let block = function.create_block();
        let arguments = [(); 3].map(|()| function.add_param(block, Type::I32));
        Builder { function, block, arguments }
    }

    fn new_block<const N: usize>(&mut self) -> (Block, [Value; N]) {
        let block = self.function.create_block();
        (block, [(); N].map(|()| self.function.add_param(block, Type::I32)))
    }

    fn emit(&mut self, op: Op, operands: &[Value]) -> Value {
        let value = self.function.create_inst(op, Type::I32, operands);
        self.function.append_inst(self.block, value);
        value
    }

    fn emit_with_constant(&mut self, op: Op, left: Value, right: i32) -> Value {
        let right = self.function.intern_i32_constant(right as u32);
        self.emit(op, &[left, right])
    }

    fn load(&mut self, address: Value) -> Value {
        self.emit(Op::Load(MemoryFlags::simple(Align::WORD)), &[address])
    }

    fn store(&mut self, address: Value, value: Value) {
        self.emit(Op::Store(MemoryFlags::simple(Align::WORD)), &[address, value]);
    }

    /// Terminates the current block with `edges`, and makes `next` the current block.
    fn terminate_block(
        &mut self,
        condition: Option<Value>,
        edges: &[(Block, &[Value])],
        next: Block,
    ) {
        self.emit(if condition.is_some() { Op::Branch } else { Op::Jump }, condition.as_slice());
        edges
            .iter()
            .for_each(|&(target, args)| self.function.add_edge(self.block, target, args, 0));
        self.block = next;
    }

    /// Appends a few random affine functions of `values` to it, and uses some as addresses.
    fn emit_random_insts(&mut self, rng: &mut Rng, values: &mut Vec<Value>) {
        for _ in 0..rng.usize(..8) {
            let [left, right] = [(); 2].map(|()| values[rng.usize(..values.len())]);
            let global = self
                .function
                .intern_constant(Op::Global(GlobalId::new(0), rng.i32(0..9)), Type::I32);
            let value = match rng.u8(..9) {
                0 => self.emit_with_constant(Op::Shl, left, rng.i32(1..32)),
                1 => self.emit_with_constant(Op::Mul, left, rng.i32(-9..13)),
                2 => self.emit_with_constant(Op::Add, left, rng.i32(-9..9)),
                3 => self.emit(Op::Add, &[global, left]),
                4 => self.load(left),
                8 => {
                    let shifted = self.emit_with_constant(Op::Shl, left, 2);
                    let sum = self.emit_with_constant(Op::Or, shifted, rng.i32(1..4));
                    self.function.inst_mut(sum).flags = InstFlags::DISJOINT;
                    sum
                }
                kind => {
                    self.emit([Op::Add, Op::Sub, Op::Mul][usize::from(kind - 5)], &[left, right])
                }
            };
            values.push(value);
            if rng.u8(..3) == 0 {
                self.store(value, self.arguments[0]);
            }
        }
    }

    /// Emits a top-tested or bottom-tested counted loop that contains a conditional block.
    fn emit_random_loop(&mut self, rng: &mut Rng, values: &mut Vec<Value>) {
        let (header, [counter, other, constant]) = self.new_block();
        let [(body, []), (conditional, []), (latch, []), (exit, [])] =
            [(); 4].map(|()| self.new_block());
        let step = [1, 1, 4, -1, -3][rng.usize(..5)];
        let start = if rng.bool() {
            self.function.intern_i32_constant(rng.u32(..3))
        } else {
            self.arguments[1]
        };
        let is_ordered = step == -1 && rng.bool();
        let start = if is_ordered { self.emit_with_constant(Op::And, start, 7) } else { start };
        let limit = self.emit_with_constant(Op::Add, start, step * rng.i32(1..5));
        let entry = [start, values[rng.usize(..values.len())], self.arguments[2]];
        self.terminate_block(None, &[(header, &entry)], header);

        values.extend([counter, counter, other, constant]);
        let next = self.emit_with_constant(Op::Add, counter, step);
        let tests_at_top = rng.bool();
        self.emit_random_insts(rng, values);
        let (cond, limit) = match is_ordered {
            true => (IntCond::Sgt, self.function.intern_i32_constant(rng.i32(-3..3) as u32)),
            false => (IntCond::Ne, limit),
        };
        let condition =
            self.emit(Op::ICmp(cond), &[if tests_at_top { counter } else { next }, limit]);
        // An exit block with a parameter cannot hold the computation of exit values.
        let exit_arg = rng.bool().then(|| self.function.intern_i32_constant(5));
        let exit_param = exit_arg.map(|_| self.function.add_param(exit, Type::I32));
        let header_edges: [(_, &[_]); 2] = [(body, &[]), (exit, exit_arg.as_slice())];
        self.terminate_block(
            tests_at_top.then_some(condition),
            &header_edges[..1 + usize::from(tests_at_top)],
            body,
        );

        let other_next = self.emit_with_constant(Op::Add, other, rng.i32(1..9));
        let latch_edges: [(_, &[_]); 2] =
            [(header, &[next, other_next, constant]), (exit, exit_arg.as_slice())];
        let loaded = self.load(values[rng.usize(..values.len())]);
        let bit = self.emit_with_constant(Op::And, loaded, 1);
        self.terminate_block(Some(bit), &[(conditional, &[]), (latch, &[])], conditional);
        self.emit_random_insts(rng, &mut values.clone());
        let continues = tests_at_top && rng.bool();
        self.terminate_block(None, &[if continues { latch_edges[0] } else { (latch, &[]) }], latch);
        self.emit_random_insts(rng, &mut values.clone());
        self.terminate_block(
            (!tests_at_top).then_some(condition),
            &latch_edges[..2 - usize::from(tests_at_top)],
            exit,
        );
        values.extend(exit_param);
    }

    /// Compares the function's traces before and after preparation, for random arguments,
    /// optimisation level and target.
    fn check_preparation(self, rng: &mut Rng, max_trace_length: usize) {
        let arguments = [(); 3].map(|()| rng.u32(..));
        let expected = interpreter::interpret(&self.function, &arguments, max_trace_length);
        let opt_level =
            [OptLevel::Speed, OptLevel::Speed, OptLevel::Size, OptLevel::MinSize, OptLevel::Debug]
                [rng.usize(..5)];
        let (function, _) = self.run_prepare(
            opt_level,
            [&POST_INCREMENT_TARGET, &MINIMAL_TARGET, &HARDWARE_LOOP_TARGET][rng.usize(..3)],
        );
        assert_eq!(
            interpreter::interpret(&function, &arguments, max_trace_length),
            expected,
            "with {arguments:x?}"
        );
    }

    fn run_prepare(self, opt_level: OptLevel, cost_info: &TargetCostInfo) -> (Function, Analyses) {
        let mut legal = LegalFunction {
            function: self.function,
            value_known_bits: Default::default(),
            slot_classes: Default::default(),
            debug_value_map: None,
        };
        let control_flow = ControlFlow::new(&legal.function);
        let analyses =
            prepare_function(&mut legal, control_flow, opt_level, cost_info, &Default::default());
        interpreter::verify_ssa(&legal.function, &analyses);
        (legal.function, analyses)
    }
}

fn get_block_ops(function: &Function, block: Block) -> Vec<Op> {
    function.insts(block).map(|value| function.op(value)).collect()
}

#[test]
fn random_loops_keep_their_semantics() {
    for seed in 0..1000 {
        let mut rng = Rng::with_seed(seed);
        let mut builder = Builder::new();
        let mut values = builder.arguments.to_vec();
        for _ in 0..2 {
            builder.emit_random_loop(&mut rng, &mut values);
        }
        builder.emit(Op::Return, &[values[rng.usize(..values.len())]]);
        builder.check_preparation(&mut rng, 100);
    }
}

#[test]
fn copy_loop_is_strength_reduced_and_counts_down() {
    let load = Op::Load(MemoryFlags::simple(Align::WORD));
    let store = Op::Store(MemoryFlags::simple(Align::WORD));
    let test = Op::ICmp(IntCond::Ne);
    let pointers = [load, store, Op::Add, Op::Add, Op::Add, test, Op::Branch];
    let one_index = [Op::Add, load, Op::Add, store, Op::Add, Op::Add, test, Op::Branch];
    for (cost_info, expected) in
        [(&POST_INCREMENT_TARGET, &pointers[..]), (&MINIMAL_TARGET, &one_index)]
    {
        let mut builder = Builder::new();
        let [to, from, length] = builder.arguments;
        let ((body, [index]), (exit, [])) = (builder.new_block(), builder.new_block());
        let zero = builder.function.intern_i32_constant(0);
        builder.terminate_block(Some(length), &[(body, &[zero]), (exit, &[])], body);
        let offset = builder.emit_with_constant(Op::Shl, index, 2);
        let next = builder.emit_with_constant(Op::Add, index, 1);
        let source = builder.emit(Op::Add, &[from, offset]);
        let word = builder.load(source);
        let destination = builder.emit(Op::Add, &[to, offset]);
        builder.store(destination, word);
        let condition = builder.emit(test, &[next, length]);
        builder.terminate_block(Some(condition), &[(body, &[next]), (exit, &[])], exit);
        builder.emit(Op::Return, &[]);

        let (function, _) = builder.run_prepare(OptLevel::Speed, cost_info);
        assert_eq!(get_block_ops(&function, body), expected);
        assert_eq!(function.operands(condition)[1], zero);
    }
}

#[test]
fn return_is_duplicated_for_tail_call_and_operand_is_sunk() {
    let mut builder = Builder::new();
    let [callee, first, second] = builder.arguments;
    let ((calling, []), (exit, [result])) = (builder.new_block(), builder.new_block());
    let word = Param::new(Type::I32);
    let signature = Signature {
        conv: CallConv::C,
        params: [word][..].into(),
        result: word,
        fixed_param_count: None,
    };
    let call = Call {
        signature,
        tail: TailCall::Allowed,
        flags: FunctionFlags::empty(),
        non_secure: false,
    };
    let call = Op::Call(builder.function.calls.push(call));
    let argument = builder.emit_with_constant(Op::Shl, second, 1);
    builder.terminate_block(Some(first), &[(calling, &[]), (exit, &[first])], calling);
    let returned = builder.emit(call, &[callee, argument]);
    let returned = builder.emit(Op::AssertExtended { bits: 8, signed: true }, &[returned]);
    builder.terminate_block(None, &[(exit, &[returned])], exit);
    builder.emit(Op::Return, &[result]);

    let (function, _) = builder.run_prepare(OptLevel::Speed, &POST_INCREMENT_TARGET);
    assert_eq!(get_block_ops(&function, calling), [Op::Shl, call, Op::Return]);
}
