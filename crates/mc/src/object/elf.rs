//! Writes an object with resolved fixups as a relocatable ELF32 file with REL relocations.
//!
//! The section headers are in this order: groups, each section followed by its relocations, the
//! address-significance table, and the tables of symbols and names. The writer needs every part
//! reserved before any is written, and in the same order.

use cranelift_entity::{EntityRef, SecondaryMap};
use object::elf;
use object::write::StringId;
use object::write::elf::{FileHeader, Rel, SectionHeader, SectionIndex, Sym, Writer};
use rustc_hash::FxHashMap;

use super::relocate::{RelocationBase, Relocations};
use super::{Object, SectionData, SectionId};
use crate::fragment::SymbolDefinition;
use crate::{
    Binding, Endian, Error, MAX_SIZE, SectionFlags, SectionGroup, SectionType, SymbolId,
    SymbolKind, Visibility, encode_leb128,
};

/// No linker needs more alignment of a section within a relocatable file.
const MAX_FILE_ALIGN_LOG2: u8 = 4;

const SHT_LLVM_ADDRSIG: u32 = 0x6fff_4c03;

/// The index, name and file offset of a content, relocation or group section.
#[derive(Clone, Copy)]
struct SectionEntry {
    index: SectionIndex,
    name: StringId,
    offset: usize,
}

struct GroupEntry {
    group: SectionGroup,
    entry: SectionEntry,
    members: Vec<SectionIndex>,
}

struct ElfFile<'a> {
    object: &'a Object<'a>,
    relocations: &'a Relocations,
    writer: Writer<'a>,
    groups: Vec<GroupEntry>,
    /// Each section, with its relocations if it has any.
    sections: Vec<(SectionEntry, Option<SectionEntry>)>,
    /// `.llvm_addrsig`, with its contents.
    significance_table: Option<(SectionEntry, Vec<u8>)>,
    symbols: Vec<Sym>,
    symbol_indices: SecondaryMap<SymbolId, u32>,
    section_symbol_indices: SecondaryMap<SectionId, u32>,
    first_global: u32,
}

pub(super) fn write_elf(object: &Object, relocations: &Relocations) -> Result<Vec<u8>, Error> {
    let relocation_names: Vec<Vec<u8>> = (object.sections.iter())
        .map(|(id, section)| match relocations[id].is_empty() {
            true => Vec::new(),
            false => [b".rel".as_slice(), &section.header.name].concat(),
        })
        .collect();
    let endian = match object.output.endian {
        Endian::Little => object::Endianness::Little,
        Endian::Big => object::Endianness::Big,
    };
    let mut bytes = Vec::new();
    let mut file = ElfFile {
        object,
        relocations,
        writer: Writer::new(endian, false, &mut bytes),
        groups: Vec::new(),
        sections: Vec::new(),
        significance_table: None,
        symbols: Vec::new(),
        symbol_indices: SecondaryMap::new(),
        section_symbol_indices: SecondaryMap::new(),
        first_global: 0,
    };
    file.assign_section_indices(&relocation_names)?;
    file.assign_symbol_indices()?;
    file.add_significance_table()?;
    file.reserve_contents()?;
    file.write_contents()?;
    file.write_section_headers()?;
    Ok(bytes)
}

fn check_name(name: &[u8]) -> Result<&[u8], Error> {
    if name.contains(&0) {
        return Err(Error::new(format!("the name `{}` contains a null byte", name.escape_ascii())));
    }
    Ok(name)
}

fn make_local_symbol(
    name: Option<StringId>,
    ty: u8,
    section: Option<SectionIndex>,
    value: u32,
) -> Sym {
    let st_shndx = if section.is_none() { elf::SHN_ABS } else { 0 };
    Sym { name, section, st_info: ty, st_other: 0, st_shndx, st_value: value.into(), st_size: 0 }
}

/// Yields the symbols of the address-significance table. A private symbol is represented by its
/// section symbol.
fn list_significant_bases(object: &Object) -> impl Iterator<Item = RelocationBase> {
    object.significant_symbols.iter().flatten().filter_map(|&id| {
        match object.symbols[id].definition {
            _ if object.symbols.is_emitted(id) => Some(RelocationBase::Symbol(id)),
            Some(SymbolDefinition::Position { position, .. }) => {
                Some(RelocationBase::Section(position.section()))
            }
            _ => None,
        }
    })
}

impl SectionData {
    fn file_alignment(&self) -> usize {
        1 << self.align_log2.min(MAX_FILE_ALIGN_LOG2)
    }

    fn file_size(&self) -> usize {
        if self.header.ty == SectionType::NOBITS { 0 } else { self.contents.size as usize }
    }
}

impl<'a> ElfFile<'a> {
    fn reserve_section(&mut self, name: &'a [u8]) -> Result<SectionEntry, Error> {
        let name = self.writer.add_section_name(check_name(name)?);
        Ok(SectionEntry { index: self.writer.reserve_section_index(), name, offset: 0 })
    }

    fn get_section_index(&self, section: SectionId) -> SectionIndex {
        self.sections[section.index()].0.index
    }

    fn assign_section_indices(&mut self, relocation_names: &'a [Vec<u8>]) -> Result<(), Error> {
        let sections = &self.object.sections;
        self.writer.reserve_null_section_index();
        let mut group_indices = FxHashMap::default();
        for group in sections.values().filter_map(|section| section.header.group) {
            if *group_indices.entry(group).or_insert(self.groups.len()) == self.groups.len() {
                let entry = self.reserve_section(b".group")?;
                self.groups.push(GroupEntry { group, entry, members: Vec::new() });
            }
        }
        for (section, relocation_name) in sections.values().zip(relocation_names) {
            let entry = self.reserve_section(&section.header.name)?;
            let relocations = if relocation_name.is_empty() {
                None
            } else {
                Some(self.reserve_section(relocation_name)?)
            };
            if let Some(group) = section.header.group {
                let members = std::iter::once(entry).chain(relocations).map(|entry| entry.index);
                self.groups[group_indices[&group]].members.extend(members);
            }
            self.sections.push((entry, relocations));
        }
        Ok(())
    }

    fn add_symbol(&mut self, symbol: Sym) -> u32 {
        let index = self.writer.reserve_symbol_index(symbol.section);
        self.symbols.push(symbol);
        index.0
    }

    fn add_name(&mut self, name: &'a [u8]) -> Result<Option<StringId>, Error> {
        Ok(Some(self.writer.add_string(check_name(name)?)))
    }

    fn assign_symbol_indices(&mut self) -> Result<(), Error> {
        let object = self.object;
        self.writer.reserve_null_symbol_index();
        if let Some(name) = &object.file_name {
            let name = self.add_name(name)?;
            self.add_symbol(make_local_symbol(name, elf::STT_FILE, None, 0));
        }
        let relocation_bases =
            self.relocations.values().flatten().map(|relocation| relocation.base);
        for base in relocation_bases.chain(list_significant_bases(object)) {
            if let RelocationBase::Section(id) = base
                && self.section_symbol_indices[id] == 0
            {
                let symbol =
                    make_local_symbol(None, elf::STT_SECTION, Some(self.get_section_index(id)), 0);
                self.section_symbol_indices[id] = self.add_symbol(symbol);
            }
        }
        self.add_mapping_symbols();
        for index in 0..self.groups.len() {
            let GroupEntry { group: SectionGroup { signature, .. }, entry, .. } =
                self.groups[index];
            if !object.symbols.is_emitted(signature) {
                let name = self.add_name(object.output.names.get_name(signature))?;
                let symbol = make_local_symbol(name, elf::STT_NOTYPE, Some(entry.index), 0);
                self.symbol_indices[signature] = self.add_symbol(symbol);
            }
        }
        let (locals, globals): (Vec<_>, Vec<_>) = (object.symbols.iter_in_order())
            .filter(|&id| object.symbols.is_emitted(id))
            .partition(|&id| object.symbols[id].binding() == Binding::Local);
        self.first_global = self.writer.symbol_count() + locals.len() as u32;
        for id in locals.into_iter().chain(globals) {
            let symbol = self.make_named_symbol(id)?;
            self.symbol_indices[id] = self.add_symbol(symbol);
        }
        Ok(())
    }

    fn get_symbol_index(&self, base: RelocationBase) -> u32 {
        match base {
            RelocationBase::None => 0,
            RelocationBase::Symbol(symbol) => self.symbol_indices[symbol],
            RelocationBase::Section(section) => self.section_symbol_indices[section],
        }
    }

    fn add_significance_table(&mut self) -> Result<(), Error> {
        if self.object.significant_symbols.is_some() {
            let indices =
                list_significant_bases(self.object).map(|base| self.get_symbol_index(base));
            let bytes = indices.flat_map(|index| encode_leb128(index.into(), false, 1)).collect();
            self.significance_table = Some((self.reserve_section(b".llvm_addrsig")?, bytes));
        }
        Ok(())
    }

    fn add_mapping_symbols(&mut self) {
        let data_symbol = self.object.output.backend.get_data_mapping_symbol();
        for (id, section) in &self.object.sections {
            let has_code = section.regions.iter().any(|region| region.mode.is_some());
            if !has_code && !section.header.flags.contains(SectionFlags::EXECUTE) {
                continue;
            }
            for region in &section.regions {
                if let Some(name) = region.mode.map_or(data_symbol, |mode| mode.mapping_symbol) {
                    let name = Some(self.writer.add_string(name.as_bytes()));
                    let section = Some(self.get_section_index(id));
                    self.add_symbol(make_local_symbol(
                        name,
                        elf::STT_NOTYPE,
                        section,
                        region.offset,
                    ));
                }
            }
        }
    }

    fn make_named_symbol(&mut self, id: SymbolId) -> Result<Sym, Error> {
        let object = self.object;
        let symbol = &object.symbols[id];
        let (mut kind, mut size) = (symbol.info.kind, symbol.size.unwrap_or(0));
        let (section, st_shndx, value) = match symbol.definition {
            Some(SymbolDefinition::Position { position, .. }) => {
                if object.sections[position.section()].header.flags.contains(SectionFlags::TLS) {
                    kind = SymbolKind::ThreadLocal;
                }
                let value = position.offset | u32::from(symbol.address_tag());
                (Some(self.get_section_index(position.section())), 0, value)
            }
            Some(SymbolDefinition::Absolute(value)) => (None, elf::SHN_ABS, value as u32),
            Some(SymbolDefinition::Common { size: common_size, align }) => {
                size = common_size;
                if kind == SymbolKind::Untyped {
                    kind = SymbolKind::Object;
                }
                (None, elf::SHN_COMMON, align)
            }
            Some(SymbolDefinition::Alias { .. }) | None => (None, elf::SHN_UNDEF, 0),
        };
        let binding = match symbol.binding() {
            Binding::Local => elf::STB_LOCAL,
            Binding::Global => elf::STB_GLOBAL,
            Binding::Weak => elf::STB_WEAK,
        };
        let ty = match kind {
            SymbolKind::Untyped => elf::STT_NOTYPE,
            SymbolKind::Object => elf::STT_OBJECT,
            SymbolKind::Function => elf::STT_FUNC,
            SymbolKind::ThreadLocal => elf::STT_TLS,
            SymbolKind::IndirectFunction => elf::STT_GNU_IFUNC,
        };
        let st_other = match symbol.info.visibility {
            Visibility::Default => elf::STV_DEFAULT,
            Visibility::Internal => elf::STV_INTERNAL,
            Visibility::Hidden => elf::STV_HIDDEN,
            Visibility::Protected => elf::STV_PROTECTED,
        };
        let name = self.add_name(object.output.names.get_name(id))?;
        let (st_info, st_value, st_size) = (binding << 4 | ty, value.into(), size.into());
        Ok(Sym { name, section, st_info, st_other, st_shndx, st_value, st_size })
    }

    fn reserve_contents(&mut self) -> Result<(), Error> {
        let writer = &mut self.writer;
        writer.reserve_symtab_section_index();
        if writer.symtab_shndx_needed() {
            writer.reserve_symtab_shndx_section_index();
        }
        writer.reserve_strtab_section_index();
        writer.reserve_shstrtab_section_index();

        writer.reserve_file_header();
        for group in &mut self.groups {
            group.entry.offset = writer.reserve_comdat(group.members.len());
        }
        for ((id, section), (entry, relocations)) in
            self.object.sections.iter().zip(&mut self.sections)
        {
            entry.offset = writer.reserve(section.file_size(), section.file_alignment());
            if let Some(entry) = relocations {
                entry.offset = writer.reserve_relocations(self.relocations[id].len(), false);
            }
        }
        if let Some((entry, bytes)) = &mut self.significance_table {
            entry.offset = writer.reserve(bytes.len(), 1);
        }
        writer.reserve_symtab();
        writer.reserve_symtab_shndx();
        writer.reserve_strtab();
        writer.reserve_shstrtab();
        writer.reserve_section_headers();
        if writer.reserved_len() > MAX_SIZE as usize {
            return Err(Error::new("the object is larger than 2 GiB"));
        }
        Ok(())
    }

    /// GNU ld honours `SHF_GNU_RETAIN` and `STT_GNU_IFUNC` only if the OS ABI is `ELFOSABI_GNU`.
    fn uses_gnu_extensions(&self) -> bool {
        let is_retained =
            |section: &SectionData| section.header.flags.contains(SectionFlags::RETAIN);
        self.object.sections.values().any(is_retained)
            || self.symbols.iter().any(|symbol| symbol.st_info & 0xf == elf::STT_GNU_IFUNC)
    }

    fn write_contents(&mut self) -> Result<(), Error> {
        let header = FileHeader {
            os_abi: if self.uses_gnu_extensions() { elf::ELFOSABI_GNU } else { elf::ELFOSABI_NONE },
            abi_version: 0,
            e_type: elf::ET_REL,
            e_machine: self.object.output.backend.get_elf_machine(),
            e_entry: 0,
            e_flags: self.object.elf_flags,
        };
        let writer = &mut self.writer;
        writer.write_file_header(&header).map_err(|error| Error::new(error.to_string()))?;
        for GroupEntry { group, members, .. } in &self.groups {
            writer.write_align(4);
            if group.comdat {
                writer.write_comdat_header();
            } else {
                writer.write(&[0; 4]);
            }
            members.iter().for_each(|&member| writer.write_comdat_entry(member));
        }
        for ((id, section), (entry, relocations)) in self.object.sections.iter().zip(&self.sections)
        {
            let writer = &mut self.writer;
            writer.pad_until(entry.offset);
            if section.file_size() != 0 {
                writer.write(&section.contents.stored);
                writer.pad_until(entry.offset + section.file_size());
            }
            if relocations.is_some() {
                writer.write_align_relocation();
            }
            for relocation in &self.relocations[id] {
                let r_sym = self.get_symbol_index(relocation.base);
                let (r_offset, r_type) = (relocation.offset.into(), relocation.ty.into());
                self.writer.write_relocation(false, &Rel { r_offset, r_sym, r_type, r_addend: 0 });
            }
        }
        let writer = &mut self.writer;
        if let Some((_, bytes)) = &self.significance_table {
            writer.write(bytes);
        }
        writer.write_null_symbol();
        self.symbols.iter().for_each(|symbol| writer.write_symbol(symbol));
        writer.write_symtab_shndx();
        writer.write_strtab();
        writer.write_shstrtab();
        Ok(())
    }

    /// Returns the `SHF_LINK_ORDER` target of `section`, if it has one.
    fn get_linked_section(&self, section: &SectionData) -> Result<Option<SectionId>, Error> {
        let Some(symbol) = section.header.linked_to else {
            return Ok(section.associated_with.and_then(|(id, ordered)| ordered.then_some(id)));
        };
        match self.object.symbols[symbol].definition {
            Some(SymbolDefinition::Position { position, .. }) => Ok(Some(position.section())),
            _ => {
                let name = self.object.output.names.display_name(symbol);
                Err(Error::new(format!("a section is linked to `{name}`, which is in no section")))
            }
        }
    }

    fn write_section_headers(&mut self) -> Result<(), Error> {
        let symtab = self.writer.symtab_index();
        let make_header =
            |entry: SectionEntry, sh_type, sh_flags: u32, size: usize| SectionHeader {
                name: Some(entry.name),
                sh_type,
                sh_flags: sh_flags.into(),
                sh_addr: 0,
                sh_offset: entry.offset as u64,
                sh_size: size as u64,
                sh_link: symtab.0,
                sh_info: 0,
                sh_addralign: 4,
                sh_entsize: 0,
            };
        self.writer.write_null_section_header();
        for GroupEntry { group, entry, members } in &self.groups {
            self.writer.write_section_header(&SectionHeader {
                sh_info: self.symbol_indices[group.signature],
                sh_entsize: 4,
                ..make_header(*entry, elf::SHT_GROUP, 0, 4 * (members.len() + 1))
            });
        }
        for ((id, section), &(entry, relocations)) in
            self.object.sections.iter().zip(&self.sections)
        {
            let link = self.get_linked_section(section)?.map(|id| self.get_section_index(id).0);
            let group_flag = section.header.group.map_or(0, |_| elf::SHF_GROUP);
            let flags =
                section.header.flags.bits() | group_flag | link.map_or(0, |_| elf::SHF_LINK_ORDER);
            self.writer.write_section_header(&SectionHeader {
                sh_link: link.unwrap_or(0),
                sh_addralign: 1 << section.align_log2,
                sh_entsize: section.header.entry_size.into(),
                ..make_header(entry, section.header.ty.0, flags, section.contents.size as usize)
            });
            if let Some(table) = relocations {
                let entry_size = size_of::<elf::Rel32<object::Endianness>>();
                let size = entry_size * self.relocations[id].len();
                self.writer.write_section_header(&SectionHeader {
                    sh_info: entry.index.0,
                    sh_entsize: entry_size as u64,
                    ..make_header(table, elf::SHT_REL, elf::SHF_INFO_LINK | group_flag, size)
                });
            }
        }
        if let Some((entry, bytes)) = &self.significance_table {
            self.writer.write_section_header(&SectionHeader {
                sh_addralign: 1,
                ..make_header(*entry, SHT_LLVM_ADDRSIG, elf::SHF_EXCLUDE, bytes.len())
            });
        }
        self.writer.write_symtab_section_header(self.first_global);
        self.writer.write_symtab_shndx_section_header();
        self.writer.write_strtab_section_header();
        self.writer.write_shstrtab_section_header();
        Ok(())
    }
}
