//! Code or data before layout: a function, module-level assembly or a whole assembly file.
//!
//! An [`AsmBuffer`] is a flat list of items with its own label namespace. Items go to the main
//! stream until an [`AsmItem::SwitchStream`] selects another section, so a function and the tables
//! that reference its labels are laid out together.

use std::fmt::Debug;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};

use crate::assembler::ParseEffects;
use crate::section::StreamTable;
use crate::{
    AsmSourceLoc, AsmSourceMap, CfiInstruction, Error, Expr, ExprId, Inst, IsaMode, Label,
    RelocatableValue, SectionStream, StreamDestination, SymbolAttribute, SymbolId, SymbolVersion,
};

/// The instruction and directive types of a target.
pub trait InstructionSet {
    type Op: Copy + Debug;
    /// A parsed target directive, such as a mode change or an unwind operation.
    type Directive: Copy + Debug;
}

/// The targets of one indexed jump.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct JumpTable(u32);
entity_impl!(JumpTable, "table");

/// A caller-defined identifier for a position whose final offset is reported, as for a line table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OffsetMark(pub u32);

/// Padding up to a multiple of a power of two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Alignment {
    pub log2: u8,
    /// The padding byte. If it is `None`, the padding is no-op instructions.
    pub fill: Option<u8>,
    /// The maximum padding. If more is needed, none is inserted.
    pub max_padding: u32,
}

impl Alignment {
    /// Padding that may be executed. `bytes` is a power of two.
    pub fn code(bytes: u32) -> Alignment {
        Alignment { log2: bytes.ilog2() as u8, fill: None, max_padding: u32::MAX }
    }

    /// Padding with zeros. `bytes` is a power of two.
    pub fn data(bytes: u32) -> Alignment {
        Alignment { fill: Some(0), ..Alignment::code(bytes) }
    }

    pub fn compute_padding(self, offset: u32) -> u32 {
        let padding = offset.wrapping_neg() & ((1 << self.log2) - 1);
        if padding <= self.max_padding { padding } else { 0 }
    }
}

/// A byte range of a file. It is read only after layout has checked the section size.
pub(crate) struct FileRange {
    pub path: PathBuf,
    pub start: u64,
    pub size: u32,
}

impl FileRange {
    pub fn read(&self) -> Result<Vec<u8>, Error> {
        let read_range = || -> io::Result<Vec<u8>> {
            let (mut file, mut bytes) = (File::open(&self.path)?, vec![0; self.size as usize]);
            file.seek(SeekFrom::Start(self.start))?;
            file.read_exact(&mut bytes).map(|()| bytes)
        };
        read_range()
            .map_err(|error| Error::new(format!("cannot read `{}`: {error}", self.path.display())))
    }
}

/// One element of a [`AsmBuffer`].
#[derive(Clone, Debug)]
pub enum AsmItem<O, D> {
    Inst(Inst<O>),
    Directive(D),
    /// A label that is local to this buffer, such as a branch target.
    Label(Label),
    /// Defines a symbol, which other buffers can reference.
    Symbol(SymbolId),
    /// Records the offset of this position. Marks never affect the generated code.
    Mark(OffsetMark),
    Align(Alignment),
    /// Like `Align`, but pads with an integer of 2 or 4 bytes, after zeros up to a multiple of that.
    AlignWithPattern {
        alignment: Alignment,
        size: u8,
        pattern: u32,
    },
    /// A range of [`AsmBuffer::bytes`].
    Bytes(Range<usize>),
    /// Like `Bytes`, but assembly output has one `.ascii` directive for the whole range.
    String(Range<usize>),
    /// A statement for an external assembler: a range of [`AsmBuffer::bytes`], and its assumed size.
    Verbatim {
        text: Range<usize>,
        size: u8,
    },
    /// `.reloc`: a relocation of type `ty`, given by name and number, that changes no bytes.
    Relocation {
        address: ExprId,
        ty: &'static (&'static str, u8),
        value: ExprId,
    },
    /// An index into the `.incbin` file ranges of the buffer.
    IncludedFile(usize),
    /// `count` copies of an integer of `size` bytes.
    Fill {
        count: ExprId,
        size: u8,
        pattern: u64,
    },
    /// Bytes up to an offset from the start of the stream, or up to an address in it.
    FillTo {
        end: ExprId,
        byte: u8,
    },
    /// An integer or address of 1, 2, 4 or 8 bytes.
    Value {
        size: u8,
        value: ExprId,
    },
    Leb128 {
        signed: bool,
        value: ExprId,
    },
    Cfi(CfiInstruction),
    /// Directs the following items to another stream.
    SwitchStream(SectionStream),
    Attribute(SymbolId, SymbolAttribute),
    Size(SymbolId, ExprId),
    Version(SymbolId, SymbolVersion),
    /// Defines `alias` as `target`, which is weak if it is undefined and has no direct reference.
    WeakReference {
        alias: SymbolId,
        target: SymbolId,
    },
    /// Marks a symbol as a function in the given mode, regardless of the mode at its address.
    FunctionMode(SymbolId, &'static IsaMode),
    /// Defines a symbol as a constant or as an alias of an address.
    Equate(SymbolId, ExprId),
    Common {
        symbol: SymbolId,
        size: u32,
        align: u32,
    },
    /// Sets the assembly source location of the following items.
    SourceLoc(AsmSourceLoc),
}

/// The [`AsmItem`] type of target `T`.
pub type TargetAsmItem<T> = AsmItem<<T as InstructionSet>::Op, <T as InstructionSet>::Directive>;

/// A sequence of instructions, directives and data that is laid out as a unit.
pub struct AsmBuffer<T: InstructionSet> {
    pub items: Vec<TargetAsmItem<T>>,
    pub exprs: PrimaryMap<ExprId, Expr>,
    pub jump_tables: PrimaryMap<JumpTable, Vec<Label>>,
    pub bytes: Vec<u8>,
    pub source_map: AsmSourceMap,
    /// The assembler state that the function's inline assembly read and modified, if it has any.
    pub(crate) inline_asm_effects: Option<Arc<ParseEffects>>,
    pub(crate) files: Vec<FileRange>,
    pub(crate) streams: StreamTable,
    pub(crate) label_count: usize,
}

impl<T: InstructionSet> Default for AsmBuffer<T> {
    fn default() -> Self {
        AsmBuffer::with_labels(0)
    }
}

impl<T: InstructionSet> AsmBuffer<T> {
    /// Creates an empty buffer with `label_count` labels preallocated, such as one for each block.
    pub fn with_labels(label_count: usize) -> Self {
        AsmBuffer {
            items: Vec::new(),
            exprs: PrimaryMap::new(),
            jump_tables: PrimaryMap::new(),
            bytes: Vec::new(),
            source_map: AsmSourceMap::default(),
            inline_asm_effects: None,
            files: Vec::new(),
            streams: StreamTable::default(),
            label_count,
        }
    }

    pub fn new_label(&mut self) -> Label {
        self.label_count += 1;
        Label::new(self.label_count - 1)
    }

    pub fn get_or_add_stream(&mut self, destination: StreamDestination) -> SectionStream {
        self.streams.find_or_add(destination)
    }

    pub fn stream_count(&self) -> usize {
        self.streams.count()
    }

    /// Returns the destination of `stream`, or `None` for the main stream.
    pub fn get_destination(&self, stream: SectionStream) -> Option<&StreamDestination> {
        self.streams.get_destination(stream)
    }

    pub fn add_expr(&mut self, value: RelocatableValue) -> ExprId {
        self.exprs.push(Expr::Value(value))
    }

    #[inline]
    pub fn push(&mut self, item: TargetAsmItem<T>) {
        self.items.push(item);
    }

    #[inline]
    pub fn emit_inst(&mut self, inst: Inst<T::Op>) {
        self.push(AsmItem::Inst(inst));
    }

    pub fn emit_directive(&mut self, directive: T::Directive) {
        self.push(AsmItem::Directive(directive));
    }

    /// Binds `label` to the current position.
    pub fn bind_label(&mut self, label: Label) {
        self.push(AsmItem::Label(label));
    }

    /// Creates a label and binds it to the current position.
    pub fn bind_new_label(&mut self) -> Label {
        let label = self.new_label();
        self.bind_label(label);
        label
    }

    pub fn emit_bytes(&mut self, bytes: &[u8]) {
        let start = self.bytes.len();
        self.bytes.extend_from_slice(bytes);
        match self.items.last_mut() {
            Some(AsmItem::Bytes(range)) if range.end == start => range.end = self.bytes.len(),
            _ => self.push(AsmItem::Bytes(start..self.bytes.len())),
        }
    }

    pub fn emit_zeros(&mut self, count: u32) {
        let count = self.add_expr(RelocatableValue::constant(count.into()));
        self.push(AsmItem::Fill { count, size: 1, pattern: 0 });
    }

    pub fn emit_value(&mut self, size: u8, value: RelocatableValue) {
        let value = self.add_expr(value);
        self.push(AsmItem::Value { size, value });
    }

    pub fn emit_uleb128(&mut self, value: RelocatableValue) {
        let value = self.add_expr(value);
        self.push(AsmItem::Leb128 { signed: false, value });
    }
}
