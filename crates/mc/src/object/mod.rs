//! Builds an object from fragments, on one thread, and writes it as ELF or as assembly text.
//!
//! Sections and symbols are emitted in call order, never in ID order. Both formats maintain the
//! same tables, so they reject the same input; assembly output also collects text.

mod compress;
mod elf;
mod relocate;
mod subsections;
mod symbols;
mod text;
mod versions;

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

pub use self::compress::Compression;
use self::subsections::Subsections;
use self::symbols::SymbolTable;
use self::text::AsmTextWriter;
use crate::fragment::{
    Fixup, FixupTarget, MappingRegion, Position, SectionContents, SectionFragment,
    SymbolDefinition, SymbolDirective,
};
use crate::{
    Alignment, AsmPrinter, AsmSourceLoc, AsmSourceMap, Binding, EncodedFragment, Error, Format,
    OutputContext, Section, SectionFlags, SectionType, StreamDestination, SymbolAttribute,
    SymbolId, SymbolInfo, SymbolKind, SymbolVersion,
};

/// A section of one [`Object`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SectionId(u32);
entity_impl!(SectionId, "section");

#[derive(Clone)]
struct SectionData {
    header: Section,
    /// For an associated section, its parent section and whether it is `SHF_LINK_ORDER`.
    associated_with: Option<(SectionId, bool)>,
    contents: SectionContents,
    align_log2: u8,
    regions: Vec<MappingRegion>,
}

/// An object file under construction.
#[derive(Clone)]
pub struct Object<'a> {
    output: OutputContext<'a>,
    sections: PrimaryMap<SectionId, SectionData>,
    /// Keyed by the header without the type and permissions, which merging may change, and by the
    /// parent section.
    section_ids: FxHashMap<(Section, Option<SectionId>), SectionId>,
    symbols: SymbolTable<'a>,
    subsections: Subsections,
    versions: Vec<(SymbolId, SymbolVersion)>,
    /// The targets of `.weakref`.
    weak_targets: Vec<SymbolId>,
    /// The symbols that denote the starts of sections.
    section_names: Vec<(SymbolId, SectionId)>,
    fixups: Vec<Fixup>,
    /// Each source map, with the index of the first fixup that it applies to.
    source_maps: Vec<(usize, AsmSourceMap)>,
    file_name: Option<Vec<u8>>,
    elf_flags: u32,
    /// The symbols for `.llvm_addrsig`, if the object has that table.
    significant_symbols: Option<Vec<SymbolId>>,
    debug_compression: Option<Compression>,
    text_writer: Option<AsmTextWriter<'a>>,
}

impl<'a> Object<'a> {
    pub fn new(output: OutputContext<'a>) -> Object<'a> {
        Object {
            output,
            sections: PrimaryMap::new(),
            section_ids: FxHashMap::default(),
            symbols: SymbolTable::new(output.names),
            subsections: Subsections::new(),
            versions: Vec::new(),
            weak_targets: Vec::new(),
            section_names: Vec::new(),
            fixups: Vec::new(),
            source_maps: Vec::new(),
            file_name: None,
            elf_flags: 0,
            significant_symbols: None,
            debug_compression: None,
            text_writer: (output.format == Format::Assembly).then(|| AsmTextWriter::new(output)),
        }
    }

    pub fn output(&self) -> OutputContext<'a> {
        self.output
    }

    pub fn set_elf_flags(&mut self, flags: u32) {
        self.elf_flags = flags;
    }

    /// Adds an address-significance table. Of `symbols`, it lists those that are defined or used.
    pub fn set_significant_symbols(&mut self, symbols: Vec<SymbolId>) {
        self.significant_symbols = Some(symbols);
    }

    pub fn get_header(&self, section: SectionId) -> &Section {
        &self.sections[section].header
    }

    /// Names the source file in the symbol table.
    pub fn set_file_name(&mut self, name: &[u8]) {
        self.file_name = Some(name.to_vec());
    }

    /// For assembly output, the printer for directives that belong to no section or symbol.
    pub fn printer(&mut self) -> Option<&mut AsmPrinter<'a>> {
        self.text_writer.as_mut().map(|text_writer| &mut text_writer.printer)
    }

    /// Records `producer` in `.comment`.
    pub fn add_ident(&mut self, producer: &str) -> Result<(), Error> {
        if let Some(printer) = self.printer() {
            printer.start_directive(".ident").print_quoted_string(producer.as_bytes()).end_line();
            return Ok(());
        }
        let flags = SectionFlags::MERGE | SectionFlags::STRINGS;
        let header = Section::new(".comment", SectionType::PROGBITS, flags);
        let section = self.get_or_add_section(Section { entry_size: 1, ..header });
        let text = format!("\0{producer}\0").into_bytes();
        let size = text.len() as u64;
        self.append_fragment(section, 1, EncodedFragment::from_data(text, size)?)
    }

    /// Tells the linker that this object does not need an executable stack.
    pub fn add_gnu_stack_note(&mut self) {
        self.get_or_add_section(Section::from_standard_name(".note.GNU-stack"));
    }

    /// Returns the section for `header`, creating it if necessary.
    ///
    /// Requests that differ only in type and permissions share one section, which is writable,
    /// executable or stored in the file if any request requires it, and execute-only if all allow it.
    pub fn get_or_add_section(&mut self, header: Section) -> SectionId {
        self.intern_section(header, None)
    }

    /// Returns the current end address of `section`, whose name must be unique, without alignment
    /// padding. References to it become section-relative relocations, from which a linker
    /// identifies merged strings.
    pub fn get_section_end(&mut self, section: SectionId) -> crate::RelocatableValue {
        let data = &self.sections[section];
        let name = self.output.names.intern(&data.header.name);
        self.section_names.push((name, section));
        crate::RelocatableValue::address(name).offset_by(data.contents.size.into())
    }

    fn intern_section(
        &mut self,
        header: Section,
        associated_with: Option<(SectionId, bool)>,
    ) -> SectionId {
        use SectionFlags as Flags;
        let (_, execute_only) = self.output.backend.get_execute_only_flag().unwrap_or_default();
        let flags = header.flags - (Flags::ALLOC | Flags::WRITE | Flags::EXECUTE | execute_only);
        let identity = Section { ty: SectionType::PROGBITS, flags, ..header.clone() };
        let key = (identity, associated_with.map(|(section, _)| section));
        let Some(&id) = self.section_ids.get(&key) else {
            let id = self.sections.push(SectionData::new(header, associated_with));
            self.section_ids.insert(key, id);
            return id;
        };
        let shared = &mut self.sections[id].header;
        let common = shared.flags & header.flags;
        shared.flags = ((shared.flags | header.flags) - execute_only) | common;
        if shared.ty == SectionType::NOBITS {
            shared.ty = header.ty;
        }
        id
    }

    /// Sets the attributes of an external `symbol`, which only assembly in this object may still
    /// define. The symbol is emitted only if it is referenced.
    pub fn declare_symbol(&mut self, symbol: SymbolId, info: SymbolInfo) {
        let affects_references = |attribute: &SymbolAttribute| match *attribute {
            SymbolAttribute::Binding(binding) => binding == Binding::Weak,
            SymbolAttribute::Visibility(_) => true,
            SymbolAttribute::Kind(kind) => kind == SymbolKind::ThreadLocal,
        };
        for attribute in info.attributes().filter(affects_references) {
            self.symbols.set_attribute(symbol, attribute);
            if let Some(text_writer) = &mut self.text_writer {
                text_writer.declarations.push((symbol, attribute));
            }
        }
    }

    /// Appends `fragment` to `section` and defines `symbol` to span it. `align` is a power of two.
    pub fn define_symbol(
        &mut self,
        symbol: SymbolId,
        info: SymbolInfo,
        section: SectionId,
        align: u32,
        fragment: EncodedFragment,
    ) -> Result<(), Error> {
        let (size, address_tag) = (fragment.size(), fragment.address_tag);
        self.set_symbol_attributes(symbol, info);
        let position = self.add_fragment(Some(symbol), section, align, fragment)?;
        self.symbols.define(symbol, SymbolDefinition::Position { position, address_tag })?;
        self.set_size(symbol, size);
        Ok(())
    }

    /// Appends `fragment` to `section` without defining a symbol. `align` is a power of two.
    pub fn append_fragment(
        &mut self,
        section: SectionId,
        align: u32,
        fragment: EncodedFragment,
    ) -> Result<(), Error> {
        self.add_fragment(None, section, align, fragment).map(drop)
    }

    /// Defines `symbol` as `base + offset`. If it has no type or size, it inherits those of `base`.
    pub fn define_alias(
        &mut self,
        symbol: SymbolId,
        info: SymbolInfo,
        base: SymbolId,
        offset: i64,
    ) -> Result<(), Error> {
        self.set_symbol_attributes(symbol, info);
        if let Some(printer) = self.printer() {
            let value = crate::RelocatableValue::address(base).offset_by(offset);
            printer.start_symbol_directive(".set", symbol).print_value(value).end_line();
        }
        self.symbols.define(symbol, SymbolDefinition::Alias { base, addend: offset })
    }

    /// Defines zeroed storage that the linker merges with any other of the same name.
    pub fn define_common(
        &mut self,
        symbol: SymbolId,
        info: SymbolInfo,
        size: u32,
        align: u32,
    ) -> Result<(), Error> {
        self.set_symbol_attributes(symbol, info);
        if let Some(printer) = self.printer() {
            printer.print_common(symbol, size, align);
        }
        self.symbols.define(symbol, SymbolDefinition::Common { size, align })
    }

    pub fn set_size(&mut self, symbol: SymbolId, size: u32) {
        self.symbols.set_size(symbol, size);
        if let Some(printer) = self.printer() {
            printer.start_symbol_directive(".size", symbol).print_display(size).end_line();
        }
    }

    fn set_symbol_attributes(&mut self, symbol: SymbolId, info: SymbolInfo) {
        for attribute in info.attributes() {
            self.symbols.set_attribute(symbol, attribute);
            if let Some(printer) = self.printer() {
                printer.print_attribute(symbol, attribute);
            }
        }
    }

    /// Appends each stream of `fragment` to its section, and returns the position of the main
    /// stream.
    fn add_fragment(
        &mut self,
        name: Option<SymbolId>,
        section: SectionId,
        align: u32,
        mut fragment: EncodedFragment,
    ) -> Result<Position, Error> {
        let main = &mut fragment.section_fragments[0];
        main.align_log2 = main.align_log2.max(align.max(1).ilog2() as u8);
        let mut sections = SmallVec::<[(SectionId, u32); 4]>::new();
        for section_fragment in &mut fragment.section_fragments {
            let destination = section_fragment.destination.take();
            sections.push(destination.map_or((section, 0), |destination| {
                self.resolve_destination(destination, &sections)
            }));
        }
        if let Some(text_writer) = &mut self.text_writer {
            text_writer.add_fragment(name, &fragment, &sections);
        }
        let mut starts = SmallVec::<[Position; 4]>::new();
        for (section_fragment, &(id, subsection)) in
            fragment.section_fragments.into_iter().zip(&sections)
        {
            starts.push(self.append_section_fragment(id, subsection, section_fragment)?);
        }
        let rebase = |position: &mut Position| {
            let start = starts[position.area as usize];
            *position = Position { offset: start.offset.wrapping_add(position.offset), ..start };
        };

        for (symbol, directive, source_loc) in fragment.symbol_directives {
            match directive {
                SymbolDirective::Define(mut definition)
                | SymbolDirective::Assign(mut definition) => {
                    if let SymbolDefinition::Position { position, .. } = &mut definition {
                        rebase(position);
                    }
                    let result = match directive {
                        SymbolDirective::Assign(_) => self.symbols.assign(symbol, definition),
                        _ => self.symbols.define(symbol, definition),
                    };
                    result.map_err(|error| {
                        error.with_default_location(fragment.source_map.get_location(source_loc))
                    })?;
                }
                SymbolDirective::Attribute(attribute) => {
                    self.symbols.apply_attribute_directive(symbol, attribute)
                }
                SymbolDirective::WeakReference => self.weak_targets.push(symbol),
                SymbolDirective::Version(version) => self.versions.push((symbol, version)),
                SymbolDirective::AddressTag(tag) => self.symbols.force_address_tag(symbol, tag),
                SymbolDirective::Size(size) => self.symbols.set_size(symbol, size),
            }
        }
        if !fragment.source_map.is_empty() {
            self.source_maps.push((self.fixups.len(), fragment.source_map));
        }
        self.fixups.extend(fragment.fixups.into_iter().map(|mut fixup| {
            fixup.rebase(rebase);
            fixup
        }));
        Ok(starts[0])
    }

    /// Returns the section and subsection number for `destination`, given those of the preceding
    /// streams in `earlier_sections`.
    fn resolve_destination(
        &mut self,
        destination: StreamDestination,
        earlier_sections: &[(SectionId, u32)],
    ) -> (SectionId, u32) {
        match destination {
            StreamDestination::Section(header) => (self.get_or_add_section(header), 0),
            StreamDestination::Continuation { parent } => earlier_sections[parent.index()],
            StreamDestination::Subsection { parent, number } => {
                (earlier_sections[parent.index()].0, number)
            }
            StreamDestination::AssociatedSection { parent, prefix, ty, link_order, .. } => {
                let (parent_section, _) = earlier_sections[parent.index()];
                let Section { name, group, .. } = &self.sections[parent_section].header;
                let suffix: &[u8] = if name == b".text" { b"" } else { name };
                let header =
                    Section::new([prefix.as_bytes(), suffix].concat(), ty, SectionFlags::ALLOC);
                let header = Section { group: *group, ..header };
                (self.intern_section(header, Some((parent_section, link_order))), 0)
            }
        }
    }

    /// Makes the target of each `.weakref` weak, unless it is defined, global or used directly.
    fn weaken_targets(&mut self) {
        if self.weak_targets.is_empty() {
            return;
        }
        let used: FxHashSet<_> = self.fixups.iter().filter_map(|fixup| fixup.plus).collect();
        for &target in &self.weak_targets {
            if !self.symbols.is_used(target) && !used.contains(&FixupTarget::Symbol(target)) {
                self.symbols.set_attribute(target, SymbolAttribute::Binding(Binding::Weak));
            }
        }
    }

    /// Defines each undefined symbol that assembly references and that is named after a section as
    /// the start of that section.
    fn define_section_symbols(&mut self) {
        if self.source_maps.is_empty() {
            return;
        }
        let assembly_fixups =
            self.fixups.iter().filter(|fixup| fixup.source_loc != AsmSourceLoc::NONE);
        let operands = assembly_fixups.flat_map(|fixup| [fixup.plus, fixup.minus]);
        let used: FxHashSet<SymbolId> =
            operands
                .filter_map(|target| {
                    if let FixupTarget::Symbol(symbol) = target? { Some(symbol) } else { None }
                })
                .chain(self.sections.values().filter_map(|section| section.header.linked_to))
                .chain(self.symbols.list_variable_bases())
                .collect();
        for (id, section) in &self.sections {
            let symbol = self.output.names.find_symbol(&section.header.name);
            if let Some(symbol) = symbol.filter(|symbol| used.contains(symbol)) {
                self.symbols
                    .define_section_start(symbol, Position { area: id.as_u32(), offset: 0 });
            }
        }
    }

    /// Resolves references between fragments and returns the contents of the output file.
    pub fn finish(mut self) -> Result<Vec<u8>, Error> {
        self.merge_subsections()?;
        self.define_section_symbols();
        self.symbols.resolve_aliases()?;
        self.weaken_targets();
        self.apply_versions()?;
        let relocations = self.resolve_fixups()?;
        for (id, section) in &self.sections {
            let is_all_zeros = || {
                relocations[id].is_empty() && section.contents.stored.iter().all(|&byte| byte == 0)
            };
            if section.header.ty == SectionType::NOBITS && !is_all_zeros() {
                let name = String::from_utf8_lossy(&section.header.name);
                return Err(Error::new(format!(
                    "SHT_NOBITS section `{name}` contains non-zero data or relocations"
                )));
            }
        }
        match self.text_writer.take() {
            Some(text_writer) => text_writer.finish(&self),
            None => {
                self.compress_debug_sections();
                elf::write_elf(&self, &relocations)
            }
        }
    }
}

impl SectionData {
    fn new(header: Section, associated_with: Option<(SectionId, bool)>) -> SectionData {
        let (contents, regions) = Default::default();
        SectionData { header, associated_with, contents, align_log2: 0, regions }
    }

    /// Appends `section_fragment` at its required alignment and returns its offset.
    fn append(&mut self, section_fragment: SectionFragment) -> Result<u32, Error> {
        let padding =
            Alignment::data(1 << section_fragment.align_log2).compute_padding(self.contents.size);
        self.contents.extend_zeros(padding.into())?;
        self.align_log2 = self.align_log2.max(section_fragment.align_log2);
        let start = self.contents.size;
        if section_fragment.must_start_section && start != 0 {
            let name = self.header.name.escape_ascii();
            return Err(Error::new(format!(
                "`.org` takes a label here, since section `{name}` has earlier contents"
            )));
        }
        let starts_with_data = section_fragment
            .regions
            .first()
            .map_or(section_fragment.contents.size, |region| region.offset)
            != 0;
        self.contents.append(section_fragment.contents)?;
        let data = starts_with_data.then_some(MappingRegion { offset: 0, mode: None });
        for region in data.into_iter().chain(section_fragment.regions) {
            if self.regions.last().is_none_or(|last| last.mode != region.mode) {
                self.regions.push(MappingRegion { offset: start + region.offset, ..region });
            }
        }
        Ok(start)
    }
}

impl Position {
    fn section(self) -> SectionId {
        SectionId::from_u32(self.area)
    }
}
