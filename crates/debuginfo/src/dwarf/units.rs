//! Compile units, and the files of their line tables. A unit is created when it gets its first DIE.

use gimli::write::{
    self, Address, AttributeValue, FileId, FileInfo, LineProgram, LineString, Range, RangeList,
};
use gimli::{DwLang, LineEncoding};
use halfword_ir::debug::{Entity, EntityKind, IntegerField, NodeId, ReferenceField};

use super::{Die, DwarfBuilder, UnitId, truncate_at_nul};

pub(super) struct CompileUnit {
    pub id: write::UnitId,
    pub root: Die,
    pub language: DwLang,
    /// The address ranges of its functions.
    pub code_ranges: Vec<Range>,
    /// The compilation directory.
    pub directory: Vec<u8>,
}

/// A file entry of a line table.
struct SourceFile<'a> {
    directory: &'a [u8],
    name: &'a [u8],
    md5: Option<[u8; 16]>,
}

impl SourceFile<'_> {
    fn info(&self) -> Option<FileInfo> {
        self.md5.map(|md5| FileInfo { md5, ..FileInfo::default() })
    }
}

impl<'a> DwarfBuilder<'a> {
    pub(super) fn get_or_create_unit(&mut self, node: NodeId) -> Option<UnitId> {
        let entity =
            self.graph.get_entity(node).filter(|entity| entity.kind == EntityKind::CompileUnit)?;
        if let Some(root) = self.find_die(node) {
            return Some(root.unit);
        }
        // Split units cannot refer to each other, so all of a module's are merged into the first.
        let dwo_name = self.context.options.object.split_dwarf_name.as_deref();
        if let Some(first) = dwo_name.and(self.units.keys().next()) {
            return Some(first);
        }
        let file = self.get_source_file(entity.get_reference(ReferenceField::File));
        let [directory, name] =
            [file.directory, file.name].map(|text| self.intern_line_string(text));
        let line_encoding = LineEncoding::default();
        let mut program =
            LineProgram::new(self.encoding, line_encoding, directory, None, name, file.info());
        program.file_has_md5 = file.md5.is_some();
        let unit = write::Unit::new(self.encoding, program);
        let root = Die { unit: self.units.next_key(), id: unit.root(), depth: 0 };
        let (id, language) =
            (self.dwarf.units.add(unit), DwLang(entity.get_integer(IntegerField::Language) as u16));
        self.units.push(CompileUnit {
            id,
            root,
            language,
            code_ranges: Vec::new(),
            directory: file.directory.to_vec(),
        });
        self.get_cache(node).entries.insert((node, None), root);

        if let Some(dwo_name) = dwo_name {
            self.start_split_unit(root, dwo_name);
        }
        self.set_string(
            root,
            gimli::DW_AT_producer,
            entity.get_reference(ReferenceField::Producer),
        );
        self.set_attribute(root, gimli::DW_AT_language, AttributeValue::Language(language));
        for (name, text) in
            [(gimli::DW_AT_name, file.name), (gimli::DW_AT_comp_dir, file.directory)]
        {
            if !text.is_empty() {
                let string = self.intern_string(text);
                self.set_attribute(root, name, AttributeValue::StringRef(string));
            }
        }
        Some(root.unit)
    }

    pub(super) fn finish_units(&mut self) {
        for unit in self.units.keys() {
            let (root, code_ranges) =
                (self.units[unit].root, std::mem::take(&mut self.units[unit].code_ranges));
            if !code_ranges.is_empty() {
                let ranges = self.get_unit_mut(unit).ranges.add(RangeList(code_ranges));
                self.set_attribute(
                    root,
                    gimli::DW_AT_low_pc,
                    AttributeValue::Address(Address::Constant(0)),
                );
                self.set_attribute(root, gimli::DW_AT_ranges, AttributeValue::RangeListRef(ranges));
            }
        }
    }

    fn intern_line_string(&mut self, text: &[u8]) -> LineString {
        LineString::new(text, self.encoding, &mut self.dwarf.line_strings)
    }

    fn get_source_file(&self, node: Option<NodeId>) -> SourceFile<'a> {
        let entity = node.and_then(|node| self.graph.get_entity(node));
        let text = |link| {
            entity.map_or(&[][..], |file| truncate_at_nul(self.graph.get_string(file, link)))
        };
        let is_md5 = entity.is_some_and(|file| file.get_integer(IntegerField::ChecksumKind) == 1);
        let digits = str::from_utf8(text(ReferenceField::Checksum)).ok().filter(|_| is_md5);
        let md5 = digits.and_then(|digits| u128::from_str_radix(digits, 16).ok());
        let name = Some(text(ReferenceField::Name))
            .filter(|name| !name.is_empty())
            .unwrap_or(b"<unknown>");
        SourceFile {
            directory: text(ReferenceField::Directory),
            name,
            md5: md5.map(u128::to_be_bytes),
        }
    }

    /// The line table file of `entity`, which is a scope or a declaration, in `unit`.
    pub(super) fn get_file_id(&mut self, unit: UnitId, entity: Entity) -> Option<FileId> {
        let node = entity.get_reference(ReferenceField::File)?;
        if let Some(&file) = self.get_cache(node).files.get(&(node, unit)) {
            return Some(file);
        }
        let file = self.get_source_file(Some(node));
        let is_other_directory =
            !file.directory.is_empty() && file.directory != self.units[unit].directory;
        let directory = is_other_directory.then(|| self.intern_line_string(file.directory));
        let name = self.intern_line_string(file.name);
        let program = &mut self.get_unit_mut(unit).line_program;
        let directory =
            directory.map_or(program.default_directory(), |path| program.add_directory(path));
        let id = program.add_file(name, directory, file.info());
        // A table has checksums for all of its files or for none.
        program.file_has_md5 &= program.get_file_info(id).md5 != [0; 16];
        self.get_cache(node).files.insert((node, unit), id);
        Some(id)
    }
}
