//! Arm's relaxation hooks: tracks the current form of each instruction and dispatches on its kind.

use halfword_mc::{
    AsmItem, AsmSourceLoc, Error, FragmentWriter, Imm, InstProperties, JumpTable, Label, Layout,
    RelocatableValue, RelocationSpecifier, SectionStream, SizeKind, SymbolInfo, SymbolOrLabel,
};

use super::asm_backend::get_mode;
use super::branch::RelaxableBranch;
use super::constant_islands::{ConstantIslands, LoadId};
use super::ehabi::EhabiWriter;
use super::instruction::{
    self, EncodedInst, SymbolicInst, get_unit_size, is_in_range, no_encoding_error,
    select_relocatable_encoding, write_bits,
};
use super::jump_tables::RelaxableJumpTable;
use super::{Arm, AsmBuffer, Directive, LayoutConstraints, attributes, branch_future};
use crate::isa::{
    self, Cond, Features, Inst, InstAccessors, ItState, Op, SelectedEncoding, Subtarget,
    VptPredicate, Width, build, reg,
};

/// The current relaxation state of an item.
#[derive(Clone, Copy)]
enum ItemState {
    NoInstruction,
    Fixed(SelectedEncoding),
    /// The operand depends on layout, and selects among the encodings of at least `size` bytes.
    Symbolic {
        size: u8,
        it_state: ItState,
    },
    Branch(RelaxableBranch),
    /// A branch future, whose operands are computed when it is written.
    Future {
        is_compiled: bool,
    },
    Literal(LoadId),
    Table(RelaxableJumpTable),
}

pub(super) struct ArmEncoder<'a> {
    buffer: &'a AsmBuffer,
    constraints: LayoutConstraints,
    states: Vec<ItemState>,
    /// Each subtarget, with the index of the item from which it applies.
    subtargets: Vec<(usize, Subtarget)>,
    /// The subtarget at the current item.
    subtarget: Subtarget,
    is_handwritten: bool,
    /// The number of instructions remaining in the open IT block.
    it_remaining: u32,
    /// The previous instruction read the program counter, so no pool may separate it from the next.
    follows_pc_read: bool,
    /// A branch future has been seen but not its branch; no pool may come between them.
    awaits_branch: bool,
    islands: ConstantIslands,
    ehabi_writer: EhabiWriter,
}

/// Switches the writer, and any assembly text, from the subtarget `old` to `new`.
pub(super) fn select_subtarget(out: &mut FragmentWriter, old: Option<Subtarget>, new: Subtarget) {
    out.set_mode(get_mode(new.set));
    if let Some(printer) = out.printer().filter(|_| old != Some(new)) {
        attributes::print_subtarget(printer, old, new);
    }
}

impl<'a> ArmEncoder<'a> {
    pub fn new(
        buffer: &'a AsmBuffer,
        subtarget: Subtarget,
        constraints: LayoutConstraints,
    ) -> ArmEncoder<'a> {
        ArmEncoder {
            buffer,
            constraints,
            states: vec![ItemState::NoInstruction; buffer.items.len()],
            subtargets: vec![(0, subtarget)],
            subtarget,
            is_handwritten: !constraints.is_function,
            it_remaining: 0,
            follows_pc_read: false,
            awaits_branch: false,
            islands: ConstantIslands::new(subtarget),
            ehabi_writer: EhabiWriter::default(),
        }
    }

    fn subtarget_at(&self, index: usize) -> Subtarget {
        self.subtargets[self.subtargets.partition_point(|&(start, _)| start <= index) - 1].1
    }

    /// Returns the IT state of the next instruction, and advances the open IT block, if any.
    fn next_it_state(&mut self) -> ItState {
        let remaining = self.it_remaining;
        self.it_remaining = remaining.saturating_sub(1);
        match remaining {
            0 => ItState::Outside,
            1 => ItState::Last,
            _ => ItState::Inside,
        }
    }

    fn compute_initial_state(
        &mut self,
        index: usize,
        inst: &Inst,
        layout: &Layout<Arm>,
    ) -> Result<ItemState, Error> {
        let (subtarget, it_state) = (self.subtarget, self.next_it_state());
        match (inst.operation(), inst.imm) {
            (Op::It, Imm::Int(mask)) => {
                self.it_remaining = 4u32.saturating_sub(mask.trailing_zeros())
            }
            (Op::LoadLiteral, _) if subtarget.has(isa::Features::EXECUTE_ONLY) => {
                return Err(Error::new(
                    "this value needs a literal pool, which execute-only code cannot contain",
                ));
            }
            (Op::LoadLiteral, _) => {
                return self
                    .islands
                    .add_load(index, inst, subtarget, it_state)
                    .map(ItemState::Literal);
            }
            (Op::JumpTable, _) => {
                return RelaxableJumpTable::new(
                    inst,
                    self.get_jump_table_targets(inst)?.len(),
                    subtarget,
                    self.constraints,
                )
                .map(ItemState::Table);
            }
            (op, _) if op.is_branch_future() => {
                return Ok(ItemState::Future { is_compiled: !self.is_handwritten });
            }
            _ if let Some(target) = self.find_relaxable_target(index, inst, layout) => {
                return RelaxableBranch::new(inst, target, subtarget, it_state)
                    .map(ItemState::Branch);
            }
            _ => {}
        }
        if let (Imm::Symbol { symbol, .. }, Some(value)) =
            (inst.imm, RelocatableValue::from_operand(inst.imm))
            && !layout.defines_symbol(symbol)
        {
            return select_relocatable_encoding(inst, value, subtarget, it_state)
                .map(ItemState::Fixed);
        }
        let encoded =
            isa::encode(inst, subtarget, it_state).ok_or_else(|| no_encoding_error(inst))?;
        Ok(if encoded.needs_fixup {
            ItemState::Symbolic { size: encoded.size, it_state }
        } else {
            ItemState::Fixed(encoded)
        })
    }

    /// The target of a branch that may be relaxed into several instructions. This includes
    /// unsuffixed branches in inline assembly, which cannot know the distance to the labels of `asm
    /// goto`.
    fn find_relaxable_target(
        &self,
        index: usize,
        inst: &Inst,
        layout: &Layout<Arm>,
    ) -> Option<SymbolOrLabel> {
        match (inst.operation(), inst.imm) {
            (
                Op::B | Op::Cbz | Op::Cbnz | Op::Le | Op::Wls,
                Imm::Label { label, addend: 0, .. },
            ) if !self.is_handwritten => Some(label.into()),
            (Op::B, Imm::Symbol { symbol, addend: 0, specifier: RelocationSpecifier::NONE })
                if self.constraints.is_function
                    && self.is_handwritten
                    && inst.op.width == Width::Any =>
            {
                let is_same_stream = layout.get_stream(layout.find_defining_item(symbol.into())?)
                    == layout.get_stream(index);
                (is_same_stream && layout.get_target_info(symbol.into()) == SymbolInfo::default())
                    .then_some(symbol.into())
            }
            _ => None,
        }
    }

    fn get_jump_table_targets(&self, inst: &Inst) -> Result<&'a [Label], Error> {
        let Imm::Int(number) = inst.imm else { return Err(no_encoding_error(inst)) };
        let targets = self.buffer.jump_tables.get(JumpTable::from_u32(number as u32));
        targets.map(Vec::as_slice).ok_or_else(|| no_encoding_error(inst))
    }

    /// Records whether a constant pool may follow the compiler-generated `inst` at `index`.
    fn update_pool_sites(&mut self, index: usize, inst: &Inst) {
        // No branch may be within a VPT block, or where `longjmp` expects a `bti`.
        if inst.op.vpt_predicate != VptPredicate::Outside || inst.operation() == Op::Bti {
            self.islands.remove_last_site();
        }
        // Nor may a pool separate a jump from its speculation barrier.
        let hardening = Features::HARDEN_SLS_RETBR | Features::HARDEN_SLS_BLR;
        let is_hardened = self.subtarget.features.intersects(hardening);
        if is_hardened && matches!(inst.operation(), Op::Dsb | Op::Isb | Op::Sb) {
            self.islands.remove_last_site();
        }
        // After `mov lr, pc` a branch is a call, so it is not a barrier.
        let is_call = std::mem::replace(&mut self.follows_pc_read, inst.uses[0] == reg::PC.into());
        self.awaits_branch = inst.operation().is_branch_future()
            || self.awaits_branch
                && !isa::get_properties(inst)
                    .intersects(InstProperties::BRANCH | InstProperties::CALL);
        if self.it_remaining == 0
            && !self.follows_pc_read
            && !self.awaits_branch
            && !self.islands.is_empty()
        {
            let is_conditional = inst.op.cond != Cond::Al || inst.operation().tests_register();
            let is_barrier_branch = isa::get_properties(inst).contains(InstProperties::BRANCH)
                && (!is_hardened || inst.operation() == Op::B);
            self.islands.add_site(index, is_barrier_branch && !is_conditional && !is_call);
        }
    }

    fn measure_directive(
        &mut self,
        index: usize,
        directive: Directive,
        layout: &Layout<Arm>,
    ) -> u32 {
        match directive {
            Directive::Subtarget(subtarget) => {
                self.subtarget = subtarget;
                self.subtargets.push((index, subtarget));
            }
            Directive::Unreachable if layout.get_stream(index) == SectionStream::MAIN => {
                self.islands.add_site(index, true)
            }
            Directive::Raw { size, .. } => {
                self.next_it_state();
                return size.into();
            }
            Directive::Unreachable | Directive::Unwind(_) | Directive::BranchPoint(_) => {}
        }
        0
    }

    fn select_symbolic_encoding(
        &self,
        index: usize,
        inst: &Inst,
        layout: &Layout<Arm>,
        margin: u32,
    ) -> Result<(EncodedInst, RelocatableValue), Error> {
        let ItemState::Symbolic { size, it_state } = self.states[index] else {
            return Err(no_encoding_error(inst));
        };
        let symbolic =
            SymbolicInst { index, inst, subtarget: self.subtarget_at(index), it_state, layout };
        symbolic.select_encoding(size, margin, |item| self.subtarget_at(item).set)
    }

    fn write_future(
        &self,
        (index, inst): (usize, &Inst),
        is_compiled: bool,
        layout: &Layout<Arm>,
        out: &mut FragmentWriter,
    ) -> Result<(), Error> {
        let (subtarget, it_state) = (self.subtarget, ItState::Outside);
        // A branch future is only a hint, so an unencodable one is replaced by `nop`.
        let nop =
            EncodedInst::new(build::nullary(Op::Nop).with_width(Width::Wide), subtarget, it_state)?;
        let inst = match branch_future::resolve_future(&self.buffer.items, index, *inst, layout) {
            Err(_) if is_compiled && inst.operation() == Op::Bfcsel => return nop.write(out),
            resolved => resolved?,
        };
        let encoded_inst = EncodedInst::new(inst, subtarget, it_state)?;
        if is_compiled {
            branch_future::verify_branch_point(&self.buffer.items, index, &inst, layout)?;
        }
        match inst.imm {
            Imm::None | Imm::Int(_) => encoded_inst.write(out),
            Imm::Label { label, .. }
                if is_compiled
                    && !is_in_range(
                        &encoded_inst.encoded,
                        layout.get_offset(index),
                        get_offset(label, layout),
                        0,
                    ) =>
            {
                nop.write(out)
            }
            _ => {
                let symbolic = SymbolicInst { index, inst: &inst, subtarget, it_state, layout };
                let (encoded_inst, value) =
                    symbolic.select_encoding(4, 0, |item| self.subtarget_at(item).set)?;
                instruction::write_instruction(
                    &encoded_inst.inst,
                    &encoded_inst.encoded,
                    Some(value),
                    out,
                )
            }
        }
    }

    fn write_directive(
        &mut self,
        directive: Directive,
        out: &mut FragmentWriter,
    ) -> Result<(), Error> {
        match directive {
            Directive::Subtarget(new) => {
                select_subtarget(out, Some(std::mem::replace(&mut self.subtarget, new)), new);
                Ok(())
            }
            Directive::Raw { bits, size } => {
                if let Some(printer) = out.printer() {
                    let name = if self.subtarget.is_a32() {
                        ".inst"
                    } else if size == 2 {
                        ".inst.n"
                    } else {
                        ".inst.w"
                    };
                    printer
                        .start_directive(name)
                        .print_display(format_args!("{bits:#x}"))
                        .end_line();
                }
                write_bits(bits, size, self.subtarget.set, out)
            }
            Directive::Unwind(step) => self.ehabi_writer.write(step, &self.buffer.bytes, out),
            Directive::Unreachable | Directive::BranchPoint(_) => Ok(()),
        }
    }
}

fn get_offset(target: impl Into<SymbolOrLabel>, layout: &Layout<Arm>) -> u32 {
    // The writer reports a label that is not defined.
    layout.find_defining_item(target.into()).map_or(0, |item| layout.get_offset(item))
}

impl halfword_mc::Encoder<Arm> for ArmEncoder<'_> {
    fn measure_item(&mut self, index: usize, layout: &Layout<Arm>) -> Result<SizeKind, Error> {
        let inst = match &self.buffer.items[index] {
            AsmItem::Inst(inst) => inst,
            AsmItem::Directive(directive) => {
                return Ok(SizeKind::Fixed(self.measure_directive(index, *directive, layout)));
            }
            AsmItem::SourceLoc(origin) if self.constraints.is_function => {
                self.is_handwritten = *origin != AsmSourceLoc::NONE;
                if !self.is_handwritten {
                    self.islands.add_site(index, false);
                }
                return Ok(SizeKind::Fixed(0));
            }
            _ => return Ok(SizeKind::Fixed(0)),
        };
        self.states[index] = self.compute_initial_state(index, inst, layout)?;
        if !self.is_handwritten {
            self.update_pool_sites(index, inst);
        }
        Ok(match self.states[index] {
            ItemState::Fixed(encoded) => SizeKind::Fixed(encoded.size.into()),
            ItemState::Future { .. } => SizeKind::Fixed(4),
            _ => SizeKind::Variable,
        })
    }

    fn start_iteration(&mut self, layout: &Layout<Arm>) -> bool {
        self.subtarget = self.subtargets[0].1;
        if self.islands.is_empty() {
            return false;
        }
        let longest_load = if self.subtarget.is_thumb1() { 2 } else { 4 };
        self.islands.start_iteration(layout.iter_max_sizes(|index| match &self.states[index] {
            ItemState::Symbolic { size, .. } => (*size).into(),
            ItemState::Branch(branch) => branch.size(),
            ItemState::Literal(_) => longest_load,
            ItemState::Table(table) => table.size(0).max(table.size(2)),
            ItemState::NoInstruction | ItemState::Fixed(_) | ItemState::Future { .. } => {
                layout.get_size(index)
            }
        }));
        true
    }

    #[inline]
    fn get_item_size(&mut self, index: usize, offset: u32) -> u32 {
        match &self.states[index] {
            ItemState::NoInstruction => 0,
            ItemState::Future { .. } => 4,
            ItemState::Fixed(SelectedEncoding { size, .. }) | ItemState::Symbolic { size, .. } => {
                (*size).into()
            }
            ItemState::Branch(branch) => branch.size(),
            ItemState::Literal(load) => self.islands.assign_pool_entry(*load, offset),
            ItemState::Table(table) => table.size(offset),
        }
    }

    #[inline]
    fn place_island_after(&mut self, index: usize, offset: u32) -> u32 {
        self.islands.insert_island_after(index, offset)
    }

    fn relax_instruction(
        &mut self,
        index: usize,
        layout: &Layout<Arm>,
        margin: u32,
    ) -> Result<bool, Error> {
        let (offset, mut state) = (layout.get_offset(index), self.states[index]);
        // Most items converge early, and these two kinds can be checked without loading the
        // instruction.
        match state {
            ItemState::Literal(load) => return Ok(self.islands.relax_load(load, offset, margin)),
            ItemState::Branch(branch)
                if branch.is_in_range(offset, get_offset(branch.target, layout), margin) =>
            {
                return Ok(false);
            }
            _ => {}
        }
        let AsmItem::Inst(inst) = &self.buffer.items[index] else { return Ok(false) };
        let subtarget = self.subtarget_at(index);
        let relaxed = match &mut state {
            ItemState::NoInstruction
            | ItemState::Fixed(_)
            | ItemState::Future { .. }
            | ItemState::Literal(_) => false,
            ItemState::Symbolic { size, .. } => {
                // An operand that is unencodable now may fit in a later iteration; otherwise
                // writing reports it.
                let chosen = self
                    .select_symbolic_encoding(index, inst, layout, margin)
                    .map_or(*size, |(encoded_inst, _)| encoded_inst.encoded.size);
                std::mem::replace(size, chosen) != chosen
            }
            ItemState::Branch(branch) => {
                let span = (offset, get_offset(branch.target, layout));
                branch.relax(inst, subtarget, self.constraints.is_lr_saved, span, margin)
            }
            ItemState::Table(table) => {
                let targets = self
                    .get_jump_table_targets(inst)?
                    .iter()
                    .map(|&label| get_offset(label, layout));
                !table.is_in_range(offset, targets, margin) && table.relax(inst, subtarget)?
            }
        };
        self.states[index] = state;
        Ok(relaxed)
    }

    fn write_item(
        &mut self,
        index: usize,
        layout: &Layout<Arm>,
        out: &mut FragmentWriter,
    ) -> Result<(), Error> {
        let inst = match &self.buffer.items[index] {
            AsmItem::Inst(inst) => inst,
            AsmItem::Directive(directive) => return self.write_directive(*directive, out),
            _ => return Ok(()),
        };
        match &self.states[index] {
            ItemState::NoInstruction => Ok(()),
            ItemState::Fixed(encoded) => instruction::write_instruction(
                inst,
                encoded,
                RelocatableValue::from_operand(inst.imm),
                out,
            ),
            ItemState::Symbolic { .. } => {
                let (encoded_inst, value) =
                    self.select_symbolic_encoding(index, inst, layout, 0)?;
                instruction::write_instruction(
                    &encoded_inst.inst,
                    &encoded_inst.encoded,
                    Some(value),
                    out,
                )
            }
            ItemState::Branch(branch) => {
                let is_defined = layout.find_defining_item(branch.target).is_some();
                if is_defined
                    && !branch.is_in_range(
                        layout.get_offset(index),
                        get_offset(branch.target, layout),
                        0,
                    )
                {
                    return Err(Error::branch_out_of_range());
                }
                branch.write(inst, self.subtarget, out)
            }
            &ItemState::Future { is_compiled } => {
                self.write_future((index, inst), is_compiled, layout, out)
            }
            ItemState::Literal(load) => self.islands.write_load(*load, inst, out),
            ItemState::Table(table) => {
                let targets = self.get_jump_table_targets(inst)?;
                if !table.is_in_range(
                    layout.get_offset(index),
                    targets.iter().map(|&label| get_offset(label, layout)),
                    0,
                ) {
                    return Err(Error::branch_out_of_range());
                }
                table.write(inst, targets, self.subtarget, out)
            }
        }
    }

    fn write_island(
        &mut self,
        index: usize,
        layout: &Layout<Arm>,
        out: &mut FragmentWriter,
    ) -> Result<(), Error> {
        self.islands.write_island(index, layout, out)
    }

    fn write_padding(&mut self, size: u32, out: &mut FragmentWriter) -> Result<(), Error> {
        let unit = get_unit_size(self.subtarget.set) as u32;
        out.write_fill((size % unit).into(), 1, 0)?;
        if size < unit {
            return Ok(());
        }
        let SelectedEncoding { bits, size: nop_size, .. } =
            EncodedInst::new(build::nullary(Op::Nop), self.subtarget, ItState::Outside)?.encoded;
        (0..size / unit).try_for_each(|_| write_bits(bits, nop_size, self.subtarget.set, out))
    }
}
