//! A textual dump of the IR, for debugging and tests. There is no parser for it.
//!
//! Values are numbered in the order in which they are printed and constants are written where they
//! are used, so the text does not depend on the order in which either was created.

mod function;
mod module;

use std::fmt::{self, Display, Formatter};

use crate::{
    AggregateKind, Attributes, CallConv, Extension, FloatType, Function, GlobalId, Module, Param,
    Signature, Type, Types, Value,
};

/// The globals of a module, without the bodies of its functions.
pub fn display_module(module: &Module) -> impl Display {
    fmt::from_fn(move |f| module::write_module(f, module))
}

/// The body of a function.
pub fn display_function(module: &Module, function: &Function) -> impl Display {
    fmt::from_fn(move |f| function::FunctionPrinter::new(module, function).write_function(f))
}

/// One instruction, as it appears in [`display_function`].
pub fn display_instruction(module: &Module, function: &Function, value: Value) -> impl Display {
    fmt::from_fn(move |f| {
        function::FunctionPrinter::new(module, function).write_instruction(f, value)
    })
}

/// A type in LLVM's notation. A very large one is truncated.
pub fn display_type(types: &Types, ty: Type) -> impl Display {
    const MAX_TYPE_NODES: usize = 64;
    fmt::from_fn(move |f| write_type(f, types, ty, &mut { MAX_TYPE_NODES }))
}

fn write_type(
    f: &mut Formatter,
    types: &Types,
    ty: Type,
    remaining_nodes: &mut usize,
) -> fmt::Result {
    *remaining_nodes = remaining_nodes.saturating_sub(1);
    match ty {
        Type::Void => f.write_str("void"),
        Type::Int(bits) => write!(f, "i{bits}"),
        Type::Float(FloatType::Half) => f.write_str("half"),
        Type::Float(FloatType::BFloat) => f.write_str("bfloat"),
        Type::Float(FloatType::Single) => f.write_str("float"),
        Type::Float(FloatType::Double) => f.write_str("double"),
        Type::Float(FloatType::Quad) => f.write_str("fp128"),
        Type::Ptr => f.write_str("ptr"),
        Type::Tuple => f.write_str("tuple"),
        Type::V128 => f.write_str("packed"),
        Type::Vector(element_type, lane_count) => {
            write!(f, "<{lane_count} x {}>", self::display_type(types, element_type.into()))
        }
        Type::Aggregate(id) => match &types.get_aggregate(id).kind {
            AggregateKind::Array { element, len } => {
                write!(f, "[{len} x ")?;
                write_type(f, types, *element, remaining_nodes)?;
                f.write_str("]")
            }
            AggregateKind::Struct { fields, packed } => {
                f.write_str(if *packed { "<{" } else { "{" })?;
                for (index, &field) in fields.iter().enumerate() {
                    f.write_str(if index == 0 { "" } else { ", " })?;
                    if *remaining_nodes == 0 {
                        f.write_str("...")?;
                        break;
                    }
                    write_type(f, types, field, remaining_nodes)?;
                }
                f.write_str(if *packed { "}>" } else { "}" })
            }
        },
    }
}

fn display_list<T: Display>(items: impl IntoIterator<Item = T> + Clone) -> impl Display {
    fmt::from_fn(move |f| {
        let mut items = items.clone().into_iter().enumerate();
        items
            .try_for_each(|(index, item)| write!(f, "{}{item}", if index == 0 { "" } else { ", " }))
    })
}

/// `DynamicAlloca` as `dynamic_alloca`, and `NO_NANS` as `no_nans`.
fn to_snake_case(name: impl fmt::Debug) -> String {
    let mut snake = String::new();
    let mut after_lowercase = false;
    for letter in format!("{name:?}").chars().filter(|&letter| letter != '"') {
        if after_lowercase && letter.is_uppercase() {
            snake.push('_');
        }
        after_lowercase = letter.is_lowercase();
        snake.push(letter.to_ascii_lowercase());
    }
    snake
}

/// Writes each keyword whose condition is true, preceded by a space.
fn write_keywords(f: &mut Formatter, keywords: &[(bool, &str)]) -> fmt::Result {
    keywords.iter().filter(|keyword| keyword.0).try_for_each(|keyword| write!(f, " {}", keyword.1))
}

fn write_flags(f: &mut Formatter, flags: impl bitflags::Flags) -> fmt::Result {
    flags.iter_names().try_for_each(|(name, _)| write!(f, " {}", name.to_ascii_lowercase()))
}

fn display_quoted(bytes: &[u8]) -> impl Display {
    fmt::from_fn(move |f| write!(f, "\"{}\"", bytes.escape_ascii()))
}

fn display_global(module: &Module, id: GlobalId, offset: i64) -> impl Display {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"$._".contains(byte);
    fmt::from_fn(move |f| {
        match &*module.globals[id].name {
            [] => write!(f, "@{}", id.as_u32()),
            name if name.iter().all(is_plain) => write!(f, "@{}", name.escape_ascii()),
            name => write!(f, "@{}", display_quoted(name)),
        }?;
        if offset == 0 { Ok(()) } else { write!(f, "{offset:+}") }
    })
}

fn display_signature(types: &Types, signature: &Signature) -> impl Display {
    fmt::from_fn(move |f| {
        if !matches!(signature.conv, CallConv::C | CallConv::Source) {
            write!(f, "{} ", to_snake_case(signature.conv))?;
        }
        let fixed = signature.fixed_param_count.map_or(usize::MAX, |count| count as usize);
        let params = signature.params.iter().map(|param| display_param(types, param).to_string());
        let mut params: Vec<String> = params.collect();
        if fixed <= params.len() {
            params.insert(fixed, "...".into());
        }
        write!(f, "({}) -> {}", params.join(", "), display_param(types, &signature.result))
    })
}

fn display_param(types: &Types, param: &Param) -> impl Display {
    fmt::from_fn(move |f| {
        write!(f, "{}", display_type(types, param.ty))?;
        if let Some(size) = param.by_value {
            write!(f, " by_value {size}")?;
        }
        for (name, align) in [("align", param.pointee_align), ("stack_align", param.stack_align)] {
            if let Some(align) = align {
                write!(f, " {name} {}", align.bytes())?;
            }
        }
        write_keywords(
            f,
            &[
                (param.extension == Extension::Zero, "zero_extended"),
                (param.extension == Extension::Sign, "sign_extended"),
                (param.struct_return, "struct_return"),
                (param.returned, "returned"),
                (param.nest, "nest"),
                (param.in_register, "in_register"),
            ],
        )
    })
}

fn write_attributes(f: &mut Formatter, attributes: &Attributes) -> fmt::Result {
    write_flags(f, attributes.flags)?;
    if let Some(align) = attributes.stack_align {
        write!(f, " stack_align {}", align.bytes())?;
    }
    attributes.strings.iter().try_for_each(|(key, value)| write!(f, " {key:?}={value:?}"))
}
