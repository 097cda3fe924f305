//! Tests branches, jump tables and literal loads at the limits of every range.
//!
//! Each test builds blocks that report their index and load literals, lays them out, and executes
//! the bytes in the [`emulator`]. The recorded events must equal the expected ones.

mod emulator;

use cranelift_entity::EntityRef;
use halfword_codegen::emit::create_label_operand;
use halfword_mc::{Endian, Format, Imm, Label, OutputContext, Reg, SymbolNames};

use self::emulator::{Event, TABLE_INDEX};
use super::iter_subtargets;
use crate::emit::asm_backend::ArmAsmBackend;
use crate::emit::{self, AsmBuffer, LayoutConstraints};
use crate::isa::{Cond, Features, InstAccessors, Op, Subtarget, build, reg};

/// How a block goes to its successor. `Z` is set and `r1` is zero.
#[derive(Clone, Copy, Debug)]
enum ExitKind {
    Jump,
    Taken,
    NotTaken,
    ZeroTaken,
    ZeroNotTaken,
    Table,
}

struct TestFunctionBuilder {
    subtarget: Subtarget,
    buffer: AsmBuffer,
    /// The expected events of each block.
    events: Vec<Vec<Event>>,
    current: usize,
}

impl TestFunctionBuilder {
    fn new(subtarget: Subtarget, block_count: usize) -> TestFunctionBuilder {
        let (buffer, events) = (AsmBuffer::with_labels(block_count), vec![Vec::new(); block_count]);
        TestFunctionBuilder { subtarget, buffer, events, current: 0 }
    }

    fn get_exit_kinds(subtarget: Subtarget) -> Vec<ExitKind> {
        let mut exits = vec![ExitKind::Jump, ExitKind::Taken, ExitKind::NotTaken];
        if subtarget.has_cbz() {
            exits.extend([ExitKind::ZeroTaken, ExitKind::ZeroNotTaken]);
        }
        if !subtarget.is_thumb1() || subtarget.has_cbz() || !subtarget.has(Features::EXECUTE_ONLY) {
            exits.push(ExitKind::Table);
        }
        exits
    }

    /// A register for each kind of literal load.
    fn get_load_destinations(subtarget: Subtarget) -> Vec<Reg> {
        let usable = [
            (reg::R0, true),
            (reg::r(8), !subtarget.is_thumb1()),
            (reg::s(0), subtarget.has_f32()),
            (reg::d(0), subtarget.has_f64()),
        ];
        let has_literals = !subtarget.has(Features::EXECUTE_ONLY);
        usable
            .into_iter()
            .filter(|entry| entry.1 && has_literals)
            .map(|entry| entry.0.into())
            .collect()
    }

    fn start_block(&mut self, block: usize) {
        self.current = block;
        self.buffer.bind_label(Label::new(block));
        self.buffer.emit_inst(build::with_number(Op::Svc, block as i32));
        self.events[block].push(Event::Block(block));
    }

    fn emit_load(&mut self, destination: Reg, word: u32) {
        let (imm, bits) = match destination == reg::d(0).into() {
            true => (Imm::Wide([word, !word]), u64::from(!word) << 32 | u64::from(word)),
            false => (Imm::Int(word as i32), word.into()),
        };
        self.buffer.emit_inst(build::load_literal(destination, imm));
        self.events[self.current].push(Event::Literal(bits));
    }

    fn get_nop_size(&self) -> u32 {
        if self.subtarget.is_thumb() { 2 } else { 4 }
    }

    /// Emits `bytes` of executed `nop`s, between which a constant pool may be inserted.
    fn emit_nops(&mut self, bytes: u32) {
        (0..bytes / self.get_nop_size())
            .for_each(|_| self.buffer.emit_inst(build::nullary(Op::Nop)));
    }

    /// Emits `bytes` of unreachable padding.
    fn emit_gap(&mut self, bytes: u32) {
        self.buffer.emit_zeros(bytes - bytes % self.get_nop_size());
    }

    fn emit_exit(&mut self, exit: ExitKind, successor: usize, other_target: usize) {
        let is_taken = matches!(exit, ExitKind::Jump | ExitKind::Taken | ExitKind::ZeroTaken);
        let [successor, other_target] = [successor, other_target].map(Label::new);
        let [first, second] =
            if is_taken { [successor, other_target] } else { [other_target, successor] }
                .map(create_label_operand);
        let (zero, index) = (reg::R1.into(), reg::R2.into());
        let branch = match exit {
            ExitKind::Jump => return self.buffer.emit_inst(build::branch(Op::B, first)),
            ExitKind::Taken => build::branch(Op::B, first).with_cond(Cond::Eq),
            ExitKind::NotTaken => build::branch(Op::B, first).with_cond(Cond::Ne),
            ExitKind::ZeroTaken => build::compare_and_branch(Op::Cbz, zero, first),
            ExitKind::ZeroNotTaken => build::compare_and_branch(Op::Cbnz, zero, first),
            ExitKind::Table => {
                let mut targets = vec![other_target; 5];
                targets[TABLE_INDEX as usize] = successor;
                let table = self.buffer.jump_tables.push(targets).index() as i32;
                return self.buffer.emit_inst(build::jump_table(index, [index, Reg::NONE], table));
            }
        };
        self.buffer.emit_inst(branch);
        self.buffer.emit_inst(build::branch(Op::B, second));
    }

    fn emit_return(&mut self) {
        self.buffer.emit_inst(build::branch_indirect(Op::Bx, reg::LR.into()));
    }

    /// Checks that the code runs the blocks of `path`, which starts with the first.
    fn check_execution(self, path: &[usize], case: &dyn std::fmt::Debug) {
        let names = SymbolNames::default();
        let output = OutputContext {
            format: Format::Elf,
            endian: Endian::Little,
            backend: &ArmAsmBackend,
            names: &names,
        };
        let constraints =
            LayoutConstraints { is_function: true, is_lr_saved: true, has_fixed_address: false };
        let fragment = emit::emit_fragment(self.buffer, self.subtarget, constraints, output, 1)
            .unwrap_or_else(|error| panic!("{case:?}: {error}"));
        let expected: Vec<Event> =
            path.iter().flat_map(|&block| self.events[block].clone()).collect();
        assert_eq!(
            emulator::run(fragment.bytes(), self.subtarget.is_thumb()),
            Some(expected),
            "{case:?}"
        );
    }
}

/// The even distances a little either side of each limit.
fn iter_distances_near(limits: &[u32]) -> impl Iterator<Item = u32> {
    limits.iter().flat_map(|limit| (limit - 28..limit + 8).step_by(2))
}

#[test]
fn branches_and_tables_resolve_in_both_directions() {
    for (name, subtarget) in iter_subtargets().filter(|(_, subtarget)| subtarget.is_thumb()) {
        for exit in TestFunctionBuilder::get_exit_kinds(subtarget) {
            for gap in iter_distances_near(&[128, 256, 512, 2048, 1 << 16, 1 << 17, 1 << 20]) {
                let mut builder = TestFunctionBuilder::new(subtarget, 3);
                builder.start_block(0);
                builder.emit_exit(exit, 2, 1);
                builder.start_block(1);
                builder.emit_return();
                builder.emit_gap(gap);
                builder.start_block(2);
                builder.emit_exit(exit, 1, 2);
                builder.check_execution(&[0, 2, 1], &(&name, exit, gap));
            }
        }
    }
}

#[test]
fn literal_stays_in_range_across_code_and_data() {
    for (name, subtarget) in iter_subtargets() {
        for destination in TestFunctionBuilder::get_load_destinations(subtarget) {
            for distance in iter_distances_near(&[1024, 4096]) {
                let mut builder = TestFunctionBuilder::new(subtarget, 2);
                builder.start_block(0);
                builder.emit_load(destination, 0x1234_5678);
                builder.emit_nops(distance);
                builder.emit_load(destination, 0x1234_5678);
                builder.emit_exit(ExitKind::Jump, 1, 0);
                builder.emit_gap(distance);
                builder.start_block(1);
                builder.emit_load(destination, 0x1234_5678);
                builder.emit_return();
                builder.check_execution(&[0, 1], &(&name, destination, distance));
            }
        }
    }
}

#[test]
fn random_functions_run_their_blocks_in_order() {
    for (name, subtarget) in iter_subtargets() {
        let (exits, destinations) = (
            TestFunctionBuilder::get_exit_kinds(subtarget),
            TestFunctionBuilder::get_load_destinations(subtarget),
        );
        for seed in 0..40 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut path: Vec<usize> = (0..random.usize(2..40)).collect();
            random.shuffle(&mut path[1..]);
            let mut builder = TestFunctionBuilder::new(subtarget, path.len());
            for block in 0..path.len() {
                builder.start_block(block);
                for _ in 0..if random.u32(..12) == 0 { 300 } else { random.u32(..4) } {
                    if let Some(&destination) = random.choice(&destinations) {
                        let distinct = if random.bool() { 4 } else { u32::MAX };
                        builder.emit_load(destination, random.u32(..distinct));
                    }
                    builder.emit_nops(random.u32(..8));
                }
                match path.iter().skip_while(|&&other| other != block).nth(1) {
                    Some(&next) => {
                        let exit = *random.choice(&exits).unwrap();
                        builder.emit_exit(exit, next, random.usize(..path.len()));
                    }
                    None => builder.emit_return(),
                }
                let longest = *random.choice(&[1, 1, 1, 64, 64, 512, 4096]).unwrap();
                builder.emit_gap(random.u32(..longest));
            }
            builder.check_execution(&path, &(&name, seed));
        }
    }
}
