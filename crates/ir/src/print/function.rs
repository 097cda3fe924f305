//! Prints a function: its stack slots, then each block with its parameters and instructions.

use std::fmt::{self, Display, Formatter, Result};

use cranelift_entity::SecondaryMap;

use super::{
    display_global, display_list, display_quoted, display_signature, display_type, to_snake_case,
    write_flags, write_keywords,
};
use crate::{
    Block, Edge, Function, GlobalId, Intrinsic, LandingPad, LandingPadClause, MemoryFlags, Module,
    Op, Ordering, TailCall, Type, Value,
};

pub struct FunctionPrinter<'a> {
    module: &'a Module,
    function: &'a Function,
    value_numbers: SecondaryMap<Value, Option<u32>>,
}

impl<'a> FunctionPrinter<'a> {
    pub fn new(module: &'a Module, function: &'a Function) -> FunctionPrinter<'a> {
        let in_block = |block| function.params(block).iter().copied().chain(function.insts(block));
        let is_used = |&value: &Value| {
            let last = function.get_parent_block(value).and_then(|block| function.last_inst(block));
            function.ty(value) != Type::Void
                || last.is_some_and(|last| function.operands(last).first() == Some(&value))
        };
        let mut value_numbers = SecondaryMap::new();
        for (value, number) in function.blocks().flat_map(in_block).filter(is_used).zip(0..) {
            value_numbers[value] = Some(number);
        }
        FunctionPrinter { module, function, value_numbers }
    }

    pub fn write_function(&self, f: &mut Formatter) -> Result {
        let function = self.function;
        for (id, slot) in &function.stack_slots {
            writeln!(
                f,
                "{id}: {} size {} align {}",
                self.display_type(slot.ty),
                slot.size,
                slot.align.bytes()
            )?;
        }
        for &(label, block) in &function.labels {
            writeln!(f, "{} = {block}", display_global(self.module, label, 0))?;
        }
        for block in function.blocks() {
            let params = function.params(block).iter().map(|&param| self.display_definition(param));
            match function.params(block) {
                [] => writeln!(f, "{block}:"),
                _ => writeln!(f, "{block}({}):", display_list(params)),
            }?;
            for value in function.insts(block) {
                f.write_str("  ")?;
                self.write_instruction(f, value)?;
                writeln!(f)?;
            }
        }
        Ok(())
    }

    pub fn write_instruction(&self, f: &mut Formatter, value: Value) -> Result {
        let (op, operands) = self.function.get_op_and_operands(value);
        if self.value_numbers[value].is_some() {
            write!(f, "{} = ", self.display_definition(value))?;
        }
        self.write_operation(f, op)?;
        write_flags(f, self.function.inst(value).flags)?;
        if !operands.is_empty() {
            write!(f, " {}", self.display_values(operands))?;
        }
        self.write_suffix(f, op)?;
        match self.function.get_parent_block(value) {
            Some(block) if op.is_terminator() => self.write_edges(f, block, op),
            _ => Ok(()),
        }
    }

    fn display_type(&self, value_type: Type) -> impl Display {
        display_type(&self.module.types, value_type)
    }

    fn display_definition(&self, value: Value) -> impl Display {
        fmt::from_fn(move |f| {
            self.write_value(f, value)?;
            write!(f, ": {}", self.display_type(self.function.ty(value)))
        })
    }

    fn display_values(&self, values: &[Value]) -> impl Display {
        display_list(
            values.iter().map(move |&value| fmt::from_fn(move |f| self.write_value(f, value))),
        )
    }

    /// A constant is prefixed with its type, unless it is an `i32` or an address.
    fn write_value(&self, f: &mut Formatter, value: Value) -> Result {
        let (function, ty) = (self.function, self.function.ty(value));
        if let Some(number) = self.value_numbers[value] {
            return write!(f, "v{number}");
        }
        match function.op(value) {
            Op::Global(id, offset) => {
                write!(f, "{}", display_global(self.module, id, offset.into()))
            }
            Op::External(name) => write!(f, "&{}", function.names[name]),
            Op::BlockAddress(block) => write!(f, "&{block}"),
            Op::StackAddress(slot) => write!(f, "&{slot}"),
            Op::Int(bits) if ty == Type::I32 => write!(f, "{}", bits as i32),
            Op::Int(bits) => write!(f, "{} {bits}", self.display_type(ty)),
            Op::Float(bits) => write!(f, "{} {bits:#x}", self.display_type(ty)),
            Op::WideConst(id) => {
                write!(f, "{} 0x", self.display_type(ty))?;
                function.wide_consts[id].iter().rev().try_for_each(|word| write!(f, "{word:08x}"))
            }
            Op::Undef => write!(f, "{} undef", self.display_type(ty)),
            Op::Zero => write!(f, "{} zero", self.display_type(ty)),
            Op::Composite => {
                write!(
                    f,
                    "{} ({})",
                    self.display_type(ty),
                    self.display_values(function.operands(value))
                )
            }
            op => write!(f, "<{} in no block>", to_snake_case(op)),
        }
    }

    /// Writes the mnemonic of `op` and its qualifiers, such as a predicate.
    fn write_operation(&self, f: &mut Formatter, op: Op) -> Result {
        let name = match op {
            Op::Intrinsic(intrinsic) => to_snake_case(intrinsic),
            _ => to_snake_case(op),
        };
        let mnemonic = name.split([' ', '(']).next().unwrap_or_default();
        let names = &self.function.names;
        match op {
            Op::ICmp(condition) => write!(f, "icmp {}", to_snake_case(condition)),
            Op::FCmp(condition) => f.write_str("fcmp").and_then(|()| write_flags(f, condition)),
            Op::AtomicRmw(operation, _) => write!(f, "{mnemonic} {}", to_snake_case(operation)),
            Op::LoadNarrow { width, signed, .. } => {
                write!(f, "load_{}{}", if signed { 's' } else { 'u' }, width.bits())
            }
            Op::StoreNarrow { width, .. } => write!(f, "store_{}", width.bits()),
            Op::Machine(op) => write!(f, "machine {:#x} #{}", op.opcode, op.imm),
            Op::TargetIntrinsic(name) => f.write_str(&names[name]),
            Op::Intrinsic(Intrinsic::ReadRegister(name) | Intrinsic::WriteRegister(name)) => {
                write!(f, "{mnemonic} {:?}", names[name])
            }
            Op::Load(_)
            | Op::Store(_)
            | Op::CmpXchg { .. }
            | Op::DynamicAlloca(_)
            | Op::Shuffle(_)
            | Op::Call(_)
            | Op::InlineAsm(_)
            | Op::LandingPad(_)
            | Op::Switch(_)
            | Op::JumpTable(_) => f.write_str(mnemonic),
            _ => f.write_str(&name),
        }
    }

    /// Writes the attributes of `op` that follow the operands.
    fn write_suffix(&self, f: &mut Formatter, op: Op) -> Result {
        let (function, types) = (self.function, &self.module.types);
        match op {
            Op::Load(access) | Op::Store(access) | Op::AtomicRmw(_, access) => {
                write_memory_flags(f, access)
            }
            Op::LoadNarrow { access, .. } | Op::StoreNarrow { access, .. } => {
                write_memory_flags(f, access)
            }
            Op::CmpXchg { access, failure, weak } => {
                write_memory_flags(f, access)?;
                write!(f, " else {}", to_snake_case(failure))?;
                write_keywords(f, &[(weak, "weak")])
            }
            Op::DynamicAlloca(align) => write!(f, " align {}", align.bytes()),
            Op::Shuffle(id) => {
                let lane = |lane: &Option<u32>| lane.map_or("_".into(), |lane| lane.to_string());
                write!(f, " [{}]", display_list(function.shuffles[id].iter().map(lane)))
            }
            Op::Call(id) => {
                let call = &function.calls[id];
                write!(f, " as {}", display_signature(types, &call.signature))?;
                write_flags(f, call.flags)?;
                write_keywords(
                    f,
                    &[
                        (call.tail == TailCall::Allowed, "tail"),
                        (call.tail == TailCall::Required, "must_tail"),
                        (call.non_secure, "non_secure"),
                    ],
                )
            }
            Op::InlineAsm(id) => {
                let asm = &function.inline_asms[id];
                write!(f, " {} {:?}", display_quoted(&asm.text), asm.constraints)?;
                write!(f, " as {}", display_signature(types, &asm.signature))?;
                write_keywords(
                    f,
                    &[(asm.side_effects, "side_effects"), (asm.align_stack, "align_stack")],
                )
            }
            Op::LandingPad(id) => self.write_landing_pad(f, &function.landing_pads[id]),
            _ => Ok(()),
        }
    }

    fn write_landing_pad(&self, f: &mut Formatter, pad: &LandingPad) -> Result {
        let type_info = |info: &Option<GlobalId>| {
            info.map_or("any".into(), |id| display_global(self.module, id, 0).to_string())
        };
        write_keywords(f, &[(pad.cleanup, "cleanup")])?;
        pad.clauses.iter().try_for_each(|clause| match clause {
            LandingPadClause::Catch(info) => write!(f, " catch {}", type_info(info)),
            LandingPadClause::Filter(infos) => {
                write!(f, " filter [{}]", display_list(infos.iter().map(type_info)))
            }
        })
    }

    fn write_edges(&self, f: &mut Formatter, block: Block, op: Op) -> Result {
        let edges = self.function.edges(block);
        if !edges.is_empty() {
            write!(f, " -> {}", display_list(edges.iter().map(|edge| self.display_edge(edge))))?;
        }
        let target =
            |edge: u32| edges.get(edge as usize).map_or("?".into(), |e| e.target.to_string());
        match op {
            Op::Switch(id) => self.function.switches[id].iter().try_for_each(|case| {
                write!(
                    f,
                    "\n    {}: {}",
                    self.display_values(&[case.value]),
                    target(case.edge_index)
                )
            }),
            Op::JumpTable(id) => {
                let entries = self.function.jump_tables[id].iter().map(|&edge| target(edge));
                write!(f, " [{}]", display_list(entries))
            }
            _ => Ok(()),
        }
    }

    fn display_edge(&self, edge: &Edge) -> impl Display {
        fmt::from_fn(move |f| {
            match self.function.edge_args(edge) {
                [] => write!(f, "{}", edge.target),
                arguments => write!(f, "{}({})", edge.target, self.display_values(arguments)),
            }?;
            if edge.weight == 0 { Ok(()) } else { write!(f, " weight {}", edge.weight) }
        })
    }
}

fn write_memory_flags(f: &mut Formatter, access: MemoryFlags) -> Result {
    write!(f, " align {}", access.align.bytes())?;
    if access.ordering != Ordering::NotAtomic {
        write!(f, " {}", to_snake_case(access.ordering))?;
    }
    write_keywords(f, &[(access.volatile, "volatile"), (access.single_thread, "single_thread")])
}
