//! LLVM's keyword attributes and their effect on code generation.

use halfword_ir::{Attributes, Extension, FunctionFlags, Param, Type, Types};

use super::types;
use crate::error::{Error, Result};
use crate::limits::MAX_STRING_ATTRIBUTES;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AttributeKind {
    /// Relevant only to the optimiser or to other targets.
    Ignored,
    Unsupported(&'static str),
    Flag(FunctionFlags),
    Memory,
    Extend(Extension),
    ByValue,
    ElementType,
    Align,
    StackAlign,
    StructReturn,
    Returned,
    Nest,
    InRegister,
}

/// The parenthesised argument of an attribute.
#[derive(Clone, Copy, Debug)]
pub enum AttributeArgument {
    None,
    Int(u64),
    Type(Type),
}

/// A mask for the argument of [`AttributeKind::Memory`], which has two bits for each location kind
/// below a version byte.
pub const MEMORY_READS: u64 = 0x0055_5555_5555_5555;
pub const MEMORY_WRITES: u64 = MEMORY_READS << 1;

macro_rules! kinds {
    ($($code:literal $name:literal $kind:expr,)* ignored: $($other_code:literal $other:literal)*) => {
        impl AttributeKind {
            pub fn from_name(name: &[u8]) -> Option<AttributeKind> {
                use AttributeKind::*;
                match name {
                    $($name => Some($kind),)*
                    $($other)|* => Some(Ignored),
                    _ => None,
                }
            }

            /// Looks up an attribute by its bitcode ID.
            pub fn from_code(code: u64) -> Option<AttributeKind> {
                use AttributeKind::*;
                match code {
                    $($code => Some($kind),)*
                    $($other_code)|* => Some(Ignored),
                    _ => None,
                }
            }
        }
    };
}

kinds! {
    1 b"align" Align,
    3 b"byval" ByValue,
    5 b"inreg" InRegister,
    6 b"minsize" Flag(FunctionFlags::MINIMIZE_SIZE),
    7 b"naked" Flag(FunctionFlags::NAKED),
    8 b"nest" Nest,
    10 b"nobuiltin" Flag(FunctionFlags::NO_BUILTIN),
    12 b"noduplicate" Flag(FunctionFlags::NO_DUPLICATE),
    13 b"noimplicitfloat" Flag(FunctionFlags::NO_IMPLICIT_FLOAT),
    17 b"noreturn" Flag(FunctionFlags::NO_RETURN),
    18 b"nounwind" Flag(FunctionFlags::NO_UNWIND),
    19 b"optsize" Flag(FunctionFlags::OPTIMIZE_SIZE),
    22 b"returned" Returned,
    23 b"returns_twice" Flag(FunctionFlags::RETURNS_TWICE),
    24 b"signext" Extend(Extension::Sign),
    25 b"alignstack" StackAlign,
    26 b"ssp" Flag(FunctionFlags::STACK_PROTECT),
    27 b"sspreq" Flag(FunctionFlags::STACK_PROTECT_ALWAYS),
    28 b"sspstrong" Flag(FunctionFlags::STACK_PROTECT_STRONG),
    29 b"sret" StructReturn,
    33 b"uwtable" Flag(FunctionFlags::UNWIND_TABLE),
    34 b"zeroext" Extend(Extension::Zero),
    36 b"cold" Flag(FunctionFlags::COLD),
    37 b"optnone" Flag(FunctionFlags::OPTIMIZE_NONE),
    38 b"inalloca" Unsupported("inalloca"),
    44 b"safestack" Unsupported("safestack"),
    46 b"swiftself" Unsupported("swiftself"),
    47 b"swifterror" Unsupported("swifterror"),
    54 b"strictfp" Flag(FunctionFlags::STRICT_FLOAT),
    58 b"shadowcallstack" Unsupported("shadowcallstack"),
    59 b"speculative_load_hardening" Unsupported("speculative_load_hardening"),
    64 b"sanitize_memtag" Unsupported("sanitize_memtag"),
    65 b"preallocated" Unsupported("preallocated"),
    66 b"nomerge" Flag(FunctionFlags::NO_MERGE),
    75 b"swiftasync" Unsupported("swiftasync"),
    77 b"elementtype" ElementType,
    84 b"fn_ret_thunk_extern" Unsupported("fn_ret_thunk_extern"),
    86 b"memory" Memory,
    107 b"nooutline" Flag(FunctionFlags::NO_OUTLINE),
    ignored:
    2 b"alwaysinline" 4 b"inlinehint" 9 b"noalias" 11 b"nocapture" 14 b"noinline"
    15 b"nonlazybind" 16 b"noredzone" 20 b"readnone" 21 b"readonly" 30 b"sanitize_address"
    31 b"sanitize_thread" 32 b"sanitize_memory" 35 b"builtin" 39 b"nonnull" 40 b"jumptable"
    41 b"dereferenceable" 42 b"dereferenceable_or_null" 43 b"convergent" 45 b"argmemonly"
    48 b"norecurse" 49 b"inaccessiblememonly" 50 b"inaccessiblemem_or_argmemonly" 51 b"allocsize"
    52 b"writeonly" 53 b"speculatable" 55 b"sanitize_hwaddress" 56 b"nocf_check"
    57 b"optforfuzzing" 60 b"immarg" 61 b"willreturn" 62 b"nofree"
    63 b"nosync" 67 b"null_pointer_is_valid" 68 b"noundef" 69 b"byref"
    70 b"mustprogress" 71 b"nocallback" 72 b"hot" 73 b"noprofile" 74 b"vscale_range"
    76 b"nosanitize_coverage" 78 b"disable_sanitizer_instrumentation" 79 b"nosanitize_bounds"
    80 b"allocalign" 81 b"allocptr" 82 b"allockind" 83 b"presplitcoroutine"
    85 b"skipprofile" 87 b"nofpclass" 88 b"optdebug" 89 b"writable"
    90 b"coro_only_destroy_when_complete" 91 b"dead_on_unwind" 92 b"range"
    93 b"sanitize_numerical_stability" 94 b"initializes" 95 b"hybrid_patchable"
    96 b"sanitize_realtime" 97 b"sanitize_realtime_blocking" 98 b"coro_elide_safe" 99 b"noext"
    100 b"nodivergencesource" 101 b"sanitize_type" 102 b"captures" 103 b"dead_on_return"
    104 b"sanitize_alloc_token" 105 b"nocreateundeforpoison" 106 b"denormal_fpenv" 108 b"flatten"
    109 b"noipa"
}

/// The attributes of a parameter, an argument or a result.
#[derive(Clone, Copy, Debug)]
pub struct ParamAttributes {
    param: Param,
    pub element_type: Option<Type>,
}

impl Default for ParamAttributes {
    fn default() -> ParamAttributes {
        ParamAttributes { param: Param::new(Type::Void), element_type: None }
    }
}

impl ParamAttributes {
    pub fn add_attribute(
        &mut self,
        types: &Types,
        kind: AttributeKind,
        argument: AttributeArgument,
    ) -> Result<()> {
        let param = &mut self.param;
        match (kind, argument) {
            (AttributeKind::Extend(extension), _) => param.extension = extension,
            (AttributeKind::ByValue, AttributeArgument::Type(ty)) => {
                param.by_value = Some(types::get_object_size(types, ty)?);
                param.pointee_align.get_or_insert(types.get_abi_align(ty));
            }
            (AttributeKind::ElementType, AttributeArgument::Type(ty)) => {
                self.element_type = Some(ty)
            }
            (AttributeKind::Align, AttributeArgument::Int(bytes)) => {
                param.pointee_align = Some(clamp_alignment(bytes)?)
            }
            (AttributeKind::StackAlign, AttributeArgument::Int(bytes)) => {
                param.stack_align = Some(types::make_align(bytes)?);
            }
            (AttributeKind::StructReturn, _) => param.struct_return = true,
            (AttributeKind::Returned, _) => param.returned = true,
            (AttributeKind::Nest, _) => param.nest = true,
            (AttributeKind::InRegister, _) => param.in_register = true,
            (AttributeKind::ByValue, _) => return Err(Error::new("`byval` needs a type")),
            _ => check_supported(kind)?,
        }
        Ok(())
    }

    pub fn with_type(&self, ty: Type) -> Param {
        Param { ty, ..self.param }
    }
}

/// Clamps a pointer alignment to 2 GiB. It is only a guarantee, so lowering it is safe; null has
/// the maximum alignment.
pub fn clamp_alignment(bytes: u64) -> Result<halfword_ir::Align> {
    types::make_align(bytes.min(1 << 31))
}

/// Adds an attribute of a function or a call.
pub fn add_function_attribute(
    attributes: &mut Attributes,
    kind: AttributeKind,
    argument: AttributeArgument,
) -> Result<()> {
    match (kind, argument) {
        (AttributeKind::Flag(flag), _) => attributes.flags |= flag,
        (AttributeKind::Memory, AttributeArgument::Int(effects)) => {
            attributes.flags.set(FunctionFlags::NO_READS, effects & MEMORY_READS == 0);
            attributes.flags.set(FunctionFlags::NO_WRITES, effects & MEMORY_WRITES == 0);
        }
        (AttributeKind::StackAlign, AttributeArgument::Int(bytes)) => {
            attributes.stack_align = Some(types::make_align(bytes)?);
        }
        _ => check_supported(kind)?,
    }
    Ok(())
}

/// Adds an attribute such as `"target-cpu"="x"`. Keys stay sorted, and a later value overrides an
/// earlier one.
pub fn add_string_attribute(attributes: &mut Attributes, key: &[u8], value: &[u8]) -> Result<()> {
    let [key, value] = [key, value].map(|text| Box::<str>::from(String::from_utf8_lossy(text)));
    match attributes.strings.binary_search_by(|entry| entry.0.cmp(&key)) {
        Ok(index) => attributes.strings[index].1 = value,
        Err(_) if attributes.strings.len() == MAX_STRING_ATTRIBUTES => {
            return Err(Error::unsupported(format_args!(
                "a list of over {MAX_STRING_ATTRIBUTES} string attributes"
            )));
        }
        Err(index) => attributes.strings.insert(index, (key, value)),
    }
    Ok(())
}

/// Adds a property of module-level assembly, such as `target_cpu`, under the corresponding function
/// attribute name.
pub fn add_asm_property(attributes: &mut Attributes, key: &[u8], value: &[u8]) -> Result<()> {
    add_string_attribute(
        attributes,
        String::from_utf8_lossy(key).replace('_', "-").as_bytes(),
        value,
    )
}

pub fn merge_attributes(attributes: &mut Attributes, other: &Attributes) -> Result<()> {
    attributes.flags |= other.flags;
    attributes.stack_align = other.stack_align.or(attributes.stack_align);
    let mut strings = other.strings.iter();
    strings.try_for_each(|(key, value)| {
        add_string_attribute(attributes, key.as_bytes(), value.as_bytes())
    })
}

fn check_supported(kind: AttributeKind) -> Result<()> {
    match kind {
        AttributeKind::Unsupported(name) => {
            Err(Error::unsupported(format_args!("the attribute `{name}`")))
        }
        _ => Ok(()),
    }
}
