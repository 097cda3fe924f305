//! Type constructors and checks, which reject types that are malformed or exceed the limits.

use halfword_ir::{AggregateKind, Align, Type, Types, print};

use crate::error::{Error, Result};
use crate::limits;

pub fn make_int(bits: u64) -> Result<Type> {
    match u16::try_from(bits) {
        Ok(bits @ 1..) => Ok(Type::Int(bits)),
        _ => Err(Error::unsupported(format_args!("an integer of {bits} bits"))),
    }
}

pub fn make_vector(element: Type, lane_count: u64) -> Result<Type> {
    let element_type = element.as_element_type();
    let element_type =
        element_type.ok_or_else(|| Error::new("a vector holds integers, floats or pointers"))?;
    match u16::try_from(lane_count) {
        Ok(lane_count @ 1..) => Ok(Type::Vector(element_type, lane_count)),
        _ => Err(Error::unsupported(format_args!("a vector of {lane_count} lanes"))),
    }
}

pub fn make_array(types: &Types, element: Type, len: u64) -> Result<Type> {
    check_member(types, element)?;
    Ok(types.intern(AggregateKind::Array { element, len }))
}

pub fn make_struct(types: &Types, fields: &[Type], packed: bool) -> Result<Type> {
    fields.iter().try_for_each(|&field| check_member(types, field))?;
    Ok(types.intern(AggregateKind::Struct { fields: fields.into(), packed }))
}

fn check_member(types: &Types, member: Type) -> Result<()> {
    match member {
        Type::Void => Err(Error::new("an array or structure cannot hold `void`")),
        Type::Aggregate(id) => limits::increment_depth(types.get_aggregate(id).depth).map(drop),
        _ => Ok(()),
    }
}

/// A vector of `scalar` with the lane count of `template` if that is a vector, otherwise `scalar`.
pub fn with_same_lane_count(template: Type, scalar: Type) -> Type {
    match (template, scalar.as_element_type()) {
        (Type::Vector(_, lane_count), Some(element_type)) => Type::Vector(element_type, lane_count),
        _ => scalar,
    }
}

/// The pointer-width integer type.
pub fn get_offset_type(types: &Types) -> Type {
    Type::Int(types.layout().pointer_bits as u16)
}

/// Checks that `ty` is an aggregate or vector with `count` members.
pub fn expect_member_count(types: &Types, ty: Type, count: u64) -> Result<()> {
    match ty {
        Type::Aggregate(id) if types.get_member_count(id) == count => Ok(()),
        Type::Vector(_, lane_count) if u64::from(lane_count) == count => Ok(()),
        _ => {
            let ty = print::display_type(types, ty);
            Err(Error::new(format!("a constant with {count} members cannot have the type `{ty}`")))
        }
    }
}

/// The type and offset of a member of an aggregate.
pub fn get_member(types: &Types, ty: Type, index: u64) -> Result<(Type, u64)> {
    let member = match ty {
        Type::Aggregate(id) => types.get_member(id, index),
        _ => None,
    };
    member.ok_or_else(|| {
        Error::new(format!("`{}` has no member {index}", print::display_type(types, ty)))
    })
}

/// The size of an object in memory.
pub fn get_object_size(types: &Types, ty: Type) -> Result<u32> {
    u32::try_from(types.get_alloc_size(ty))
        .map_err(|_| Error::unsupported("an object of 4 GiB or more"))
}

pub fn make_align(bytes: u64) -> Result<Align> {
    Align::new(bytes).ok_or_else(|| Error::unsupported(format_args!("an alignment of {bytes}")))
}

#[inline]
pub fn expect_type(types: &Types, expected: Type, found: Type) -> Result<()> {
    if expected == found { Ok(()) } else { Err(type_mismatch_error(types, expected, found)) }
}

#[cold]
fn type_mismatch_error(types: &Types, expected: Type, found: Type) -> Box<Error> {
    let (expected, found) =
        (print::display_type(types, expected), print::display_type(types, found));
    Error::new(format!("expected a value of type `{expected}`, found one of type `{found}`"))
}
