//! Metadata nodes that describe a source entity: a kind, reference fields and integer fields.
//!
//! An entity stores only its present fields, and locates one by a population count on a presence
//! mask.

use cranelift_entity::EntityRef;

use super::NodeId;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntityKind {
    /// A translation unit.
    CompileUnit,
    File,
    /// A type or a member of one, as specified by its [`IntegerField::Tag`].
    Type,
    /// The type of a function: its members are the result and then the parameters.
    SubroutineType,
    Enumerator,
    /// One dimension of an array.
    Subrange,
    TemplateParameter,
    Namespace,
    /// A `using` declaration or directive.
    Import,
    /// A function. Its members are the retained variables, which are emitted even if optimised out.
    Subprogram,
    LexicalBlock,
    /// A part of its scope whose lines are in another file.
    LexicalBlockFile,
    LocalVariable,
    Label,
    GlobalVariable,
    /// The location of its target, an [`EntityKind::GlobalVariable`]: its value is an expression on
    /// an address.
    GlobalVariableExpression,
}

/// A field that refers to another node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReferenceField {
    Name,
    LinkageName,
    Scope,
    File,
    Type,
    Members,
    TemplateParameters,
    /// The member of a type that this defines.
    Declaration,
    Unit,
    /// The class that holds the vtable pointer.
    ContainingType,
    /// A constant or discriminant; a bit-field's storage offset; the class of a member pointer.
    Value,
    Count,
    LowerBound,
    UpperBound,
    /// The member that holds a variant part's discriminant.
    Discriminator,
    Target,
    Directory,
    Checksum,
    Producer,
    Enumerations,
    RetainedTypes,
    Globals,
    Imports,
}

/// An integer or Boolean field, which is 0 if absent. Sizes and offsets are in bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IntegerField {
    /// A `DW_TAG_` constant.
    Tag = ReferenceField::Imports as isize + 1,
    Line,
    /// The line on which a function's body opens.
    ScopeLine,
    /// The position of a parameter, from 1.
    Argument,
    Size,
    Align,
    Offset,
    /// A `DW_ATE_` constant.
    Encoding,
    /// A `DW_LANG_` constant.
    Language,
    /// [`TypeFlags`].
    Flags,
    SubprogramFlags,
    VirtualIndex,
    /// A unit's emission kind: 0 for no debug information, 1 for full, otherwise line tables only.
    EmissionKind,
    /// 1 for MD5.
    ChecksumKind,
    IsLocal,
    IsDefinition,
    /// The halves of an enumerator's value, which is extended to 128 bits.
    ValueLow,
    ValueHigh,
    IsUnsigned,
    ExportsSymbols,
}

const FIELD_COUNT: usize = IntegerField::ExportsSymbols as usize + 1;

bitflags::bitflags! {
    /// Properties of types, members, variables and functions, with the bits that bitcode gives them.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct TypeFlags: u64 {
        const PRIVATE = 1;
        const PROTECTED = 2;
        const PUBLIC = 3;
        const DECLARATION = 1 << 2;
        const VIRTUAL = 1 << 5;
        const ARTIFICIAL = 1 << 6;
        const EXPLICIT = 1 << 7;
        const PROTOTYPED = 1 << 8;
        const OBJECT_POINTER = 1 << 10;
        const VECTOR = 1 << 11;
        const STATIC_MEMBER = 1 << 12;
        const LVALUE_REFERENCE = 1 << 13;
        const RVALUE_REFERENCE = 1 << 14;
        const EXPORTS_SYMBOLS = 1 << 15;
        const BIT_FIELD = 1 << 19;
        const NO_RETURN = 1 << 20;
        const PASSED_BY_VALUE = 1 << 22;
        const PASSED_BY_REFERENCE = 1 << 23;
        const ENUM_CLASS = 1 << 24;
    }

    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct SubprogramFlags: u64 {
        const VIRTUAL = 1;
        const PURE_VIRTUAL = 2;
        const LOCAL = 1 << 2;
        const MAIN = 1 << 8;
        const DELETED = 1 << 9;
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Entity<'a> {
    pub kind: EntityKind,
    /// A bit for each field that is in `values`.
    pub(super) present_mask: u64,
    pub(super) values: &'a [u64],
}

impl Entity<'_> {
    #[inline]
    fn get_field(self, index: u8) -> Option<u64> {
        let rank = (self.present_mask & ((1 << index) - 1)).count_ones();
        self.values.get(rank as usize).copied().filter(|_| self.present_mask >> index & 1 != 0)
    }

    #[inline]
    pub fn get_reference(self, link: ReferenceField) -> Option<NodeId> {
        self.get_field(link as u8).map(|id| NodeId::new(id as usize))
    }

    #[inline]
    pub fn get_integer(self, number: IntegerField) -> u64 {
        self.get_field(number as u8).unwrap_or(0)
    }

    pub fn flags(self) -> TypeFlags {
        TypeFlags::from_bits_truncate(self.get_integer(IntegerField::Flags))
    }

    pub fn subprogram_flags(self) -> SubprogramFlags {
        SubprogramFlags::from_bits_truncate(self.get_integer(IntegerField::SubprogramFlags))
    }
}

/// Collects an entity's fields in any order.
pub struct EntityBuilder {
    kind: EntityKind,
    present_mask: u64,
    values: [u64; FIELD_COUNT],
}

impl EntityBuilder {
    pub fn new(kind: EntityKind) -> EntityBuilder {
        EntityBuilder { kind, present_mask: 0, values: [0; FIELD_COUNT] }
    }

    #[inline]
    fn set_field(&mut self, index: usize, value: Option<u64>) -> &mut Self {
        self.present_mask = self.present_mask & !(1 << index) | u64::from(value.is_some()) << index;
        self.values[index] = value.unwrap_or(0);
        self
    }

    #[inline]
    pub fn set_reference(
        &mut self,
        link: ReferenceField,
        target: impl Into<Option<NodeId>>,
    ) -> &mut Self {
        self.set_field(link as usize, target.into().map(|id| id.index() as u64))
    }

    #[inline]
    pub fn set_integer(&mut self, number: IntegerField, value: u64) -> &mut Self {
        self.set_field(number as usize, (value != 0).then_some(value))
    }

    pub fn set_enumerator_value(&mut self, value: i128) -> &mut Self {
        self.set_integer(IntegerField::ValueLow, value as u64)
            .set_integer(IntegerField::ValueHigh, (value >> 64) as u64)
    }

    /// Compacts the present fields and returns the entity, resetting the builder.
    pub fn finish(&mut self) -> Entity<'_> {
        let present_mask = std::mem::take(&mut self.present_mask);
        let (mut remaining_mask, mut count) = (present_mask, 0);
        while remaining_mask != 0 {
            self.values[count] = self.values[remaining_mask.trailing_zeros() as usize];
            (remaining_mask, count) = (remaining_mask & (remaining_mask - 1), count + 1);
        }
        Entity { kind: self.kind, present_mask, values: &self.values[..count] }
    }
}
