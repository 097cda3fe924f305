//! Types and their layout in memory.
//!
//! Scalar and vector types are stored inline. Structures and arrays are interned structurally in
//! [`Types`], not by name, so structurally equal types always compare equal.

use std::sync::{PoisonError, RwLock};

use cranelift_entity::entity_impl;
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    Int(u16),
    Float(FloatType),
    Ptr,
    Vector(ElementType, u16),
    Aggregate(AggregateId),
    /// The results of a multi-result legal instruction, extracted with
    /// [`Op::Result`](crate::Op::Result).
    Tuple,
    /// An untyped 128-bit vector register value, which only [`Op::Machine`](crate::Op::Machine)
    /// interprets.
    V128,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatType {
    Half,
    BFloat,
    Single,
    Double,
    Quad,
}

/// The type of a vector's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ElementType {
    Int(u16),
    Float(FloatType),
    Ptr,
}

impl Type {
    pub const I1: Type = Type::Int(1);
    pub const I8: Type = Type::Int(8);
    pub const I16: Type = Type::Int(16);
    pub const I32: Type = Type::Int(32);
    pub const I64: Type = Type::Int(64);
    pub const F32: Type = Type::Float(FloatType::Single);
    pub const F64: Type = Type::Float(FloatType::Double);

    /// The element type of a vector, or `self` for any other type.
    pub fn scalar_type(self) -> Type {
        match self {
            Type::Vector(element_type, _) => element_type.into(),
            other => other,
        }
    }

    pub fn as_element_type(self) -> Option<ElementType> {
        match self {
            Type::Int(bits) => Some(ElementType::Int(bits)),
            Type::Float(float) => Some(ElementType::Float(float)),
            Type::Ptr => Some(ElementType::Ptr),
            _ => None,
        }
    }
}

impl From<ElementType> for Type {
    fn from(element_type: ElementType) -> Type {
        match element_type {
            ElementType::Int(bits) => Type::Int(bits),
            ElementType::Float(float) => Type::Float(float),
            ElementType::Ptr => Type::Ptr,
        }
    }
}

impl FloatType {
    pub fn bits(self) -> u32 {
        match self {
            FloatType::Half | FloatType::BFloat => 16,
            FloatType::Single => 32,
            FloatType::Double => 64,
            FloatType::Quad => 128,
        }
    }
}

/// An alignment in bytes: a power of two.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Default)]
pub struct Align(u8);

impl std::fmt::Debug for Align {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "Align({})", self.bytes())
    }
}

impl Align {
    pub const BYTE: Align = Align(0);
    pub const HALFWORD: Align = Align(1);
    pub const WORD: Align = Align(2);
    pub const DOUBLEWORD: Align = Align(3);

    /// `None` unless `bytes` is a power of two that fits a 32-bit address.
    pub fn new(bytes: u64) -> Option<Align> {
        (bytes.is_power_of_two() && bytes <= 1 << 31).then(|| Align(bytes.trailing_zeros() as u8))
    }

    pub fn bytes(self) -> u32 {
        1 << self.0
    }

    pub fn log2(self) -> u8 {
        self.0
    }

    /// The alignment of an address `offset` bytes after one with this alignment.
    pub fn at_offset(self, offset: u64) -> Align {
        Align(self.0.min(offset.trailing_zeros() as u8))
    }

    /// Rounds `size` up to a multiple of this alignment, saturating at `u64::MAX`.
    pub fn round_up(self, size: u64) -> u64 {
        size.checked_next_multiple_of(self.bytes().into()).unwrap_or(u64::MAX)
    }
}

/// The sizes and alignments specified by a module's data layout string.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DataLayout {
    pub big_endian: bool,
    pub pointer_bits: u32,
    /// Alignments of integers, by ascending width in bits. Never empty.
    pub int_alignments: Vec<(u32, Align)>,
    /// Alignments of floats by width in bits. Other widths are aligned to their size.
    pub float_alignments: Vec<(u32, Align)>,
    /// Alignments of vectors by width in bits. Other widths are aligned to their size.
    pub vector_alignments: Vec<(u32, Align)>,
}

impl Default for DataLayout {
    /// The layout of little-endian 32-bit embedded ABIs.
    fn default() -> DataLayout {
        DataLayout {
            big_endian: false,
            pointer_bits: 32,
            int_alignments: vec![
                (8, Align::BYTE),
                (16, Align::HALFWORD),
                (32, Align::WORD),
                (64, Align::DOUBLEWORD),
            ],
            float_alignments: Vec::new(),
            vector_alignments: vec![(128, Align::DOUBLEWORD)],
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct AggregateId(u32);
entity_impl!(AggregateId, "aggregate");

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum AggregateKind {
    Array { element: Type, len: u64 },
    Struct { fields: Box<[Type]>, packed: bool },
}

/// A structure or array type with its layout. Sizes saturate, so that callers can reject oversized
/// types.
#[derive(Clone, Debug)]
pub struct Aggregate {
    pub kind: AggregateKind,
    pub size: u64,
    pub align: Align,
    /// Aggregate nesting depth, including this type.
    pub depth: u32,
    /// The offset of each field of a structure; empty for an array.
    offsets: Box<[u64]>,
}

/// A module's interned aggregate types, shared by the threads that parse its function bodies.
#[derive(Default)]
pub struct Types {
    layout: DataLayout,
    aggregates: boxcar::Vec<Aggregate>,
    ids: RwLock<FxHashMap<AggregateKind, AggregateId>>,
}

impl Clone for Types {
    fn clone(&self) -> Types {
        let ids = self.ids.read().unwrap_or_else(PoisonError::into_inner);
        let (layout, aggregates) = (self.layout.clone(), self.aggregates.clone());
        Types { layout, aggregates, ids: RwLock::new(ids.clone()) }
    }
}

impl Types {
    pub fn new(layout: DataLayout) -> Types {
        Types { layout, ..Types::default() }
    }

    pub fn layout(&self) -> &DataLayout {
        &self.layout
    }

    /// Returns the unique type for `kind`, computing its layout on first use.
    pub fn intern(&self, kind: AggregateKind) -> Type {
        if let Some(&id) = self.ids.read().unwrap_or_else(PoisonError::into_inner).get(&kind) {
            return Type::Aggregate(id);
        }
        let mut ids = self.ids.write().unwrap_or_else(PoisonError::into_inner);
        let insert_aggregate = |kind: &AggregateKind| {
            AggregateId(self.aggregates.push(self.compute_layout(kind)) as u32)
        };
        Type::Aggregate(*ids.entry(kind).or_insert_with_key(insert_aggregate))
    }

    fn compute_layout(&self, kind: &AggregateKind) -> Aggregate {
        let (mut size, mut align, mut offsets) = (0, Align::BYTE, Vec::new());
        match kind {
            AggregateKind::Array { element, len } => {
                (size, align) = (
                    self.get_alloc_size(*element).saturating_mul(*len),
                    self.get_abi_align(*element),
                );
            }
            AggregateKind::Struct { fields, packed } => {
                for &field in fields {
                    let field_align = if *packed { Align::BYTE } else { self.get_abi_align(field) };
                    let offset = field_align.round_up(size);
                    offsets.push(offset);
                    size = offset.saturating_add(self.get_alloc_size(field));
                    align = align.max(field_align);
                }
            }
        }
        let members = match kind {
            AggregateKind::Array { element, .. } => std::slice::from_ref(element),
            AggregateKind::Struct { fields, .. } => fields,
        };
        let get_depth = |member: &Type| match *member {
            Type::Aggregate(id) => self.get_aggregate(id).depth,
            _ => 0,
        };
        Aggregate {
            depth: 1 + members.iter().map(get_depth).max().unwrap_or(0),
            kind: kind.clone(),
            size: align.round_up(size),
            align,
            offsets: offsets.into(),
        }
    }

    pub fn get_aggregate(&self, id: AggregateId) -> &Aggregate {
        &self.aggregates[id.0 as usize]
    }

    /// The number of fields or elements of an aggregate.
    pub fn get_member_count(&self, id: AggregateId) -> u64 {
        match &self.get_aggregate(id).kind {
            AggregateKind::Array { len, .. } => *len,
            AggregateKind::Struct { fields, .. } => fields.len() as u64,
        }
    }

    /// The type and byte offset of the field or element at `index`, or `None` if it is out of
    /// range.
    pub fn get_member(&self, id: AggregateId, index: u64) -> Option<(Type, u64)> {
        let aggregate = self.get_aggregate(id);
        match &aggregate.kind {
            AggregateKind::Array { element, len } => (index < *len)
                .then(|| (*element, self.get_alloc_size(*element).saturating_mul(index))),
            AggregateKind::Struct { fields, .. } => {
                let index = usize::try_from(index).ok()?;
                Some((*fields.get(index)?, aggregate.offsets[index]))
            }
        }
    }

    /// The width of `ty` in bits. Includes padding only for aggregates.
    pub fn get_bit_width(&self, ty: Type) -> u64 {
        match ty {
            Type::Void | Type::Tuple => 0,
            Type::V128 => 128,
            Type::Int(bits) => bits.into(),
            Type::Float(float) => float.bits().into(),
            Type::Ptr => self.layout.pointer_bits.into(),
            Type::Vector(element_type, lane_count) => {
                self.get_bit_width(element_type.into()) * u64::from(lane_count)
            }
            Type::Aggregate(id) => self.get_aggregate(id).size.saturating_mul(8),
        }
    }

    /// The maximum number of bytes that a store of `ty` writes.
    pub fn get_store_size(&self, ty: Type) -> u64 {
        match ty {
            Type::Aggregate(id) => self.get_aggregate(id).size,
            _ => self.get_bit_width(ty).div_ceil(8),
        }
    }

    /// The allocation size of `ty`: the stride in bytes of an array of it.
    pub fn get_alloc_size(&self, ty: Type) -> u64 {
        match ty {
            Type::Aggregate(id) => self.get_aggregate(id).size,
            _ => self.get_abi_align(ty).round_up(self.get_store_size(ty)),
        }
    }

    /// The ABI alignment of `ty`.
    pub fn get_abi_align(&self, ty: Type) -> Align {
        let natural_align =
            || Align(self.get_store_size(ty).next_power_of_two().trailing_zeros() as u8);
        let lookup_align = |table: &[(u32, Align)]| {
            table
                .iter()
                .find(|(bits, _)| u64::from(*bits) == self.get_bit_width(ty))
                .map_or_else(natural_align, |entry| entry.1)
        };
        match ty {
            Type::Void | Type::Tuple | Type::V128 => Align::BYTE,
            Type::Int(width) => {
                let alignments = &self.layout.int_alignments;
                alignments
                    .iter()
                    .find(|(bits, _)| *bits >= width.into())
                    .or(alignments.last())
                    .map_or_else(natural_align, |entry| entry.1)
            }
            Type::Float(_) => lookup_align(&self.layout.float_alignments),
            Type::Ptr => natural_align(),
            Type::Vector(..) => lookup_align(&self.layout.vector_alignments),
            Type::Aggregate(id) => self.get_aggregate(id).align,
        }
    }
}
