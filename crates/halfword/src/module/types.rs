//! The public types and signatures, and their conversion to and from the internal IR's.

use halfword_ir::{self as ir, Extension, FloatType};
use halfword_llvm::types;

use super::Module;
use super::handles::ModuleId;
use crate::error::{Error, Result};

/// The type of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Type {
    /// No value: the type of a store, or the result of a procedure.
    Void,
    /// An integer of this many bits, at least one. Operations say whether it is signed.
    Int(u16),
    /// An IEEE 754 float of 16 bits.
    F16,
    /// The upper half of an `F32`.
    BFloat16,
    /// An IEEE 754 float of 32 bits.
    F32,
    /// An IEEE 754 float of 64 bits.
    F64,
    /// An IEEE 754 float of 128 bits.
    F128,
    /// An address.
    Ptr,
    /// A structure, an array or a vector.
    Compound(Compound),
}

impl Type {
    /// A Boolean.
    pub const I1: Type = Type::Int(1);
    /// An integer of 8 bits.
    pub const I8: Type = Type::Int(8);
    /// An integer of 16 bits.
    pub const I16: Type = Type::Int(16);
    /// An integer of 32 bits.
    pub const I32: Type = Type::Int(32);
    /// An integer of 64 bits.
    pub const I64: Type = Type::Int(64);
}

/// A type with members, which belongs to one module. Equality is structural.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Compound {
    module_id: ModuleId,
    ty: ir::Type,
}

/// A parameter or the result of a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Param {
    ty: Type,
    extension: Extension,
}

impl Param {
    /// An integer that is sign-extended to fill its register, as C's `short` is.
    pub fn signed(ty: Type) -> Param {
        Param { ty, extension: Extension::Sign }
    }

    /// An integer that is zero-extended to fill its register, as C's `bool` is.
    pub fn unsigned(ty: Type) -> Param {
        Param { ty, extension: Extension::Zero }
    }
}

impl From<Type> for Param {
    fn from(ty: Type) -> Param {
        Param { ty, extension: Extension::None }
    }
}

/// What a function takes and returns. It follows the target's calling convention for C.
///
/// A structure is passed as the C structure with the same members, and an array as a structure that
/// contains it. An integer narrower than 32 bits is zero-extended unless it is [`Param::signed`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    params: Vec<Param>,
    result: Param,
    is_variadic: bool,
}

impl Signature {
    /// A signature of [`Type`]s or [`Param`]s.
    pub fn new(params: impl IntoIterator<Item: Into<Param>>, result: impl Into<Param>) -> Self {
        let params = params.into_iter().map(Into::into).collect();
        Signature { params, result: result.into(), is_variadic: false }
    }

    /// Makes the signature variadic. As in C, a variadic `F32` argument is promoted to `F64`. A
    /// narrow variadic integer is zero-extended.
    #[must_use]
    pub fn variadic(self) -> Signature {
        Signature { is_variadic: true, ..self }
    }
}

/// # Types
impl Module {
    /// The structure with these fields, each aligned as the target's ABI says.
    pub fn struct_type(&self, fields: &[Type]) -> Result<Type> {
        let fields = fields.iter().map(|&field| self.to_internal_type(field));
        self.to_compound_type(types::make_struct(
            &self.ir.types,
            &fields.collect::<Result<Vec<_>>>()?,
            false,
        ))
    }

    /// The array of `len` elements.
    pub fn array_type(&self, element: Type, len: u64) -> Result<Type> {
        self.to_compound_type(types::make_array(
            &self.ir.types,
            self.to_internal_type(element)?,
            len,
        ))
    }

    /// The vector of `lanes` integers, floats or pointers.
    pub fn vector_type(&self, element: Type, lanes: u16) -> Result<Type> {
        self.to_compound_type(types::make_vector(self.to_internal_type(element)?, lanes.into()))
    }

    /// The allocation size of `ty` in bytes, including padding.
    pub fn size_of(&self, ty: Type) -> Result<u64> {
        Ok(self.get_object_size(self.to_internal_type(ty)?)?.into())
    }

    /// The type of a member of a structure or an array, and its offset in bytes.
    pub fn member(&self, ty: Type, index: u64) -> Result<(Type, u64)> {
        let member = types::get_member(&self.ir.types, self.to_internal_type(ty)?, index);
        member.map(|(ty, offset)| (self.to_public_type(ty), offset)).map_err(to_error)
    }

    fn to_compound_type(&self, ty: Result<ir::Type, Box<halfword_llvm::Error>>) -> Result<Type> {
        ty.map(|ty| self.to_public_type(ty)).map_err(to_error)
    }

    pub(super) fn get_object_size(&self, ty: ir::Type) -> Result<u32> {
        types::get_object_size(&self.ir.types, ty).map_err(to_error)
    }

    pub(super) fn to_public_type(&self, ty: ir::Type) -> Type {
        match ty {
            ir::Type::Void => Type::Void,
            ir::Type::Int(bits) => Type::Int(bits),
            ir::Type::Float(FloatType::Half) => Type::F16,
            ir::Type::Float(FloatType::BFloat) => Type::BFloat16,
            ir::Type::Float(FloatType::Single) => Type::F32,
            ir::Type::Float(FloatType::Double) => Type::F64,
            ir::Type::Float(FloatType::Quad) => Type::F128,
            ir::Type::Ptr => Type::Ptr,
            ty => Type::Compound(Compound { module_id: self.module_id, ty }),
        }
    }

    pub(super) fn to_internal_type(&self, ty: Type) -> Result<ir::Type> {
        Ok(match ty {
            Type::Void => ir::Type::Void,
            Type::Int(bits) => types::make_int(bits.into()).map_err(to_error)?,
            Type::F16 => ir::Type::Float(FloatType::Half),
            Type::BFloat16 => ir::Type::Float(FloatType::BFloat),
            Type::F32 => ir::Type::F32,
            Type::F64 => ir::Type::F64,
            Type::F128 => ir::Type::Float(FloatType::Quad),
            Type::Ptr => ir::Type::Ptr,
            Type::Compound(Compound { module_id, ty }) if module_id == self.module_id => ty,
            Type::Compound(_) => return Err(Error::new("the type belongs to another module")),
        })
    }

    /// Like [`Module::to_internal_type`], but rejects `Void`.
    pub(super) fn to_value_type(&self, ty: Type) -> Result<ir::Type> {
        match self.to_internal_type(ty)? {
            ir::Type::Void => Err(Error::new("a value cannot have the type `void`")),
            ty => Ok(ty),
        }
    }

    pub(super) fn to_internal_signature(&self, signature: &Signature) -> Result<ir::Signature> {
        let create_param = |ty, extension| match (ty, extension) {
            (ir::Type::Int(_), _) | (_, Extension::None) => {
                Ok(ir::Param { extension, ..ir::Param::new(ty) })
            }
            _ => Err(Error::new("only an integer can be signed or unsigned")),
        };
        let Signature { params, result, is_variadic } = signature;
        let internal_params =
            params.iter().map(|param| create_param(self.to_value_type(param.ty)?, param.extension));
        Ok(ir::Signature {
            conv: ir::CallConv::Source,
            params: internal_params.collect::<Result<_>>()?,
            result: create_param(self.to_internal_type(result.ty)?, result.extension)?,
            fixed_param_count: is_variadic.then_some(params.len() as u32),
        })
    }
}

fn to_error(error: impl ToString) -> Error {
    Error::new(error.to_string())
}
