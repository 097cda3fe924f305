//! Writes laid-out instructions and data to an [`EncodedFragment`], with its assembly text if that
//! format is selected.
//!
//! The writer computes label positions independently of layout and range-checks every fixup, so a
//! layout bug causes an error here, never wrong code.

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashMap;

use crate::fragment::{
    Fixup, FixupTarget, FragmentText, MappingRegion, Position, SectionContents, SectionFragment,
    SymbolDefinition, SymbolDirective,
};
use crate::section::StreamTable;
use crate::{
    Alignment, AsmBuffer, AsmPrinter, AsmSourceLoc, EncodedFragment, Error, FixupFieldId,
    FixupKind, FixupSite, FixupValue, Format, InstructionSet, IsaMode, Label, OffsetMark,
    OutputContext, RelocatableValue, RelocationSpecifier, SectionStream, StreamDestination,
    SymbolAttribute, SymbolId, SymbolOrLabel, SymbolVersion,
};

/// A fixup that is resolved once all labels are bound.
struct PendingFixup {
    position: Position,
    kind: FixupKind,
    value: RelocatableValue,
    source_loc: AsmSourceLoc,
}

/// Builds an [`EncodedFragment`]. Methods also print what they write, unless documented otherwise.
pub struct FragmentWriter<'a> {
    output: OutputContext<'a>,
    fragment: EncodedFragment,
    streams: StreamTable,
    stream: SectionStream,
    mode: Option<&'static IsaMode>,
    labels: SecondaryMap<Label, Option<Position>>,
    equates: Vec<(SymbolId, RelocatableValue, AsmSourceLoc)>,
    function_modes: FxHashMap<SymbolId, &'static IsaMode>,
    label_count: usize,
    pending_fixups: Vec<PendingFixup>,
    source_loc: AsmSourceLoc,
    printer: Option<AsmPrinter<'a>>,
    text: FragmentText,
}

impl<'a> FragmentWriter<'a> {
    /// Creates a writer for the streams and labels of `buffer`. `fragment_index` must be unique
    /// within the object, since it is part of label names in assembly output.
    pub fn new<T: InstructionSet>(
        buffer: &AsmBuffer<T>,
        output: OutputContext<'a>,
        fragment_index: usize,
    ) -> Self {
        let section_fragments = (0..buffer.stream_count()).map(|_| SectionFragment::default());
        let mut fragment = EncodedFragment {
            section_fragments: section_fragments.collect(),
            source_map: buffer.source_map.clone(),
            ..EncodedFragment::default()
        };
        fragment.inline_asm_effects.clone_from(&buffer.inline_asm_effects);
        fragment.section_fragments[0].contents.stored.reserve(3 * buffer.items.len());
        FragmentWriter {
            output,
            fragment,
            streams: buffer.streams.clone(),
            stream: SectionStream::MAIN,
            mode: None,
            labels: SecondaryMap::with_capacity(buffer.label_count),
            equates: Vec::new(),
            function_modes: FxHashMap::default(),
            label_count: buffer.label_count,
            pending_fixups: Vec::with_capacity(buffer.label_count),
            source_loc: AsmSourceLoc::NONE,
            printer: (output.format == Format::Assembly)
                .then(|| AsmPrinter::new(output, fragment_index)),
            text: FragmentText::default(),
        }
    }

    pub fn output(&self) -> OutputContext<'a> {
        self.output
    }

    /// The printer, if the output format is assembly.
    #[inline]
    pub fn printer(&mut self) -> Option<&mut AsmPrinter<'a>> {
        self.printer.as_mut()
    }

    fn print(&mut self, print: impl FnOnce(&mut AsmPrinter<'a>)) {
        self.printer.as_mut().map(print);
    }

    /// Runs `write` with printing disabled, for bytes that a printed directive already represents.
    pub fn without_printing<R>(&mut self, write: impl FnOnce(&mut Self) -> R) -> R {
        let printer = self.printer.take();
        let result = write(self);
        self.printer = printer;
        result
    }

    /// Records the current mode as that of the fragment's symbol, and the text so far as the
    /// preamble that precedes that symbol.
    pub fn end_preamble(&mut self) {
        self.fragment.address_tag = self.get_address_tag();
        if let Some(printer) = &mut self.printer {
            self.text.preamble = std::mem::take(&mut printer.text);
        }
    }

    /// Sets the mode of the instructions that follow. Prints nothing.
    pub fn set_mode(&mut self, mode: &'static IsaMode) {
        self.mode = Some(mode);
    }

    fn get_address_tag(&self) -> u8 {
        self.mode.map_or(0, |mode| mode.address_tag)
    }

    pub(crate) fn set_source_loc(&mut self, source_loc: AsmSourceLoc) {
        self.source_loc = source_loc;
    }

    pub(crate) fn attach_location(&self, error: Error) -> Error {
        error.with_default_location(self.fragment.source_map.get_location(self.source_loc))
    }

    pub fn stream(&self) -> SectionStream {
        self.stream
    }

    pub fn get_or_add_stream(&mut self, destination: StreamDestination) -> SectionStream {
        let stream = self.streams.find_or_add(destination);
        self.fragment.section_fragments.resize_with(self.streams.count(), SectionFragment::default);
        stream
    }

    pub fn switch_stream(&mut self, stream: SectionStream) {
        self.stream = stream;
        let is_implied = matches!(
            self.streams.get_destination(stream),
            Some(StreamDestination::AssociatedSection { implied: true, .. })
        );
        if let Some(printer) = self.printer.as_ref().filter(|_| !is_implied) {
            self.text.switches.push((printer.text.len(), stream.as_u32()));
        }
    }

    #[inline]
    fn current_section_fragment(&mut self) -> &mut SectionFragment {
        &mut self.fragment.section_fragments[self.stream.index()]
    }

    /// The size of the current stream so far.
    #[inline]
    pub fn offset(&self) -> u32 {
        self.fragment.section_fragments[self.stream.index()].contents.size
    }

    fn get_position(&self) -> Position {
        Position { area: self.stream.as_u32(), offset: self.offset() }
    }

    /// Returns the contents of the current stream, starting a new mapping region if `mode` (`None`
    /// for data) differs from the current one.
    #[inline]
    fn get_contents_for_mode(&mut self, mode: Option<&'static IsaMode>) -> &mut SectionContents {
        let section_fragment = self.current_section_fragment();
        let current = section_fragment.regions.last().and_then(|region| region.mode);
        if current.map(std::ptr::from_ref) != mode.map(std::ptr::from_ref) {
            let offset = section_fragment.contents.size;
            section_fragment.regions.pop_if(|region| region.offset == offset);
            section_fragment.regions.push(MappingRegion { offset, mode });
        }
        &mut section_fragment.contents
    }

    pub fn new_label(&mut self) -> Label {
        self.label_count += 1;
        Label::new(self.label_count - 1)
    }

    pub fn bind_label(&mut self, label: Label) {
        self.labels[label] = Some(self.get_position());
        self.print(|out| out.print_label(label));
    }

    /// Creates a label and binds it to the current position.
    pub fn bind_new_label(&mut self) -> Label {
        let label = self.new_label();
        self.bind_label(label);
        label
    }

    pub(crate) fn record_mark(&mut self, mark: OffsetMark) {
        self.fragment.marks.push((mark, self.offset()));
    }

    /// Raises the alignment of the current stream to at least `1 << log2`.
    pub fn require_alignment(&mut self, log2: u8) {
        let section_fragment = self.current_section_fragment();
        section_fragment.align_log2 = section_fragment.align_log2.max(log2);
    }

    /// Pads with zeros to a multiple of `bytes`.
    pub fn align_data(&mut self, bytes: u32) -> Result<(), Error> {
        let alignment = Alignment::data(bytes);
        self.require_alignment(alignment.log2);
        self.print(|out| out.print_alignment(alignment));
        self.write_fill(alignment.compute_padding(self.offset()).into(), 1, 0)
    }

    pub(crate) fn align_with_pattern(
        &mut self,
        alignment: Alignment,
        size: u8,
        pattern: u32,
    ) -> Result<(), Error> {
        self.require_alignment(alignment.log2);
        let padding = alignment.compute_padding(self.offset());
        let (zero_count, pattern_count) = (padding % u32::from(size), padding / u32::from(size));
        self.print(|out| {
            out.print_zeros(zero_count.into());
            out.print_fill(pattern_count, size, pattern.into());
        });
        self.write_fill(zero_count.into(), 1, 0)?;
        self.write_fill(pattern_count.into(), size, pattern.into())
    }

    /// Records that an offset in the current stream was taken for an offset in its section.
    pub(crate) fn require_section_start(&mut self) {
        self.current_section_fragment().must_start_section = true;
    }

    /// Writes an instruction, or part of one, as an integer of `size` bytes. Prints nothing.
    #[inline]
    pub fn write_instruction(&mut self, size: u8, bits: u32) -> Result<(), Error> {
        // A constant size lets the copy be inlined instead of calling `memcpy`.
        if size == 2 { self.write_fixed_size::<2>(bits) } else { self.write_fixed_size::<4>(bits) }
    }

    #[inline]
    fn write_fixed_size<const SIZE: usize>(&mut self, bits: u32) -> Result<(), Error> {
        let mut bytes = [0; SIZE];
        self.output.endian.write(&mut bytes, bits.into());
        self.get_contents_for_mode(self.mode).extend(&bytes)
    }

    /// Adds a fixup that patches `field` of the next instruction with `value`.
    #[inline]
    pub fn add_instruction_fixup(&mut self, field: FixupFieldId, value: RelocatableValue) {
        self.add_fixup(FixupKind::Instruction(field), value);
    }

    /// Adds a relocation that changes no bytes here. Prints nothing.
    pub fn add_relocation(&mut self, ty: u8, value: RelocatableValue) {
        self.add_fixup(FixupKind::Relocation(ty), value);
    }

    pub(crate) fn add_relocation_at(
        &mut self,
        position: Position,
        ty: u8,
        value: RelocatableValue,
    ) {
        self.pending_fixups.push(PendingFixup {
            position,
            kind: FixupKind::Relocation(ty),
            value,
            source_loc: self.source_loc,
        });
    }

    pub(crate) fn write_string(&mut self, text: &[u8]) -> Result<(), Error> {
        self.print(|out| out.start_directive(".ascii").print_quoted_string(text).end_line());
        self.without_printing(|out| out.write_bytes(text))
    }

    /// Prints `text` as one line, which is assumed to assemble to `size` bytes.
    pub(crate) fn write_verbatim(&mut self, text: &[u8], size: u8) -> Result<(), Error> {
        self.print(|out| {
            out.text.extend_from_slice(text);
            out.end_line();
        });
        self.write_fill(size.into(), 1, 0)
    }

    fn add_fixup(&mut self, kind: FixupKind, value: RelocatableValue) {
        self.pending_fixups.push(PendingFixup {
            position: self.get_position(),
            kind,
            value,
            source_loc: self.source_loc,
        });
    }

    pub fn write_bytes(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.print(|out| out.print_bytes(bytes));
        match bytes.iter().all(|&byte| byte == 0) {
            true => self.get_contents_for_mode(None).extend_zeros(bytes.len() as u64),
            false => self.get_contents_for_mode(None).extend(bytes),
        }
    }

    /// Writes `count` copies of an integer of `size` bytes. Prints nothing.
    pub fn write_fill(&mut self, count: u64, size: u8, pattern: u64) -> Result<(), Error> {
        let byte_count = count.saturating_mul(size.into());
        if byte_count == 0 {
            return Ok(());
        }
        let bytes = &mut [0; 8][..size.into()];
        self.output.endian.write(bytes, pattern);
        let contents = self.get_contents_for_mode(None);
        let start = contents.size as usize;
        contents.extend_zeros(byte_count)?;
        if pattern != 0 {
            contents.stored.resize(start, 0);
            contents.stored.extend(bytes.iter().cycle().take(byte_count as usize));
        }
        Ok(())
    }

    /// Writes an integer or an address of 1, 2, 4 or 8 bytes.
    pub fn write_value(&mut self, size: u8, value: RelocatableValue) -> Result<(), Error> {
        self.print(|out| out.start_integer_directive(size).print_value(value).end_line());
        self.add_fixup(FixupKind::Data { size }, value);
        self.get_contents_for_mode(None).extend(&[0; 8][..size.into()])
    }

    /// Writes `value >> shift` as an unsigned integer of `size` bytes.
    pub fn write_scaled_distance(
        &mut self,
        size: u8,
        value: RelocatableValue,
        shift: u8,
    ) -> Result<(), Error> {
        self.print(|out| {
            out.start_integer_directive(size)
                .print_str("(")
                .print_value(value)
                .print_str(")/")
                .print_display(1 << shift)
                .end_line();
        });
        self.add_fixup(FixupKind::Distance { size, shift }, value);
        self.get_contents_for_mode(None).extend(&[0; 8][..size.into()])
    }

    fn add_symbol_directive(&mut self, symbol: SymbolId, directive: SymbolDirective) {
        self.fragment.symbol_directives.push((symbol, directive, self.source_loc));
    }

    pub(crate) fn define_symbol(&mut self, symbol: SymbolId) {
        let (position, address_tag) = (self.get_position(), self.get_address_tag());
        self.add_symbol_directive(
            symbol,
            SymbolDirective::Define(SymbolDefinition::Position { position, address_tag }),
        );
        self.print(|out| out.print_label(symbol));
    }

    pub(crate) fn define_common(&mut self, symbol: SymbolId, size: u32, align: u32) {
        self.add_symbol_directive(
            symbol,
            SymbolDirective::Define(SymbolDefinition::Common { size, align }),
        );
        self.print(|out| out.print_common(symbol, size, align));
    }

    pub(crate) fn set_attribute(&mut self, symbol: SymbolId, attribute: SymbolAttribute) {
        self.add_symbol_directive(symbol, SymbolDirective::Attribute(attribute));
        self.print(|out| out.print_attribute(symbol, attribute));
    }

    pub(crate) fn set_size(&mut self, symbol: SymbolId, size: i64) {
        self.add_symbol_directive(symbol, SymbolDirective::Size(size as u32));
        self.print(|out| {
            out.start_symbol_directive(".size", symbol).print_display(size).end_line()
        });
    }

    pub(crate) fn add_version(&mut self, symbol: SymbolId, version: SymbolVersion) {
        self.add_symbol_directive(symbol, SymbolDirective::Version(version));
        let name = self.output.names.get_name(version.versioned_name);
        self.print(|out| {
            out.start_symbol_directive(".symver", symbol).text.extend_from_slice(name);
            let action = match version.attribute {
                Some(SymbolAttribute::Binding(_)) => ", local",
                Some(_) => ", hidden",
                None if version.is_removed => ", remove",
                None => "",
            };
            out.print_str(action).end_line();
        });
    }

    pub(crate) fn add_weak_reference(&mut self, alias: SymbolId, target: SymbolId) {
        self.add_symbol_directive(
            alias,
            SymbolDirective::Assign(SymbolDefinition::Alias { base: target, addend: 0 }),
        );
        self.add_symbol_directive(target, SymbolDirective::WeakReference);
        self.print(|out| {
            out.start_symbol_directive(".weakref", alias).print_symbol(target).end_line()
        });
    }

    /// Applies to the assignments of `symbol` that follow.
    pub(crate) fn set_function_mode(&mut self, symbol: SymbolId, mode: &'static IsaMode) {
        self.add_symbol_directive(symbol, SymbolDirective::AddressTag(mode.address_tag));
        self.function_modes.insert(symbol, mode);
    }

    pub(crate) fn assign_symbol(&mut self, symbol: SymbolId, value: RelocatableValue) {
        self.equates.push((symbol, value, self.source_loc));
        let directive =
            self.function_modes.get(&symbol).map_or(".set", |mode| mode.alias_directive);
        self.print(|out| {
            out.start_symbol_directive(directive, symbol).print_value(value).end_line()
        });
    }

    fn resolve_definition(&self, value: RelocatableValue) -> Result<SymbolDefinition, Error> {
        let addend = value.addend;
        if value.minus.is_some() || value.specifier != RelocationSpecifier::NONE {
            return Err(Error::new("the value of a symbol must be a constant or an address"));
        }
        Ok(match self.resolve_target(value.plus)? {
            None => SymbolDefinition::Absolute(addend),
            Some(FixupTarget::Symbol(base)) => SymbolDefinition::Alias { base, addend },
            Some(FixupTarget::Position(Position { area, offset })) => {
                let regions = &self.fragment.section_fragments[area as usize].regions;
                let region_count = regions.partition_point(|region| region.offset <= offset);
                let mode = regions[..region_count].last().and_then(|region| region.mode);
                let position = Position { area, offset: offset.wrapping_add(addend as u32) };
                SymbolDefinition::Position {
                    position,
                    address_tag: mode.map_or(0, |mode| mode.address_tag),
                }
            }
        })
    }

    /// Resolves the fixups that are internal to this fragment, and leaves the others to the object.
    pub fn finish(mut self) -> Result<EncodedFragment, Error> {
        for fixup in std::mem::take(&mut self.pending_fixups) {
            self.source_loc = fixup.source_loc;
            self.resolve_fixup(fixup).map_err(|error| self.attach_location(error))?;
        }
        for (symbol, value, source_loc) in std::mem::take(&mut self.equates) {
            self.source_loc = source_loc;
            let definition =
                self.resolve_definition(value).map_err(|error| self.attach_location(error))?;
            self.add_symbol_directive(symbol, SymbolDirective::Assign(definition));
        }
        for (index, section_fragment) in self.fragment.section_fragments.iter_mut().enumerate() {
            section_fragment.destination =
                self.streams.get_destination(SectionStream::new(index)).cloned();
        }
        if let Some(printer) = self.printer {
            self.fragment.text = Some(Box::new(FragmentText { body: printer.text, ..self.text }));
        }
        Ok(self.fragment)
    }

    fn resolve_target(&self, target: Option<SymbolOrLabel>) -> Result<Option<FixupTarget>, Error> {
        Ok(match target {
            None => None,
            Some(SymbolOrLabel::Symbol(symbol)) => Some(FixupTarget::Symbol(symbol)),
            Some(SymbolOrLabel::Label(label)) => match self.labels[label] {
                Some(position) => Some(FixupTarget::Position(position)),
                None => return Err(Error::new("the label is not defined")),
            },
        })
    }

    fn resolve_fixup(
        &mut self,
        PendingFixup { position, kind, value, source_loc }: PendingFixup,
    ) -> Result<(), Error> {
        let RelocatableValue { addend, specifier, .. } = value;
        let (plus, minus) = (self.resolve_target(value.plus)?, self.resolve_target(value.minus)?);
        if position.offset > self.fragment.section_fragments[position.area as usize].contents.size {
            return Err(Error::new("the address of `.reloc` is past the end of its section"));
        }
        let pc_relative = self.output.is_pc_relative(kind);
        let distance = |to: Position, from: Position| {
            (to.area == from.area).then(|| i64::from(to.offset) - i64::from(from.offset))
        };
        let resolved_offset = match (plus, minus, pc_relative) {
            _ if specifier != RelocationSpecifier::NONE
                || matches!(kind, FixupKind::Relocation(_)) =>
            {
                None
            }
            (None, None, false) => Some(0),
            (Some(FixupTarget::Position(to)), None, true) => distance(to, position),
            (Some(FixupTarget::Position(to)), Some(FixupTarget::Position(from)), false) => {
                distance(to, from)
            }
            _ => None,
        };
        let Some(resolved_offset) = resolved_offset else {
            self.fragment.fixups.push(Fixup {
                position,
                kind,
                plus,
                minus,
                addend,
                specifier,
                source_loc,
            });
            return Ok(());
        };
        let site =
            FixupSite { kind, specifier, offset: position.offset, endian: self.output.endian };
        let bytes = &mut self.fragment.section_fragments[position.area as usize].contents.stored
            [position.offset as usize..];
        self.output.apply_fixup(
            site,
            FixupValue::Resolved(resolved_offset.wrapping_add(addend)),
            bytes,
        )
    }
}
