//! Section headers, and the streams that direct a buffer's items to sections.

use cranelift_entity::{EntityRef, entity_impl};
use object::elf;
use rustc_hash::FxHashMap;

use crate::SymbolId;

/// An ELF section type. Targets define further ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SectionType(pub u32);

impl SectionType {
    pub const PROGBITS: SectionType = SectionType(elf::SHT_PROGBITS);
    /// Zero-initialised contents that occupy no space in the file.
    pub const NOBITS: SectionType = SectionType(elf::SHT_NOBITS);
    pub const NOTE: SectionType = SectionType(elf::SHT_NOTE);
    pub const INIT_ARRAY: SectionType = SectionType(elf::SHT_INIT_ARRAY);
    pub const FINI_ARRAY: SectionType = SectionType(elf::SHT_FINI_ARRAY);
    pub const PREINIT_ARRAY: SectionType = SectionType(elf::SHT_PREINIT_ARRAY);

    /// The types that assembly text can name.
    pub(crate) const NAMES: [(&str, SectionType); 6] = [
        ("progbits", Self::PROGBITS),
        ("nobits", Self::NOBITS),
        ("note", Self::NOTE),
        ("init_array", Self::INIT_ARRAY),
        ("fini_array", Self::FINI_ARRAY),
        ("preinit_array", Self::PREINIT_ARRAY),
    ];
}

bitflags::bitflags! {
    /// ELF section flags. Those for groups and link order follow from the fields of a [`Section`].
    /// A target may set processor-specific bits as well.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Default)]
    pub struct SectionFlags: u32 {
        const WRITE = elf::SHF_WRITE;
        const ALLOC = elf::SHF_ALLOC;
        const EXECUTE = elf::SHF_EXECINSTR;
        const MERGE = elf::SHF_MERGE;
        const STRINGS = elf::SHF_STRINGS;
        /// Set only for a section that is linked to no symbol.
        const LINK_ORDER = elf::SHF_LINK_ORDER;
        const TLS = elf::SHF_TLS;
        /// Survives the linker's garbage collection.
        const RETAIN = elf::SHF_GNU_RETAIN;
        const EXCLUDE = elf::SHF_EXCLUDE;
    }
}

impl SectionFlags {
    /// The letters that stand for flags in assembly text.
    pub(crate) const LETTERS: [(u8, SectionFlags); 8] = [
        (b'a', Self::ALLOC),
        (b'e', Self::EXCLUDE),
        (b'w', Self::WRITE),
        (b'x', Self::EXECUTE),
        (b'M', Self::MERGE),
        (b'S', Self::STRINGS),
        (b'T', Self::TLS),
        (b'R', Self::RETAIN),
    ];
}

/// Sections that a linker keeps or discards together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SectionGroup {
    pub signature: SymbolId,
    /// Whether the linker keeps only one of the groups that have this signature.
    pub comdat: bool,
}

/// A section of an object.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Section {
    pub name: Vec<u8>,
    pub ty: SectionType,
    pub flags: SectionFlags,
    /// The size of each constant or character in a mergeable section, otherwise zero.
    pub entry_size: u32,
    pub group: Option<SectionGroup>,
    /// The `SHF_LINK_ORDER` symbol, whose section determines this one's order and liveness.
    pub linked_to: Option<SymbolId>,
    /// A unique ID that distinguishes this section from others of the same name.
    pub unique: Option<u32>,
}

impl Section {
    pub fn new(name: impl Into<Vec<u8>>, ty: SectionType, flags: SectionFlags) -> Section {
        let name = name.into();
        Section { name, ty, flags, entry_size: 0, group: None, linked_to: None, unique: None }
    }

    /// A section with the type and flags that its name conventionally implies.
    pub fn from_standard_name(name: impl Into<Vec<u8>>) -> Section {
        use {SectionFlags as Flags, SectionType as Type};
        const CODE: Flags = Flags::ALLOC.union(Flags::EXECUTE);
        const DATA: Flags = Flags::ALLOC.union(Flags::WRITE);
        const STANDARD_SECTIONS: [(&str, Type, Flags); 15] = [
            (".text", Type::PROGBITS, CODE),
            (".init", Type::PROGBITS, CODE),
            (".fini", Type::PROGBITS, CODE),
            (".rodata", Type::PROGBITS, Flags::ALLOC),
            (".rodata1", Type::PROGBITS, Flags::ALLOC),
            (".data", Type::PROGBITS, DATA),
            (".data1", Type::PROGBITS, DATA),
            (".bss", Type::NOBITS, DATA),
            (".tdata", Type::PROGBITS, DATA.union(Flags::TLS)),
            (".tbss", Type::NOBITS, DATA.union(Flags::TLS)),
            (".init_array", Type::INIT_ARRAY, DATA),
            (".fini_array", Type::FINI_ARRAY, DATA),
            (".preinit_array", Type::PREINIT_ARRAY, DATA),
            (".note.GNU-stack", Type::PROGBITS, Flags::empty()),
            (".note", Type::NOTE, Flags::empty()),
        ];
        let name = name.into();
        let has_prefix = |prefix: &str| {
            name.strip_prefix(prefix.as_bytes())
                .is_some_and(|suffix| matches!(suffix, [] | [b'.', ..]))
        };
        match STANDARD_SECTIONS.into_iter().find(|(prefix, ..)| has_prefix(prefix)) {
            Some((_, ty, flags)) => Section::new(name, ty, flags),
            None => Section::new(name, Type::PROGBITS, Flags::empty()),
        }
    }
}

/// Identifies the items of a buffer that go to one section.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SectionStream(u32);
entity_impl!(SectionStream, "stream");

impl SectionStream {
    /// Goes to the section that the caller specifies when adding the fragment to an object.
    pub const MAIN: SectionStream = SectionStream(0);
}

/// The streams of one buffer, one for each destination.
#[derive(Clone, Default)]
pub(crate) struct StreamTable {
    destinations: Vec<StreamDestination>,
    streams: FxHashMap<StreamDestination, SectionStream>,
}

impl StreamTable {
    pub fn count(&self) -> usize {
        self.destinations.len() + 1
    }

    pub fn find_or_add(&mut self, destination: StreamDestination) -> SectionStream {
        *self.streams.entry(destination).or_insert_with_key(|destination| {
            self.destinations.push(destination.clone());
            SectionStream::new(self.destinations.len())
        })
    }

    pub fn get_destination(&self, stream: SectionStream) -> Option<&StreamDestination> {
        self.destinations.get(stream.index().checked_sub(1)?)
    }
}

/// The section that a stream other than the main one is written to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum StreamDestination {
    Section(Section),
    /// The section of an earlier stream, after the contents of all its subsections with a lower
    /// `number`. That stream is subsection 0.
    Subsection {
        parent: SectionStream,
        number: u32,
    },
    /// The subsection of an earlier stream, after that stream's contents.
    Continuation {
        parent: SectionStream,
    },
    /// A metadata section, such as an unwind index, for the section of stream `parent`. It is in
    /// the same group, and its name is `prefix` followed by that section's name.
    AssociatedSection {
        parent: SectionStream,
        prefix: &'static str,
        ty: SectionType,
        link_order: bool,
        /// Whether assembly output omits the section directive, because the directives that
        /// populate the section imply it.
        implied: bool,
    },
}
