//! The printer of machine IR. It omits every attribute that has its default value.

use std::fmt::{self, Display, Formatter};

use halfword_ir::{Align, DebugLoc};
use halfword_mc::{self as mc, Imm, PhysReg, Reg, RegUnitSet, RelocationSpecifier, SymbolNames};

use super::lexer::is_word_byte;
use super::{OpcodeSyntax, display_variant};
use crate::mir::{
    Block, FrameObjectKind, Function, ImplicitOperands, Inst, RegClass, SlotClass, TargetInstrInfo,
    TerminatorKind,
};

/// Displays a function in the text form.
pub struct FunctionPrinter<'a, M: TargetInstrInfo> {
    function: &'a Function<M::Op>,
    instr_info: &'a M,
    names: Option<&'a SymbolNames>,
}

/// Formats `function`. Symbols appear as numbers unless [`FunctionPrinter::with_names`] is used.
pub fn display_function<'a, M: TargetInstrInfo>(
    function: &'a Function<M::Op>,
    instr_info: &'a M,
) -> FunctionPrinter<'a, M> {
    FunctionPrinter { function, instr_info, names: None }
}

impl<M: TargetInstrInfo> Display for FunctionPrinter<'_, M> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        self.write_properties(out)?;
        self.function.order.iter().try_for_each(|&block| self.write_block(out, block))
    }
}

impl<'a, M: TargetInstrInfo> FunctionPrinter<'a, M> {
    /// Prints each symbol by its name if there are `names`, as the parser requires.
    pub fn with_names(self, names: Option<&'a SymbolNames>) -> Self {
        FunctionPrinter { names, ..self }
    }

    fn write_properties(&self, out: &mut Formatter) -> fmt::Result {
        let (function, frame) = (self.function, &self.function.frame);
        writeln!(out, "  block_count {}", function.blocks.len())?;
        writeln!(out, "  vreg_count {}", function.classes.len())?;
        let flags = [
            ("calls_returns_twice", function.calls_returns_twice),
            ("delay_slots_filled", function.are_delay_slots_filled),
            ("dynamic_allocation", frame.has_dynamic_allocation),
        ];
        flags.iter().filter(|flag| flag.1).try_for_each(|(name, _)| writeln!(out, "  {name}"))?;
        if let Some(live_ins) = function.live_ins {
            writeln!(out, "  live_ins({})", display_units(live_ins, self.instr_info))?;
        }
        if !function.undefined_reads.is_empty() {
            let units = display_units(function.undefined_reads, self.instr_info);
            writeln!(out, "  undefined_reads({units})")?;
        }
        if frame.max_outgoing_args_size > 0 {
            writeln!(out, "  outgoing_args_size {}", frame.max_outgoing_args_size)?;
        }
        for (slot, object) in frame.objects.iter() {
            match object.kind {
                FrameObjectKind::Incoming(offset) => write!(out, "  {slot} = incoming({offset})")?,
                kind => write!(out, "  {slot} = {}", display_variant(kind))?,
            }
            write!(out, " size({}) align({})", object.size, object.align.bytes())?;
            if object.class != SlotClass::Other {
                write!(out, " {}", display_variant(object.class))?;
            }
            writeln!(out)?;
        }
        for (index, entries) in function.jump_tables.iter().enumerate() {
            writeln!(out, "  table{index} = ({})", display_list(entries))?;
        }
        Ok(())
    }

    fn write_block(&self, out: &mut Formatter, block: Block) -> fmt::Result {
        let data = &self.function.blocks[block];
        write!(out, "{block}")?;
        if !data.params.is_empty() {
            let params = data.params.iter().map(|&param| self.display_def(param.into()));
            write!(out, "({})", display_list(params))?;
        }
        write!(out, ": frequency({})", data.frequency)?;
        if data.address_taken {
            out.write_str(" address_taken")?;
        }
        if let Some(pad) = data.landing_pad {
            write!(out, " landing_pad({})", pad.as_u32())?;
        }
        if data.delay_slot_count > 0 {
            write!(out, " delay_slots({})", data.delay_slot_count)?;
        }
        writeln!(out)?;
        data.insts.iter().try_for_each(|inst| self.write_inst(out, inst))?;
        match data.terminator_kind {
            TerminatorKind::Table(index) => write!(out, "  -> table{index}")?,
            kind => write!(out, "  -> {}", display_variant(kind))?,
        }
        for (index, edge) in data.edges.iter().enumerate() {
            write!(out, "{} {}", if index == 0 { "" } else { "," }, edge.target)?;
            if !edge.args.is_empty() {
                let args = edge.args.iter().map(|&arg| display_register::<M::Op>(arg));
                write!(out, "({})", display_list(args))?;
            }
            if edge.probability != 1.0 {
                write!(out, " probability({})", edge.probability)?;
            }
        }
        writeln!(out)
    }

    fn write_inst(&self, out: &mut Formatter, inst: &Inst<M::Op>) -> fmt::Result {
        out.write_str("  ")?;
        write_mc_inst(out, inst, |def| self.display_def(def), self.names)?;
        let ImplicitOperands { uses, defs, clobbers } = self.function.get_implicit_operands(inst);
        for (name, units) in [("uses", uses), ("defs", defs), ("clobbers", clobbers)] {
            if !units.is_empty() {
                write!(out, " {name}({})", display_units(units, self.instr_info))?;
            }
        }
        if inst.memory.align != Align::default() {
            write!(out, " align({})", inst.memory.align.bytes())?;
        }
        let flags = [("volatile", inst.memory.volatile), ("nomerge", inst.is_unmergeable)];
        flags.iter().filter(|flag| flag.1).try_for_each(|(name, _)| write!(out, " {name}"))?;
        if inst.loc != DebugLoc::NONE {
            write!(out, " loc({})", inst.loc.0)?;
        }
        writeln!(out)
    }

    /// Formats the defined register `reg`, with its class if it is virtual.
    fn display_def(&self, reg: Reg) -> impl Display + use<M> {
        let class = reg.as_virtual().and_then(|vreg| self.function.classes.get(vreg).copied());
        fmt::from_fn(move |out| {
            display_register::<M::Op>(reg).fmt(out)?;
            class.map_or(Ok(()), |class| write!(out, ":{}", display_class::<M::Op>(class)))
        })
    }
}

/// Formats `inst` outside any function, for a diagnostic.
pub fn display_inst<O: OpcodeSyntax>(inst: &mc::Inst<O>) -> impl Display {
    fmt::from_fn(move |out| write_mc_inst(out, inst, display_register::<O>, None))
}

fn write_mc_inst<O: OpcodeSyntax, D: Display>(
    out: &mut Formatter,
    inst: &mc::Inst<O>,
    display_def: impl Fn(Reg) -> D + Copy,
    names: Option<&SymbolNames>,
) -> fmt::Result {
    let (defs, uses) = (trim_absent(&inst.defs), trim_absent(&inst.uses));
    if !defs.is_empty() {
        write!(out, "{} = ", display_list(defs.iter().map(|&def| display_def(def))))?;
    }
    inst.op.display_opcode().fmt(out)?;
    if !uses.is_empty() {
        write!(out, " {}", display_list(uses.iter().map(|&reg| display_register::<O>(reg))))?;
    }
    if inst.imm != Imm::None {
        out.write_str(if uses.is_empty() { " " } else { ", " })?;
    }
    write_immediate(out, inst.imm, names)
}

/// Returns `regs` without its trailing absent registers.
fn trim_absent(regs: &[Reg]) -> &[Reg] {
    &regs[..regs.iter().rposition(|reg| reg.is_some()).map_or(0, |last| last + 1)]
}

fn write_immediate(out: &mut Formatter, imm: Imm, names: Option<&SymbolNames>) -> fmt::Result {
    let (addend, specifier) = match imm {
        Imm::None => return Ok(()),
        Imm::Int(value) => return write!(out, "#{value}"),
        Imm::Wide([low, high]) => return write!(out, "#({low:#x}, {high:#x})"),
        Imm::Expr(expr) => return expr.fmt(out),
        Imm::Symbol { symbol, addend, specifier } => {
            match names {
                Some(names) => display_symbol_name(names.get_name(symbol)).fmt(out)?,
                None => symbol.fmt(out)?,
            }
            (addend, specifier)
        }
        Imm::Label { label, addend, specifier } => {
            write!(out, "b{}", label.as_u32())?;
            (addend, specifier)
        }
        Imm::FrameIndex { frame_index, offset } => {
            frame_index.fmt(out)?;
            (offset, RelocationSpecifier::NONE)
        }
    };
    if addend != 0 {
        write!(out, " + {addend}")?;
    }
    if specifier != RelocationSpecifier::NONE {
        write!(out, " specifier({})", specifier.0)?;
    }
    Ok(())
}

/// Formats `name` after `@`. Unless it is one word, it is quoted, with `\XX` for a byte in hex.
pub(super) fn display_symbol_name(name: &[u8]) -> impl Display {
    fmt::from_fn(move |out| {
        let quote = if !name.is_empty() && name.iter().all(is_word_byte) { "" } else { "\"" };
        write!(out, "@{quote}")?;
        for &byte in name {
            match byte {
                b' '..=b'~' if !b"\"\\".contains(&byte) => write!(out, "{}", char::from(byte))?,
                _ => write!(out, "\\{byte:02X}")?,
            }
        }
        out.write_str(quote)
    })
}

pub(in crate::mir) fn display_register<O: OpcodeSyntax>(reg: Reg) -> impl Display + use<O> {
    fmt::from_fn(move |out| match reg.as_physical() {
        Some(physical) => write!(out, "${}", O::display_register(physical)),
        None => write!(out, "{reg:?}"),
    })
}

pub(in crate::mir) fn display_class<O: OpcodeSyntax>(class: RegClass) -> &'static str {
    O::CLASS_NAMES.get(usize::from(class.0)).unwrap_or(&"invalid")
}

/// Formats `units` as the lowest-numbered registers that cover them, with a range for three or more
/// consecutive ones. Units that belong to no register follow as a mask in hex.
pub(in crate::mir) fn display_units<M: TargetInstrInfo>(
    units: RegUnitSet,
    instr_info: &M,
) -> impl Display {
    fmt::from_fn(move |out| {
        // Each run has its first and last register, and the count of those that added units.
        let mut runs = Vec::<(PhysReg, PhysReg, usize)>::new();
        let (mut remaining, mut is_run_open) = (units, false);
        for reg in (0..M::Op::REGISTER_COUNT).map(PhysReg) {
            let reg_units = instr_info.get_reg_units(reg);
            if !units.contains(reg_units) {
                is_run_open = false;
            } else if remaining.overlaps(reg_units) {
                remaining -= reg_units;
                match runs.last_mut().filter(|run| is_run_open && reg.0 - run.1.0 <= 2) {
                    Some(run) => *run = (run.0, reg, run.2 + 1),
                    None => runs.push((reg, reg, 1)),
                }
                is_run_open = true;
            }
        }
        let runs = runs.into_iter().map(|(first, last, count)| {
            let [first, last] = [first, last].map(|reg| display_register::<M::Op>(reg.into()));
            match count {
                1 => first.to_string(),
                2 => format!("{first}, {last}"),
                _ => format!("{first} to {last}"),
            }
        });
        let mask = (!remaining.is_empty()).then(|| format!("{:#x}", remaining.0));
        display_list(runs.chain(mask)).fmt(out)
    })
}

/// Formats `items`, separated by commas.
fn display_list(items: impl IntoIterator<Item: Display> + Clone) -> impl Display {
    fmt::from_fn(move |out| {
        let mut items = items.clone().into_iter().enumerate();
        items.try_for_each(|(index, item)| {
            write!(out, "{}{item}", if index == 0 { "" } else { ", " })
        })
    })
}
