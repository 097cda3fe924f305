//! DWARF call-frame information (CFI): the instructions, and their encoding as CIEs and FDEs in
//! `.debug_frame` and `.eh_frame`.
//!
//! Entries are built while the code is written, when offsets are final. Assembly output has
//! `.cfi_*` directives instead.

use crate::{
    AsmPrinter, Error, FragmentWriter, Label, RelocatableValue, Section, SectionFlags,
    SectionStream, SectionType, StreamDestination, SymbolId, encode_leb128,
};

/// The target-specific fields of a common information entry (CIE).
#[derive(Clone, Copy, Debug)]
pub struct CieParameters {
    pub code_alignment: u8,
    pub data_alignment: i8,
    pub return_address: u16,
    pub stack_pointer: u16,
}

/// A pointer in `.eh_frame`, with its `DW_EH_PE` encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EncodedPointer {
    pub encoding: u8,
    pub symbol: SymbolId,
}

impl EncodedPointer {
    const PC_RELATIVE: u8 = 0x10;
    const INDIRECT: u8 = 0x80;
    const SIGNED_WORD: u8 = 0x0b;

    /// Whether `encoding` denotes a 4-byte value, absolute or PC-relative, optionally indirect.
    pub fn is_supported(encoding: u8) -> bool {
        matches!(encoding & !(Self::PC_RELATIVE | Self::INDIRECT), 0x00 | 0x03 | Self::SIGNED_WORD)
    }
}

/// One `.cfi_` directive. Registers have their DWARF numbers; offsets are in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CfiInstruction {
    /// Selects the CFI sections for the whole buffer. The default is `.eh_frame` only.
    Sections {
        eh_frame: bool,
        debug_frame: bool,
    },
    /// A `simple` frame omits the initial rule for the canonical frame address (CFA).
    StartProc {
        simple: bool,
    },
    EndProc,
    Personality(EncodedPointer),
    Lsda(EncodedPointer),
    SignalFrame,
    ReturnColumn(u16),
    DefCfa {
        register: u16,
        offset: i32,
    },
    DefCfaRegister(u16),
    DefCfaOffset(i32),
    AdjustCfaOffset(i32),
    /// The register is saved at an offset from the CFA.
    Offset {
        register: u16,
        offset: i32,
    },
    /// The register is saved at an offset from the CFA register.
    RelOffset {
        register: u16,
        offset: i32,
    },
    Register {
        register: u16,
        saved_in: u16,
    },
    Restore(u16),
    Undefined(u16),
    SameValue(u16),
    RememberState,
    RestoreState,
    /// Raw instructions: a range of [`AsmBuffer::bytes`](crate::AsmBuffer::bytes).
    Escape {
        start: usize,
        end: usize,
    },
}

impl CfiInstruction {
    /// Whether this belongs between `.cfi_startproc` and `.cfi_endproc`.
    pub(crate) fn is_frame_body(self) -> bool {
        !matches!(
            self,
            CfiInstruction::Sections { .. }
                | CfiInstruction::StartProc { .. }
                | CfiInstruction::EndProc
        )
    }
}

/// `DW_CFA` opcodes.
mod opcode {
    pub const ADVANCE_1: u8 = 0x02;
    pub const ADVANCE_2: u8 = 0x03;
    pub const ADVANCE_4: u8 = 0x04;
    pub const RESTORE_EXTENDED: u8 = 0x06;
    pub const UNDEFINED: u8 = 0x07;
    pub const SAME_VALUE: u8 = 0x08;
    pub const REGISTER: u8 = 0x09;
    pub const REMEMBER_STATE: u8 = 0x0a;
    pub const RESTORE_STATE: u8 = 0x0b;
    pub const DEF_CFA: u8 = 0x0c;
    pub const DEF_CFA_REGISTER: u8 = 0x0d;
    pub const DEF_CFA_OFFSET: u8 = 0x0e;
    pub const OFFSET_EXTENDED_SIGNED: u8 = 0x11;
    pub const DEF_CFA_SIGNED: u8 = 0x12;
    pub const DEF_CFA_OFFSET_SIGNED: u8 = 0x13;
    /// These three opcodes have an operand in their low six bits.
    pub const ADVANCE: u8 = 0x40;
    pub const OFFSET: u8 = 0x80;
    pub const RESTORE: u8 = 0xc0;
}

/// The properties that must be equal for frames to share a CIE.
#[derive(Clone, Copy, PartialEq, Eq)]
struct CieKey {
    simple: bool,
    signal_frame: bool,
    return_address: u16,
    personality: Option<EncodedPointer>,
    lsda_encoding: Option<u8>,
}

/// The contents of one frame description entry (FDE).
struct FrameDescription {
    cie: CieKey,
    lsda: Option<EncodedPointer>,
    stream: SectionStream,
    start: Label,
    start_offset: u32,
    /// The code offset that the instructions have advanced to; for a finished frame, its end.
    offset: u32,
    instructions: Vec<u8>,
    cfa_offset: i64,
    cfa_offset_stack: Vec<i64>,
}

#[derive(Default)]
pub(crate) struct CfiWriter {
    omit_eh_frame: bool,
    debug_frame: bool,
    open_frame: Option<FrameDescription>,
    finished_frames: Vec<FrameDescription>,
}

impl CfiWriter {
    pub fn emit_instruction(
        &mut self,
        instruction: CfiInstruction,
        bytes: &[u8],
        out: &mut FragmentWriter,
    ) -> Result<(), Error> {
        if let Some(printer) = out.printer() {
            print_cfi_directive(instruction, bytes, printer);
        }
        let cie_parameters = out.output().backend.get_cie_parameters();
        match (instruction, &mut self.open_frame) {
            (CfiInstruction::Sections { eh_frame, debug_frame }, _) => {
                (self.omit_eh_frame, self.debug_frame) = (!eh_frame, debug_frame);
            }
            (CfiInstruction::StartProc { simple }, None) => {
                self.open_frame = Some(FrameDescription::new(simple, cie_parameters, out))
            }
            (CfiInstruction::StartProc { .. }, Some(_)) => return Err(missing_endproc_error()),
            (_, None) => return Err(Error::new("`.cfi_startproc` must precede this directive")),
            (_, Some(frame)) if frame.stream != out.stream() => {
                return Err(Error::new("the frame started in another section"));
            }
            (CfiInstruction::EndProc, Some(frame)) => {
                frame.offset = out.offset();
                self.finished_frames.extend(self.open_frame.take());
            }
            (CfiInstruction::Personality(pointer), Some(frame)) => {
                frame.cie.personality = Some(pointer)
            }
            (CfiInstruction::Lsda(pointer), Some(frame)) => {
                frame.lsda = Some(pointer);
                frame.cie.lsda_encoding = Some(pointer.encoding);
            }
            (CfiInstruction::SignalFrame, Some(frame)) => frame.cie.signal_frame = true,
            (CfiInstruction::ReturnColumn(register), Some(frame)) => {
                frame.cie.return_address = register
            }
            (_, Some(frame)) => {
                frame.advance_location(cie_parameters, out)?;
                frame.encode_rule(instruction, bytes, cie_parameters)?;
            }
        }
        Ok(())
    }

    pub fn finish(self, out: &mut FragmentWriter) -> Result<(), Error> {
        if self.open_frame.is_some() {
            return Err(missing_endproc_error());
        }
        for (is_eh, is_enabled) in [(true, !self.omit_eh_frame), (false, self.debug_frame)] {
            if is_enabled && !self.finished_frames.is_empty() {
                out.without_printing(|out| write_frame_section(&self.finished_frames, is_eh, out))?;
            }
        }
        Ok(())
    }
}

fn missing_endproc_error() -> Error {
    Error::new("`.cfi_endproc` is missing")
}

impl FrameDescription {
    fn new(
        simple: bool,
        cie_parameters: CieParameters,
        out: &mut FragmentWriter,
    ) -> FrameDescription {
        FrameDescription {
            cie: CieKey {
                simple,
                signal_frame: false,
                return_address: cie_parameters.return_address,
                personality: None,
                lsda_encoding: None,
            },
            lsda: None,
            stream: out.stream(),
            start: out.without_printing(FragmentWriter::bind_new_label),
            start_offset: out.offset(),
            offset: out.offset(),
            instructions: Vec::new(),
            cfa_offset: 0,
            cfa_offset_stack: Vec::new(),
        }
    }

    fn advance_location(
        &mut self,
        cie_parameters: CieParameters,
        out: &FragmentWriter,
    ) -> Result<(), Error> {
        let distance = out.offset() - std::mem::replace(&mut self.offset, out.offset());
        let delta =
            divide_by_alignment_factor(distance.into(), cie_parameters.code_alignment.into())?;
        let (opcode, size) = match delta {
            0 => return Ok(()),
            1..0x40 => (opcode::ADVANCE | delta as u8, 0),
            0x40..0x100 => (opcode::ADVANCE_1, 1),
            0x100..0x1_0000 => (opcode::ADVANCE_2, 2),
            _ => (opcode::ADVANCE_4, 4),
        };
        let operand = &mut [0; 4][..size];
        out.output().endian.write(operand, delta as u64);
        self.instructions.push(opcode);
        self.instructions.extend_from_slice(operand);
        Ok(())
    }

    fn encode_instruction(&mut self, opcode: u8, unsigned: &[i64], signed: Option<i64>) {
        self.instructions.push(opcode);
        self.instructions.extend(unsigned.iter().flat_map(|&value| encode_leb128(value, false, 0)));
        self.instructions
            .extend(signed.into_iter().flat_map(|value| encode_leb128(value, true, 0)));
    }

    fn encode_rule(
        &mut self,
        instruction: CfiInstruction,
        bytes: &[u8],
        cie_parameters: CieParameters,
    ) -> Result<(), Error> {
        use CfiInstruction::*;
        let factor_offset =
            |offset: i64| divide_by_alignment_factor(offset, cie_parameters.data_alignment.into());
        match instruction {
            DefCfa { register, offset } => {
                self.cfa_offset = offset.into();
                match self.cfa_offset {
                    offset @ 0.. => {
                        self.encode_instruction(opcode::DEF_CFA, &[register.into(), offset], None)
                    }
                    offset => self.encode_instruction(
                        opcode::DEF_CFA_SIGNED,
                        &[register.into()],
                        Some(factor_offset(offset)?),
                    ),
                }
            }
            DefCfaOffset(offset) | AdjustCfaOffset(offset) => {
                let base = if matches!(instruction, DefCfaOffset(_)) { 0 } else { self.cfa_offset };
                self.cfa_offset = base + i64::from(offset);
                match self.cfa_offset {
                    offset @ 0.. => {
                        self.encode_instruction(opcode::DEF_CFA_OFFSET, &[offset], None)
                    }
                    offset => self.encode_instruction(
                        opcode::DEF_CFA_OFFSET_SIGNED,
                        &[],
                        Some(factor_offset(offset)?),
                    ),
                }
            }
            Offset { register, offset } | RelOffset { register, offset } => {
                let base = if matches!(instruction, Offset { .. }) { 0 } else { self.cfa_offset };
                match (register, factor_offset(i64::from(offset) - base)?) {
                    (0..0x40, factored_offset @ 0..) => self.encode_instruction(
                        opcode::OFFSET | register as u8,
                        &[factored_offset],
                        None,
                    ),
                    (_, factored_offset) => self.encode_instruction(
                        opcode::OFFSET_EXTENDED_SIGNED,
                        &[register.into()],
                        Some(factored_offset),
                    ),
                }
            }
            DefCfaRegister(register) => {
                self.encode_instruction(opcode::DEF_CFA_REGISTER, &[register.into()], None)
            }
            Register { register, saved_in } => {
                self.encode_instruction(
                    opcode::REGISTER,
                    &[register.into(), saved_in.into()],
                    None,
                );
            }
            Restore(register @ 0..0x40) => {
                self.encode_instruction(opcode::RESTORE | register as u8, &[], None)
            }
            Restore(register) => {
                self.encode_instruction(opcode::RESTORE_EXTENDED, &[register.into()], None)
            }
            Undefined(register) => {
                self.encode_instruction(opcode::UNDEFINED, &[register.into()], None)
            }
            SameValue(register) => {
                self.encode_instruction(opcode::SAME_VALUE, &[register.into()], None)
            }
            RememberState => {
                self.cfa_offset_stack.push(self.cfa_offset);
                self.encode_instruction(opcode::REMEMBER_STATE, &[], None);
            }
            RestoreState => {
                let remembered = self.cfa_offset_stack.pop();
                self.cfa_offset = remembered.ok_or_else(|| {
                    Error::new("`.cfi_restore_state` without a matching `.cfi_remember_state`")
                })?;
                self.encode_instruction(opcode::RESTORE_STATE, &[], None);
            }
            Escape { start, end } => self.instructions.extend_from_slice(&bytes[start..end]),
            Sections { .. } | StartProc { .. } | EndProc => {}
            Personality(_) | Lsda(_) | SignalFrame | ReturnColumn(_) => {}
        }
        Ok(())
    }
}

fn divide_by_alignment_factor(value: i64, factor: i64) -> Result<i64, Error> {
    if value % factor != 0 {
        return Err(Error::new(format!("{value} is not a multiple of {}", factor.abs())));
    }
    Ok(value / factor)
}

fn write_frame_section(
    frames: &[FrameDescription],
    is_eh: bool,
    out: &mut FragmentWriter,
) -> Result<(), Error> {
    let (name, flags) = if is_eh {
        (".eh_frame", SectionFlags::ALLOC)
    } else {
        (".debug_frame", SectionFlags::empty())
    };
    let section = Section::new(name, SectionType::PROGBITS, flags);
    let stream = out.get_or_add_stream(StreamDestination::Section(section));
    out.switch_stream(stream);
    out.align_data(4)?;
    let mut last_cie = None;
    for frame in frames {
        let cie_label = match last_cie {
            Some((cie, label)) if cie == frame.cie => label,
            _ => write_entry(out, |out| write_cie(frame.cie, is_eh, out))?,
        };
        last_cie = Some((frame.cie, cie_label));
        write_entry(out, |out| {
            if is_eh {
                let field_label = out.bind_new_label();
                out.write_value(4, RelocatableValue::difference(field_label, cie_label))?;
                write_pc_relative(RelocatableValue::address(frame.start), out)?;
            } else {
                out.write_value(4, RelocatableValue::address(cie_label))?;
                out.write_value(4, RelocatableValue::address(frame.start))?;
            }
            out.write_value(
                4,
                RelocatableValue::constant((frame.offset - frame.start_offset).into()),
            )?;
            if is_eh {
                out.write_bytes(&[frame.lsda.map_or(0, |_| 4)])?;
                frame.lsda.map_or(Ok(()), |pointer| write_pointer(pointer, out))?;
            }
            out.write_bytes(&frame.instructions)
        })?;
    }
    Ok(())
}

/// Writes a CIE or FDE with its length field and padding, and returns the label of its start.
fn write_entry(
    out: &mut FragmentWriter,
    write_body: impl FnOnce(&mut FragmentWriter) -> Result<(), Error>,
) -> Result<Label, Error> {
    let (start, end) = (out.bind_new_label(), out.new_label());
    out.write_value(4, RelocatableValue::difference(end, start).offset_by(-4))?;
    write_body(out)?;
    out.align_data(4)?;
    out.bind_label(end);
    Ok(start)
}

fn write_cie(cie: CieKey, is_eh: bool, out: &mut FragmentWriter) -> Result<(), Error> {
    const VERSION: u8 = 1;
    let cie_parameters = out.output().backend.get_cie_parameters();
    let return_address = u8::try_from(cie.return_address)
        .map_err(|_| Error::new("the return column is above 255"))?;
    out.write_value(4, RelocatableValue::constant(if is_eh { 0 } else { -1 }))?;
    let mut header = vec![VERSION];
    if is_eh {
        header.push(b'z');
        header.extend(cie.personality.map(|_| b'P'));
        header.extend(cie.lsda_encoding.map(|_| b'L'));
        header.push(b'R');
    }
    header.extend(cie.signal_frame.then_some(b'S'));
    header.extend([0, cie_parameters.code_alignment]);
    header.extend(encode_leb128(cie_parameters.data_alignment.into(), true, 0));
    header.push(return_address);
    out.write_bytes(&header)?;
    if is_eh {
        let augmentation_size =
            cie.personality.map_or(0, |_| 5) + cie.lsda_encoding.map_or(1, |_| 2);
        out.write_bytes(&[augmentation_size])?;
        if let Some(pointer) = cie.personality {
            out.write_bytes(&[pointer.encoding])?;
            write_pointer(pointer, out)?;
        }
        out.write_bytes(cie.lsda_encoding.as_slice())?;
        out.write_bytes(&[EncodedPointer::PC_RELATIVE | EncodedPointer::SIGNED_WORD])?;
    }
    if cie.simple {
        return Ok(());
    }
    out.write_bytes(&[opcode::DEF_CFA])?;
    out.write_bytes(&encode_leb128(cie_parameters.stack_pointer.into(), false, 0))?;
    out.write_bytes(&[0])
}

fn write_pointer(pointer: EncodedPointer, out: &mut FragmentWriter) -> Result<(), Error> {
    match pointer.encoding & EncodedPointer::PC_RELATIVE {
        0 => out.write_value(4, RelocatableValue::address(pointer.symbol)),
        _ => write_pc_relative(RelocatableValue::address(pointer.symbol), out),
    }
}

fn write_pc_relative(value: RelocatableValue, out: &mut FragmentWriter) -> Result<(), Error> {
    let field_label = out.bind_new_label();
    out.write_value(4, value.relative_to(field_label))
}

fn print_cfi_directive(instruction: CfiInstruction, bytes: &[u8], out: &mut AsmPrinter) {
    use CfiInstruction::*;
    let mut print_directive = |name: &str, operands: &[i32]| {
        out.print_str("\t.cfi_").print_str(name);
        for (index, operand) in operands.iter().enumerate() {
            out.print_str(if index == 0 { "\t" } else { ", " }).print_display(operand);
        }
    };
    match instruction {
        Sections { eh_frame: true, debug_frame: true } => {
            print_directive("sections\t.eh_frame, .debug_frame", &[])
        }
        Sections { eh_frame: true, .. } => print_directive("sections\t.eh_frame", &[]),
        Sections { debug_frame: true, .. } => print_directive("sections\t.debug_frame", &[]),
        Sections { .. } => print_directive("sections", &[]),
        StartProc { simple } => {
            print_directive(if simple { "startproc\tsimple" } else { "startproc" }, &[])
        }
        EndProc => print_directive("endproc", &[]),
        Personality(pointer) => print_directive("personality", &[pointer.encoding.into()]),
        Lsda(pointer) => print_directive("lsda", &[pointer.encoding.into()]),
        SignalFrame => print_directive("signal_frame", &[]),
        ReturnColumn(register) => print_directive("return_column", &[register.into()]),
        DefCfa { register, offset } => print_directive("def_cfa", &[register.into(), offset]),
        DefCfaRegister(register) => print_directive("def_cfa_register", &[register.into()]),
        DefCfaOffset(offset) => print_directive("def_cfa_offset", &[offset]),
        AdjustCfaOffset(offset) => print_directive("adjust_cfa_offset", &[offset]),
        Offset { register, offset } => print_directive("offset", &[register.into(), offset]),
        RelOffset { register, offset } => print_directive("rel_offset", &[register.into(), offset]),
        Register { register, saved_in } => {
            print_directive("register", &[register.into(), saved_in.into()])
        }
        Restore(register) => print_directive("restore", &[register.into()]),
        Undefined(register) => print_directive("undefined", &[register.into()]),
        SameValue(register) => print_directive("same_value", &[register.into()]),
        RememberState => print_directive("remember_state", &[]),
        RestoreState => print_directive("restore_state", &[]),
        Escape { start, end } => {
            print_directive(
                "escape",
                &bytes[start..end].iter().map(|&byte| byte.into()).collect::<Vec<_>>(),
            );
        }
    }
    if let Personality(pointer) | Lsda(pointer) = instruction {
        out.print_str(", ").print_symbol(pointer.symbol);
    }
    out.end_line();
}
