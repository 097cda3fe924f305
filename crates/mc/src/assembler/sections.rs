//! The section directives, and the parser's tracking of positions within each section.
//!
//! During parsing, a position is an offset within a segment: a sequence of items whose sizes are
//! known. The distance between two labels in one segment is therefore known before layout.

use cranelift_entity::SecondaryMap;
use object::elf;
use rustc_hash::FxHashMap;

use super::{Cursor, Parser};
use crate::AsmBackend;
use crate::fragment::Position;
use crate::{
    Alignment, AsmItem, Error, InstructionSet, Section, SectionFlags, SectionGroup, SectionStream,
    SectionType, StreamDestination, SymbolId,
};

/// The name, group, linked symbol and unique ID that identify a section in assembly text.
pub(super) type SectionKey = (Vec<u8>, Option<SectionGroup>, Option<SymbolId>, Option<u32>);

fn get_section_key(section: &Section) -> SectionKey {
    (section.name.clone(), section.group, section.linked_to, section.unique)
}

/// The current and the previous section in an entry of the section stack, each with its subsection
/// number, independent of any buffer. `None` is the main stream of the buffer that pops the entry.
pub(super) type SavedSectionPair = [(Option<Section>, u32); 2];

#[derive(Clone, Copy)]
struct SectionPair {
    current: SectionStream,
    previous: SectionStream,
}

impl Default for SectionPair {
    fn default() -> SectionPair {
        SectionPair { current: SectionStream::MAIN, previous: SectionStream::MAIN }
    }
}

#[derive(Default)]
pub(super) struct SectionState {
    selected: SectionPair,
    stack: Vec<SectionPair>,
    streams: FxHashMap<SectionKey, SectionStream>,
    positions: SecondaryMap<SectionStream, Option<Position>>,
    segment_count: u32,
    /// The logarithm of the known alignment at the start of each stream's current segment. `None`
    /// means that the segment starts the stream.
    segment_alignments: SecondaryMap<SectionStream, Option<u8>>,
}

impl SectionState {
    fn position_mut(&mut self) -> &mut Position {
        self.positions[self.selected.current].get_or_insert_with(|| {
            self.segment_count += 1;
            Position { area: self.segment_count, offset: 0 }
        })
    }

    pub fn position(&mut self) -> Position {
        *self.position_mut()
    }

    pub fn advance(&mut self, size: u32) {
        let position = self.position_mut();
        position.offset = position.offset.saturating_add(size);
    }

    pub fn end_segment(&mut self) {
        self.start_aligned_segment(0);
    }

    pub fn start_aligned_segment(&mut self, log2: u8) {
        self.positions[self.selected.current] = None;
        self.segment_alignments[self.selected.current] = Some(log2);
    }

    /// The size that `alignment` has at the current position, if that is known before layout.
    pub fn compute_padding(&mut self, alignment: Alignment) -> Option<u32> {
        let is_known = self.segment_alignments[self.selected.current]
            .is_none_or(|log2| log2 >= alignment.log2);
        is_known.then(|| alignment.compute_padding(self.position().offset))
    }
}

impl<T: InstructionSet> Parser<'_, T> {
    pub fn current_stream(&self) -> SectionStream {
        self.sections.selected.current
    }

    /// Directs the following items to `stream`, without changing the target of `.previous`.
    pub fn switch_to(&mut self, stream: SectionStream) {
        if std::mem::replace(&mut self.sections.selected.current, stream) != stream {
            self.buffer.push(AsmItem::SwitchStream(stream));
        }
    }

    /// Whether the current section is executable.
    pub fn is_in_code(&self) -> bool {
        self.is_executable(self.current_stream())
    }

    pub(super) fn is_executable(&self, stream: SectionStream) -> bool {
        match self.buffer.get_destination(stream) {
            None => true,
            Some(StreamDestination::Section(section)) => {
                section.flags.contains(SectionFlags::EXECUTE)
            }
            Some(
                &StreamDestination::Subsection { parent, .. }
                | &StreamDestination::Continuation { parent },
            ) => self.is_executable(parent),
            Some(StreamDestination::AssociatedSection { .. }) => false,
        }
    }

    /// The stream of the section that `stream` is in, and the number of its subsection.
    fn split_subsection(&self, stream: SectionStream) -> (SectionStream, u32) {
        match self.buffer.get_destination(stream) {
            Some(&StreamDestination::Subsection { parent, number }) => (parent, number),
            _ => (stream, 0),
        }
    }

    fn find_subsection(&mut self, parent: SectionStream, number: u32) -> SectionStream {
        if number == 0 {
            parent
        } else {
            self.buffer.get_or_add_stream(StreamDestination::Subsection { parent, number })
        }
    }

    /// The section that `stream` is in, unless that is the main stream's or an implied one.
    pub(super) fn get_section(&self, stream: SectionStream) -> Option<&Section> {
        match self.buffer.get_destination(self.split_subsection(stream).0)? {
            StreamDestination::Section(section) => Some(section),
            _ => None,
        }
    }

    pub(super) fn save_section_stack(&mut self) {
        let save = |stream| (self.get_section(stream).cloned(), self.split_subsection(stream).1);
        let entries =
            self.sections.stack.iter().map(|pair| [pair.current, pair.previous].map(save));
        self.changes.section_stack = entries.collect();
    }

    pub(super) fn restore_section_stack(&mut self) {
        for entry in self.environment.section_stack.clone() {
            let [current, previous] = entry.map(|(section, number)| {
                let stream =
                    section.map_or(SectionStream::MAIN, |section| self.get_or_add_stream(section));
                self.find_subsection(stream, number)
            });
            self.sections.stack.push(SectionPair { current, previous });
        }
    }

    pub(super) fn with_section<R>(
        &mut self,
        section: Section,
        emit: impl FnOnce(&mut Self) -> R,
    ) -> R {
        let (outer, inner) = (self.current_stream(), self.get_or_add_stream(section));
        self.switch_to(inner);
        let result = emit(self);
        self.switch_to(outer);
        result
    }

    /// Returns the stream for `section`. The first declaration of a section determines its
    /// attributes.
    fn get_or_add_stream(&mut self, section: Section) -> SectionStream {
        let streams = self.sections.streams.entry(get_section_key(&section));
        *streams.or_insert_with_key(|key| {
            self.changes.sections.push((key.clone(), section.clone()));
            self.buffer.get_or_add_stream(StreamDestination::Section(section))
        })
    }

    fn select_sections(&mut self, selected: SectionPair) {
        self.switch_to(selected.current);
        self.sections.selected = selected;
    }

    pub(super) fn parse_section_directive(
        &mut self,
        name: &str,
        line: &mut Cursor,
    ) -> Result<bool, Error> {
        let SectionPair { current, previous } = self.sections.selected;
        let is_push = name == ".pushsection";
        let (section, subsection) = match name {
            ".subsection" => {
                let number = self.parse_subsection_number(line)?;
                let stream = self.find_subsection(self.split_subsection(current).0, number);
                self.select_sections(SectionPair { current: stream, previous: current });
                return Ok(true);
            }
            ".text" | ".data" | ".bss" => {
                (Section::from_standard_name(name), self.parse_subsection_number(line)?)
            }
            ".section" | ".pushsection" => self.parse_section(line, is_push)?,
            ".previous" => {
                self.select_sections(SectionPair { current: previous, previous: current });
                return Ok(true);
            }
            ".popsection" => {
                let popped = self.sections.stack.pop();
                self.select_sections(
                    popped.ok_or_else(|| self.error("no section has been pushed"))?,
                );
                return Ok(true);
            }
            _ => return Ok(false),
        };
        self.sections.stack.extend(is_push.then_some(self.sections.selected));
        let is_text = section == Section::from_standard_name(".text");
        // In inline assembly, switching to `.text` returns to the enclosing function's section.
        let is_main = match self.get_function_scope() {
            Some(scope) => !is_push && (is_text || section.name == scope.section.name),
            None => is_text,
        };
        let stream = if is_main { SectionStream::MAIN } else { self.get_or_add_stream(section) };
        let stream = self.find_subsection(stream, subsection);
        self.select_sections(SectionPair { current: stream, previous: current });
        Ok(true)
    }

    fn parse_subsection_number(&mut self, line: &mut Cursor) -> Result<u32, Error> {
        if line.is_at_end() { Ok(0) } else { self.parse_integer(line) }
    }

    /// Parses `name[, subsection][, attributes]`. Only `.pushsection` takes a subsection.
    fn parse_section(
        &mut self,
        line: &mut Cursor,
        takes_subsection: bool,
    ) -> Result<(Section, u32), Error> {
        let name = match line.peek() {
            Some(b'"') => line.parse_string()?,
            None | Some(b',') => return Err(line.expected_error("the name of a section")),
            _ => line.take_while(|byte| byte != b',' && !byte.is_ascii_whitespace()).to_vec(),
        };
        let section = Section::from_standard_name(name);
        let (mut subsection, mut has_attributes) = (0, line.eat(","));
        if takes_subsection && has_attributes && !matches!(line.peek(), Some(b'"' | b'#')) {
            (subsection, has_attributes) = (self.parse_integer(line)?, line.eat(","));
        }
        if !has_attributes {
            return Ok((
                self.import_section(get_section_key(&section)).unwrap_or(section),
                subsection,
            ));
        }
        let section = self.parse_section_attributes(section, line)?;
        let stream = self.sections.streams.get(&get_section_key(&section));
        let earlier = stream.and_then(|&stream| self.get_section(stream));
        if earlier.is_some_and(|earlier| !earlier.flags.contains(section.flags)) {
            self.add_warning("the section keeps the flags of its first directive");
        }
        Ok((section, subsection))
    }

    /// Parses `"flags"[, type[, entry size][, linked symbol][, group[, comdat]][, unique, n]]`, or
    /// flags such as `#alloc, #write`.
    fn parse_section_attributes(
        &mut self,
        mut section: Section,
        line: &mut Cursor,
    ) -> Result<Section, Error> {
        if line.peek() == Some(b'#') {
            self.parse_operand_list(line, |_, line| {
                line.expect("#")?;
                section.flags |= line.parse_keyword("a section flag", |word| match word {
                    b"alloc" => Some(SectionFlags::ALLOC),
                    b"write" => Some(SectionFlags::WRITE),
                    b"execinstr" => Some(SectionFlags::EXECUTE),
                    b"exclude" => Some(SectionFlags::EXCLUDE),
                    b"tls" => Some(SectionFlags::TLS),
                    _ => None,
                })?;
                Ok(())
            })?;
            return Ok(section);
        }
        let letters = line.parse_string()?;
        let bits = parse_section_flags(&letters, self.output().backend)?;
        section.flags |=
            SectionFlags::from_bits_retain(bits & !(elf::SHF_GROUP | elf::SHF_LINK_ORDER));
        if line.eat(",") {
            section.ty = self.parse_section_type(line)?;
        }
        if section.flags.contains(SectionFlags::MERGE) {
            line.expect(",")?;
            section.entry_size = self.parse_integer(line)?;
        }
        if bits & elf::SHF_LINK_ORDER != 0 {
            line.expect(",")?;
            match line.eat("0") {
                true => section.flags |= SectionFlags::LINK_ORDER,
                false => section.linked_to = Some(self.parse_symbol(line)?),
            }
        }
        if bits & elf::SHF_GROUP != 0 {
            line.expect(",")?;
            let signature = self.parse_symbol(line)?;
            let mut lookahead = *line;
            let comdat = lookahead.eat(",") && lookahead.eat("comdat");
            *line = if comdat { lookahead } else { *line };
            section.group = Some(SectionGroup { signature, comdat });
        } else if letters.contains(&b'?') {
            let function_section = self.get_function_scope().map(|scope| &scope.section);
            section.group = self
                .get_section(self.current_stream())
                .or(function_section)
                .and_then(|current| current.group);
        }
        if line.eat(",") {
            line.expect("unique")?;
            line.expect(",")?;
            section.unique = Some(self.parse_integer(line)?);
        }
        Ok(section)
    }

    fn parse_section_type(&mut self, line: &mut Cursor) -> Result<SectionType, Error> {
        let quoted = line.eat("\"");
        line.take_while(|byte| b"%@".contains(&byte));
        let ty = match line.peek() {
            Some(b'0'..=b'9') => SectionType(self.parse_integer(line)?),
            _ => line.parse_keyword("a type of section", |word| {
                SectionType::NAMES
                    .iter()
                    .find(|(name, _)| name.as_bytes() == word)
                    .map(|entry| entry.1)
            })?,
        };
        if quoted {
            line.expect("\"")?;
        }
        Ok(ty)
    }
}

/// Parses a string of flag letters, or a number, into ELF section flags. `backend` may define a
/// letter of its own.
fn parse_section_flags(letters: &[u8], backend: &dyn AsmBackend) -> Result<u32, Error> {
    let text = String::from_utf8_lossy(letters);
    let number =
        text.strip_prefix("0x").map_or_else(|| text.parse(), |hex| u32::from_str_radix(hex, 16));
    number.or_else(|_| {
        letters.iter().try_fold(0, |bits, &letter| {
            let mut known =
                SectionFlags::LETTERS.into_iter().chain(backend.get_execute_only_flag());
            let flag = match (letter, known.find(|entry| entry.0 == letter)) {
                (_, Some((_, flag))) => flag.bits(),
                (b'G', _) => elf::SHF_GROUP,
                (b'o', _) => elf::SHF_LINK_ORDER,
                (b'?', _) => 0,
                _ => {
                    return Err(Error::new(format!(
                        "unknown section flag `{}`",
                        letter.escape_ascii()
                    )));
                }
            };
            Ok(bits | flag)
        })
    })
}
