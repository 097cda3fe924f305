//! Encoded code or data, produced on any thread and later added to an object.
//!
//! A fragment is independent of its final offset, provided that each of its section fragments gets
//! its required alignment. References that it cannot resolve internally remain as fixups.

use std::sync::Arc;

use crate::assembler::ParseEffects;
use crate::{
    AsmSourceLoc, AsmSourceMap, Error, FixupKind, IsaMode, OffsetMark, RelocatableValue,
    RelocationSpecifier, StreamDestination, SymbolAttribute, SymbolId, SymbolOrLabel,
    SymbolVersion,
};

/// The maximum size of a section or an object, in bytes.
pub const MAX_SIZE: u32 = i32::MAX as u32;

pub(crate) fn section_too_large_error() -> Error {
    Error::new("a section is larger than 2 GiB")
}

/// Bytes whose trailing zeros need not be stored.
#[derive(Clone, Default)]
pub(crate) struct SectionContents {
    pub stored: Vec<u8>,
    pub size: u32,
}

impl SectionContents {
    pub fn extend_zeros(&mut self, count: u64) -> Result<(), Error> {
        let size = count.saturating_add(self.size.into());
        self.size = u32::try_from(size)
            .ok()
            .filter(|&size| size <= MAX_SIZE)
            .ok_or_else(section_too_large_error)?;
        Ok(())
    }

    #[inline]
    pub fn extend(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let start = self.size as usize;
        self.extend_zeros(bytes.len() as u64)?;
        if !bytes.is_empty() {
            self.stored.resize(start, 0);
            self.stored.extend_from_slice(bytes);
        }
        Ok(())
    }

    pub fn append(&mut self, other: SectionContents) -> Result<(), Error> {
        if self.size == 0 {
            *self = other;
            return Ok(());
        }
        self.extend(&other.stored)?;
        self.extend_zeros(u64::from(other.size) - other.stored.len() as u64)
    }
}

/// An offset in an area: a section fragment or, once the fragment is in an object, a section.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Position {
    pub area: u32,
    pub offset: u32,
}

/// A [`SymbolOrLabel`] with the label resolved to its position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum FixupTarget {
    Symbol(SymbolId),
    Position(Position),
}

/// An unresolved fixup: its position, kind and relocatable value.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fixup {
    pub position: Position,
    pub kind: FixupKind,
    pub plus: Option<FixupTarget>,
    pub minus: Option<FixupTarget>,
    pub addend: i64,
    pub specifier: RelocationSpecifier,
    pub source_loc: AsmSourceLoc,
}

impl Fixup {
    /// Applies `rebase` to each position in the fixup.
    pub fn rebase(&mut self, rebase: impl Fn(&mut Position)) {
        rebase(&mut self.position);
        for target in [&mut self.plus, &mut self.minus] {
            if let Some(FixupTarget::Position(position)) = target {
                rebase(position);
            }
        }
    }
}

/// The value of a symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SymbolDefinition {
    /// `address_tag` applies only if the symbol's type is a function.
    Position {
        position: Position,
        address_tag: u8,
    },
    Absolute(i64),
    Alias {
        base: SymbolId,
        addend: i64,
    },
    Common {
        size: u32,
        align: u32,
    },
}

/// A change that a fragment makes to a symbol's table entry.
#[derive(Clone, Copy, Debug)]
pub(crate) enum SymbolDirective {
    Define(SymbolDefinition),
    /// Like `Define`, but a later assignment replaces the value.
    Assign(SymbolDefinition),
    Version(SymbolVersion),
    /// The symbol is the target of a `.weakref`.
    WeakReference,
    /// Overrides the address tag implied by the mode at the symbol's address.
    AddressTag(u8),
    Attribute(SymbolAttribute),
    Size(u32),
}

/// The start of a range of instructions in one mode, or of data. It becomes a mapping symbol.
#[derive(Clone, Copy, Debug)]
pub(crate) struct MappingRegion {
    pub offset: u32,
    pub mode: Option<&'static IsaMode>,
}

/// The contribution of a fragment to one section.
#[derive(Default)]
pub(crate) struct SectionFragment {
    /// `None` for the main stream.
    pub destination: Option<StreamDestination>,
    pub contents: SectionContents,
    pub align_log2: u8,
    /// Whether `.org` relies on nothing preceding the part in its section.
    pub must_start_section: bool,
    /// Anything before the first region is data.
    pub regions: Vec<MappingRegion>,
}

/// The assembly text of a fragment.
#[derive(Default)]
pub(crate) struct FragmentText {
    /// Directives that must precede the fragment's symbol.
    pub preamble: Vec<u8>,
    pub body: Vec<u8>,
    /// Each offset in `body` where the stream changes, with the index of the new section fragment.
    pub switches: Vec<(usize, u32)>,
}

/// Encoded code or data, with its unresolved fixups and symbol definitions.
#[derive(Default)]
pub struct EncodedFragment {
    /// Indexed by stream, so the main stream is first.
    pub(crate) section_fragments: Vec<SectionFragment>,
    pub(crate) fixups: Vec<Fixup>,
    pub(crate) symbol_directives: Vec<(SymbolId, SymbolDirective, AsmSourceLoc)>,
    pub(crate) address_tag: u8,
    pub(crate) marks: Vec<(OffsetMark, u32)>,
    pub(crate) source_map: AsmSourceMap,
    pub(crate) inline_asm_effects: Option<Arc<ParseEffects>>,
    /// `None` for plain data, whose text is derived from its bytes.
    pub(crate) text: Option<Box<FragmentText>>,
}

impl EncodedFragment {
    /// Plain data of `size` bytes: `bytes`, then zeros.
    pub fn from_data(mut bytes: Vec<u8>, size: u64) -> Result<EncodedFragment, Error> {
        let mut contents = SectionContents::default();
        contents.extend_zeros(size)?;
        bytes.truncate(contents.size as usize);
        contents.stored = bytes;
        Ok(EncodedFragment {
            section_fragments: vec![SectionFragment { contents, ..SectionFragment::default() }],
            ..EncodedFragment::default()
        })
    }

    /// Adds a fixup of `size` bytes at `offset` in plain data. `value` must not reference labels.
    pub fn add_data_fixup(
        &mut self,
        offset: u32,
        size: u8,
        value: RelocatableValue,
    ) -> Result<(), Error> {
        let contents = &mut self.section_fragments[0].contents;
        let end = offset as usize + usize::from(size);
        if !matches!(size, 1 | 2 | 4 | 8) || end > contents.size as usize {
            return Err(Error::new(format!("no address fits in {size} bytes at offset {offset}")));
        }
        contents.stored.resize(end.max(contents.stored.len()), 0);
        let to_fixup_target = |term| match term {
            SymbolOrLabel::Symbol(symbol) => Ok(FixupTarget::Symbol(symbol)),
            SymbolOrLabel::Label(_) => Err(Error::new("plain data refers to a label")),
        };
        self.fixups.push(Fixup {
            position: Position { area: 0, offset },
            kind: FixupKind::Data { size },
            plus: value.plus.map(to_fixup_target).transpose()?,
            minus: value.minus.map(to_fixup_target).transpose()?,
            addend: value.addend,
            specifier: value.specifier,
            source_loc: AsmSourceLoc::NONE,
        });
        Ok(())
    }

    /// The size of the main stream.
    pub fn size(&self) -> u32 {
        self.section_fragments[0].contents.size
    }

    /// The alignment in bytes that the main stream requires.
    pub fn get_alignment(&self) -> u32 {
        1 << self.section_fragments[0].align_log2
    }

    /// The bytes of the main stream before relocation. Trailing zeros may be omitted.
    pub fn bytes(&self) -> &[u8] {
        &self.section_fragments[0].contents.stored
    }

    /// The assembler state that the function's inline assembly read and modified, if it has any.
    pub fn get_inline_asm_effects(&self) -> Option<&ParseEffects> {
        self.inline_asm_effects.as_deref()
    }

    /// Each mark with its offset in its stream, in order.
    pub fn marks(&self) -> &[(OffsetMark, u32)] {
        &self.marks
    }
}
