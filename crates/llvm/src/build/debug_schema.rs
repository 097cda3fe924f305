//! The fields of each kind of debug metadata: their names in text, and their order in bitcode.

use halfword_ir::debug::{EntityKind, IntegerField, ReferenceField};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SchemaField {
    ReferenceField(ReferenceField),
    IntegerField(IntegerField),
    Unused,
}

pub struct NodeSchema {
    pub kind: EntityKind,
    /// The fields of a record after the first, which holds its flags.
    pub fields: &'static [SchemaField],
}

macro_rules! fields {
    ($($constant:ident $($name:literal)|+ $class:ident $field:ident,)*) => {
        $(const $constant: SchemaField = SchemaField::$class($class::$field);)*

        /// The field that `name` denotes in any node kind that has it.
        pub fn find_field(name: &[u8]) -> SchemaField {
            match name {
                $($($name)|+ => $constant,)*
                b"exportSymbols" => SchemaField::IntegerField(IntegerField::ExportsSymbols),
                b"isUnsigned" => SchemaField::IntegerField(IntegerField::IsUnsigned),
                _ => SchemaField::Unused,
            }
        }
    };
}

fields! {
    NAME b"name" | b"filename" ReferenceField Name,
    LINKAGE_NAME b"linkageName" ReferenceField LinkageName,
    SCOPE b"scope" ReferenceField Scope,
    FILE b"file" ReferenceField File,
    TYPE b"type" | b"baseType" ReferenceField Type,
    MEMBERS b"elements" | b"types" | b"retainedNodes" ReferenceField Members,
    TEMPLATES b"templateParams" ReferenceField TemplateParameters,
    DECLARATION b"declaration" ReferenceField Declaration,
    UNIT b"unit" ReferenceField Unit,
    CONTAINER b"containingType" | b"vtableHolder" ReferenceField ContainingType,
    VALUE b"value" | b"extraData" | b"expr" ReferenceField Value,
    COUNT b"count" ReferenceField Count,
    LOWER b"lowerBound" ReferenceField LowerBound,
    UPPER b"upperBound" ReferenceField UpperBound,
    DISCRIMINATOR b"discriminator" ReferenceField Discriminator,
    TARGET b"entity" | b"var" ReferenceField Target,
    DIRECTORY b"directory" ReferenceField Directory,
    CHECKSUM b"checksum" ReferenceField Checksum,
    PRODUCER b"producer" ReferenceField Producer,
    ENUMERATIONS b"enums" ReferenceField Enumerations,
    RETAINED b"retainedTypes" ReferenceField RetainedTypes,
    GLOBALS b"globals" ReferenceField Globals,
    IMPORTS b"imports" ReferenceField Imports,
    TAG b"tag" IntegerField Tag,
    LINE b"line" IntegerField Line,
    SCOPE_LINE b"scopeLine" IntegerField ScopeLine,
    ARGUMENT b"arg" IntegerField Argument,
    SIZE b"size" IntegerField Size,
    ALIGN b"align" IntegerField Align,
    OFFSET b"offset" IntegerField Offset,
    ENCODING b"encoding" IntegerField Encoding,
    LANGUAGE b"language" IntegerField Language,
    FLAGS b"flags" IntegerField Flags,
    SP_FLAGS b"spFlags" IntegerField SubprogramFlags,
    VIRTUAL_INDEX b"virtualIndex" IntegerField VirtualIndex,
    EMISSION b"emissionKind" IntegerField EmissionKind,
    CHECKSUM_KIND b"checksumkind" IntegerField ChecksumKind,
    IS_LOCAL b"isLocal" IntegerField IsLocal,
    IS_DEFINITION b"isDefinition" IntegerField IsDefinition,
}
const SKIP: SchemaField = SchemaField::Unused;

macro_rules! schemas {
    ($($name:literal $code:literal $kind:ident [$($field:ident)*])*) => {
        pub fn find_schema_by_name(name: &[u8]) -> Option<NodeSchema> {
            match name {
                $($name => find_schema_by_code($code),)*
                _ => None,
            }
        }

        #[inline]
        pub fn find_schema_by_code(code: u64) -> Option<NodeSchema> {
            match code {
                $($code => Some(NodeSchema { kind: EntityKind::$kind, fields: &[$($field),*] }),)*
                _ => None,
            }
        }
    };
}

schemas! {
    b"DISubrange" 13 Subrange [COUNT LOWER UPPER]
    b"DIEnumerator" 14 Enumerator [SKIP NAME]
    b"DIBasicType" 15 Type [TAG NAME SIZE ALIGN ENCODING FLAGS]
    b"DIFile" 16 File [NAME DIRECTORY CHECKSUM_KIND CHECKSUM]
    b"DIDerivedType" 17 Type [TAG NAME FILE LINE SCOPE TYPE SIZE ALIGN OFFSET FLAGS VALUE]
    b"DICompositeType" 18 Type [
        TAG NAME FILE LINE SCOPE TYPE SIZE ALIGN OFFSET FLAGS MEMBERS SKIP CONTAINER TEMPLATES SKIP
        DISCRIMINATOR
    ]
    b"DISubroutineType" 19 SubroutineType [FLAGS MEMBERS]
    b"DICompileUnit" 20 CompileUnit [
        LANGUAGE FILE PRODUCER SKIP SKIP SKIP SKIP EMISSION ENUMERATIONS RETAINED SKIP GLOBALS
        IMPORTS
    ]
    b"DISubprogram" 21 Subprogram [
        SCOPE NAME LINKAGE_NAME FILE LINE TYPE SCOPE_LINE CONTAINER SP_FLAGS VIRTUAL_INDEX FLAGS
        UNIT TEMPLATES DECLARATION MEMBERS
    ]
    b"DILexicalBlock" 22 LexicalBlock [SCOPE FILE]
    b"DILexicalBlockFile" 23 LexicalBlockFile [SCOPE FILE]
    b"DINamespace" 24 Namespace [SCOPE NAME]
    b"DITemplateTypeParameter" 25 TemplateParameter [NAME TYPE]
    b"DITemplateValueParameter" 26 TemplateParameter [TAG NAME TYPE SKIP VALUE]
    b"DIGlobalVariable" 27 GlobalVariable [
        SCOPE NAME LINKAGE_NAME FILE LINE TYPE IS_LOCAL IS_DEFINITION DECLARATION TEMPLATES ALIGN
    ]
    b"DILocalVariable" 28 LocalVariable [SCOPE NAME FILE LINE TYPE ARGUMENT FLAGS ALIGN]
    b"DIImportedEntity" 31 Import [TAG SCOPE TARGET LINE NAME FILE]
    b"DIGlobalVariableExpression" 37 GlobalVariableExpression [TARGET VALUE]
    b"DILabel" 40 Label [SCOPE NAME FILE LINE]
}

impl NodeSchema {
    /// Whether a node of this kind stores `field`. Bitcode encodes some fields in a record's flags.
    pub fn has_field(&self, field: SchemaField) -> bool {
        match (self.kind, field) {
            (_, SchemaField::Unused) => false,
            (EntityKind::Enumerator, SchemaField::IntegerField(IntegerField::IsUnsigned))
            | (EntityKind::Namespace, SchemaField::IntegerField(IntegerField::ExportsSymbols)) => {
                true
            }
            _ => self.fields.contains(&field),
        }
    }
}
