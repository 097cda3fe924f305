//! Builds the EHABI unwind tables, `.ARM.exidx` and `.ARM.extab`, from the directives that describe
//! a prologue. Assembly output contains the directives instead of the tables.

use halfword_mc::{
    Error, FragmentWriter, Label, PhysReg, RegUnitSet, RelocatableValue, SectionStream,
    SectionType, StreamDestination, SymbolId, encode_leb128,
};
use object::elf;

use super::specifier::PREL31;
use crate::isa::reg::{self, RegBank};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnwindDirective {
    Start,
    /// Core or D registers are pushed.
    Save(RegUnitSet),
    /// Core registers are pushed, and `r12` holds the return address authentication code.
    SaveSigned(RegUnitSet),
    /// The stack pointer is decremented by this many bytes.
    Pad(i32),
    /// The first register is set to the second plus an offset.
    SetFramePointer(PhysReg, PhysReg, i32),
    /// The register is set to the stack pointer plus an offset; the stack pointer may then change
    /// freely.
    MovSp(PhysReg, i32),
    /// Unwind opcodes, at `start..end` in the buffer's bytes, that undo a stack decrement of `pad`
    /// bytes.
    Raw {
        pad: i32,
        start: usize,
        end: usize,
    },
    CantUnwind,
    Personality(SymbolId),
    /// One of the EHABI's predefined personality routines, 0 to 2.
    StandardPersonality(u8),
    /// The personality routine's data follows, in the stream of [`get_extab_section`].
    HandlerData,
    End,
}

const CANNOT_UNWIND: i64 = 1;
const FINISH: u8 = 0xb0;
const POP_AUTH_CODE: u8 = 0xb4;
/// The name of the authentication code in a `.save` list.
pub const AUTH_CODE_NAME: &str = "ra_auth_code";

/// The `.ARM.extab` section for the code in the stream `of`.
pub fn get_extab_section(of: SectionStream) -> StreamDestination {
    StreamDestination::AssociatedSection {
        parent: of,
        prefix: ".ARM.extab",
        ty: SectionType::PROGBITS,
        link_order: false,
        implied: true,
    }
}

/// The unwind state of the function between `.fnstart` and `.fnend`.
#[derive(Default)]
pub(super) struct EhabiWriter {
    start: Option<(Label, SectionStream)>,
    /// The unwind opcodes that undo each step, in prologue order.
    steps: Vec<Vec<u8>>,
    /// The bytes by which the stack pointer has been decremented: now, and at the last save.
    depth: i64,
    saved_depth: i64,
    /// The frame pointer, and the stack depth that it points to.
    frame_pointer: Option<(PhysReg, i64)>,
    /// The same for the register of [`UnwindDirective::MovSp`].
    movsp_register: Option<(PhysReg, i64)>,
    cannot_unwind: bool,
    personality: Option<SymbolId>,
    standard_personality: Option<u8>,
    entry: Option<Label>,
}

/// The unwind opcodes that add `bytes` to the virtual stack pointer.
fn encode_vsp_add(bytes: i64) -> Result<Vec<u8>, Error> {
    if bytes % 4 != 0 || bytes < -(1 << 16) {
        return Err(Error::new(format!(
            "unwind opcodes cannot encode a stack adjustment of {bytes} bytes"
        )));
    }
    let in_steps = |opcode: u8| {
        (0..bytes.abs())
            .step_by(0x100)
            .map(|done| opcode | (((bytes.abs() - done).min(0x100) - 4) / 4) as u8)
            .collect()
    };
    Ok(match bytes {
        ..0 => in_steps(0x40),
        0..=0x200 => in_steps(0),
        _ => [&[0xb2], &encode_leb128((bytes - 0x204) / 4, false, 0)[..]].concat(),
    })
}

/// The unwind opcodes that pop `saved`.
fn encode_pop(saved: RegUnitSet) -> Vec<u8> {
    let (arguments, others) = (saved.0 as u8 & 0xf, (saved.0 as u16) >> 4);
    let mut bytes = if arguments == 0 { vec![] } else { vec![0xb1, arguments] };
    let (run, has_lr) = (others.trailing_ones().min(8), others & 0x400 != 0);
    match others & !0x400 {
        _ if others == 0 => {}
        mask if run > 0 && mask >> run == 0 => {
            bytes.push(0xa0 | u8::from(has_lr) << 3 | (run - 1) as u8)
        }
        _ => bytes.extend((0x8000 | others).to_be_bytes()),
    }
    let doubles: Vec<u8> = RegBank::Double.iter_registers(saved).map(reg::get_number).collect();
    for run in doubles.chunk_by(|low, high| low + 1 == *high && *high != 16) {
        bytes.extend([
            if run[0] < 16 { 0xc9 } else { 0xc8 },
            (run[0] & 15) << 4 | (run.len() - 1) as u8,
        ]);
    }
    bytes
}

fn encode_signed_pop(saved: RegUnitSet) -> Vec<u8> {
    let below = RegUnitSet(saved.0 & (reg::get_units(reg::R12).0 - 1));
    [encode_pop(below), vec![POP_AUTH_CODE], encode_pop(saved - below - reg::get_units(reg::R12))]
        .concat()
}

fn print_directive(step: UnwindDirective, bytes: &[u8], out: &mut FragmentWriter) {
    let Some(printer) = out.printer() else { return };
    match step {
        UnwindDirective::Start => printer.print_str("\t.fnstart"),
        UnwindDirective::Save(saved) | UnwindDirective::SaveSigned(saved) => {
            let (directive, bank) = if saved.overlaps(reg::CORE_UNITS) {
                (".save", RegBank::Core)
            } else {
                (".vsave", RegBank::Double)
            };
            let name = |saved| match (step, saved) {
                (UnwindDirective::SaveSigned(_), reg::R12) => AUTH_CODE_NAME.into(),
                _ => reg::format_name(saved).to_string(),
            };
            let names: Vec<String> = bank.iter_registers(saved).map(name).collect();
            printer
                .start_directive(directive)
                .print_display(format_args!("{{{}}}", names.join(", ")))
        }
        UnwindDirective::Pad(bytes) => {
            printer.start_directive(".pad").print_display(format_args!("#{bytes}"))
        }
        UnwindDirective::SetFramePointer(pointer, base, offset) => {
            printer.start_directive(".setfp").print_display(format_args!(
                "{}, {}, #{offset}",
                reg::format_name(pointer),
                reg::format_name(base)
            ))
        }
        UnwindDirective::MovSp(register, offset) => printer
            .start_directive(".movsp")
            .print_display(format_args!("{}, #{offset}", reg::format_name(register))),
        UnwindDirective::Raw { pad, start, end } => {
            let printer = printer.start_directive(".unwind_raw").print_display(pad);
            bytes[start..end]
                .iter()
                .fold(printer, |printer, byte| printer.print_display(format_args!(", {byte:#x}")))
        }
        UnwindDirective::StandardPersonality(index) => {
            printer.start_directive(".personalityindex").print_display(index)
        }
        UnwindDirective::CantUnwind => printer.print_str("\t.cantunwind"),
        UnwindDirective::Personality(personality) => {
            printer.start_directive(".personality").print_symbol(personality)
        }
        UnwindDirective::HandlerData => printer.print_str("\t.handlerdata"),
        UnwindDirective::End => printer.print_str("\t.fnend"),
    }
    .end_line();
}

fn write_words(bytes: &[u8], out: &mut FragmentWriter) -> Result<(), Error> {
    bytes.chunks(4).try_for_each(|word| {
        let padded = std::array::from_fn(|index| word.get(index).copied().unwrap_or(FINISH));
        out.write_value(4, RelocatableValue::constant(u32::from_be_bytes(padded).into()))
    })
}

impl EhabiWriter {
    pub fn write(
        &mut self,
        step: UnwindDirective,
        bytes: &[u8],
        out: &mut FragmentWriter,
    ) -> Result<(), Error> {
        print_directive(step, bytes, out);
        out.without_printing(|out| self.apply_directive(step, bytes, out))
    }

    fn apply_directive(
        &mut self,
        step: UnwindDirective,
        bytes: &[u8],
        out: &mut FragmentWriter,
    ) -> Result<(), Error> {
        let (start, stream) = match (step, self.start) {
            (UnwindDirective::Start, None) => {
                *self.start.insert((out.bind_new_label(), out.stream()))
            }
            (UnwindDirective::Start, _) | (_, None) => {
                return Err(Error::new(
                    "unwind directive is not between a matching `.fnstart` and `.fnend`",
                ));
            }
            (_, Some(start)) => start,
        };
        let has_personality = self.personality.is_some() || self.standard_personality.is_some();
        let conflicts = match step {
            UnwindDirective::End => false,
            _ if self.entry.is_some() => true,
            UnwindDirective::CantUnwind => has_personality,
            UnwindDirective::Personality(_) | UnwindDirective::StandardPersonality(_) => {
                has_personality || self.cannot_unwind
            }
            UnwindDirective::HandlerData => self.cannot_unwind,
            _ => false,
        };
        if conflicts {
            return Err(Error::new(
                "unwind directive conflicts with an earlier one in this function",
            ));
        }
        match step {
            UnwindDirective::Start => {}
            UnwindDirective::Save(saved) | UnwindDirective::SaveSigned(saved) => {
                let words = (saved & reg::CORE_UNITS).count() as usize
                    + 2 * RegBank::Double.iter_registers(saved).count();
                self.add_step(
                    if step == UnwindDirective::Save(saved) {
                        encode_pop(saved)
                    } else {
                        encode_signed_pop(saved)
                    },
                    4 * words as i64,
                )?;
            }
            UnwindDirective::Raw { pad, start, end } => {
                self.add_step(bytes[start..end].to_vec(), pad.into())?
            }
            UnwindDirective::MovSp(register, offset) => {
                self.add_step(
                    [vec![0x90 | register.0], encode_vsp_add(-i64::from(offset))?].concat(),
                    0,
                )?;
                self.movsp_register = Some((register, self.depth - i64::from(offset)));
            }
            UnwindDirective::StandardPersonality(index) => self.standard_personality = Some(index),
            UnwindDirective::Pad(bytes) => self.depth += i64::from(bytes),
            UnwindDirective::SetFramePointer(pointer, base, offset) => {
                let known = [Some((reg::SP, self.depth)), self.frame_pointer, self.movsp_register];
                let found = known.into_iter().flatten().find(|(register, _)| *register == base);
                let (_, base) = found.ok_or_else(|| {
                    Error::new("the base register of `.setfp` does not point into the frame")
                })?;
                self.frame_pointer = Some((pointer, base - i64::from(offset)));
            }
            UnwindDirective::CantUnwind => self.cannot_unwind = true,
            UnwindDirective::Personality(personality) => self.personality = Some(personality),
            UnwindDirective::HandlerData => self.write_entry(stream, out)?,
            UnwindDirective::End => {
                self.write_index(start, stream, out)?;
                *self = EhabiWriter::default();
                out.switch_stream(stream);
            }
        }
        Ok(())
    }

    /// Records the `opcodes` that undo a stack decrement of `size` bytes, after any pending
    /// padding.
    fn add_step(&mut self, opcodes: Vec<u8>, size: i64) -> Result<(), Error> {
        self.steps.extend([encode_vsp_add(self.depth - self.saved_depth)?, opcodes]);
        self.depth += size;
        self.saved_depth = self.depth;
        Ok(())
    }

    /// Encodes the function's unwind entry. Selects a predefined personality routine if it has
    /// none.
    fn encode_entry(&mut self) -> Result<Vec<u8>, Error> {
        let mut instructions = match self.frame_pointer.filter(|(pointer, _)| *pointer != reg::SP) {
            Some((pointer, depth)) => {
                [vec![0x90 | pointer.0], encode_vsp_add(depth - self.saved_depth)?].concat()
            }
            None => encode_vsp_add(self.depth - self.saved_depth)?,
        };
        instructions.extend(self.steps.iter().rev().flatten());
        if self.personality.is_none() {
            self.standard_personality.get_or_insert(u8::from(instructions.len() > 3));
        }
        let mut bytes = Vec::from_iter(self.standard_personality.map(|index| 0x80 | index));
        match (self.standard_personality, u8::try_from((bytes.len() + instructions.len()) / 4)) {
            (Some(0), _) if instructions.len() <= 3 => {}
            (None | Some(1..), Ok(more_words)) => bytes.push(more_words),
            _ => {
                return Err(Error::new("too many unwind opcodes for the personality routine"));
            }
        }
        bytes.extend(instructions);
        Ok(bytes)
    }

    fn write_entry(
        &mut self,
        stream: SectionStream,
        out: &mut FragmentWriter,
    ) -> Result<(), Error> {
        let table = out.get_or_add_stream(get_extab_section(stream));
        out.switch_stream(table);
        out.align_data(4)?;
        self.entry = Some(out.bind_new_label());
        if let Some(personality) = self.personality {
            out.write_value(4, RelocatableValue::address(personality).with_specifier(PREL31))?;
        }
        write_words(&self.encode_entry()?, out)
    }

    fn write_index(
        &mut self,
        start: Label,
        stream: SectionStream,
        out: &mut FragmentWriter,
    ) -> Result<(), Error> {
        let entry_bytes = if self.cannot_unwind { Vec::new() } else { self.encode_entry()? };
        if !self.cannot_unwind && self.entry.is_none() && self.standard_personality != Some(0) {
            self.write_entry(stream, out)?;
            out.write_value(4, RelocatableValue::constant(0))?;
        }
        let index = out.get_or_add_stream(StreamDestination::AssociatedSection {
            parent: stream,
            prefix: ".ARM.exidx",
            ty: SectionType(elf::SHT_ARM_EXIDX),
            link_order: true,
            implied: true,
        });
        out.switch_stream(index);
        out.align_data(4)?;
        if let Some(index) = self.standard_personality {
            // An `R_ARM_NONE` relocation makes the linker retain the predefined personality
            // routine.
            let personality_name = format!("__aeabi_unwind_cpp_pr{index}");
            out.add_relocation(
                elf::R_ARM_NONE as u8,
                RelocatableValue::address(out.output().names.intern(personality_name.as_bytes())),
            );
        }
        out.write_value(4, RelocatableValue::address(start).with_specifier(PREL31))?;
        match self.entry {
            _ if self.cannot_unwind => {
                out.write_value(4, RelocatableValue::constant(CANNOT_UNWIND))
            }
            Some(entry) => {
                out.write_value(4, RelocatableValue::address(entry).with_specifier(PREL31))
            }
            None => write_words(&entry_bytes, out),
        }
    }
}
