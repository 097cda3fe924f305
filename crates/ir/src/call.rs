//! Signatures, calls and inline assembly.
//!
//! A signature keeps its source types through legalisation, because ABIs assign argument locations
//! by them.

use cranelift_entity::entity_impl;
use smallvec::SmallVec;

use crate::{Align, FunctionFlags, Type};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    pub conv: CallConv,
    /// At a call site, this includes the variadic arguments.
    pub params: SmallVec<[Param; 4]>,
    pub result: Param,
    /// The number of fixed parameters of a variadic function; `None` if it is not variadic.
    pub fixed_param_count: Option<u32>,
}

/// A calling convention.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Default)]
pub enum CallConv {
    #[default]
    C,
    Fast,
    Cold,
    /// The platform's convention with floats in integer registers, whatever its default.
    SoftFloat,
    /// The platform's convention with floats in float registers, whatever its default.
    HardFloat,
    /// C's convention for source-level types. It is lowered to `C` before a target sees it.
    Source,
    /// Any other convention, by LLVM's number. Targets reject unknown ones.
    Other(u16),
}

/// A parameter or a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Param {
    pub ty: Type,
    pub extension: Extension,
    /// `byval`: the size of the object that the argument points to and that is passed by value.
    pub by_value: Option<u32>,
    /// The alignment of the pointee.
    pub pointee_align: Option<Align>,
    /// The alignment of the argument itself on the stack.
    pub stack_align: Option<Align>,
    /// `sret`: points to the memory for the result.
    pub struct_return: bool,
    /// The function returns this argument.
    pub returned: bool,
    /// `nest`: a nested function's static chain.
    pub nest: bool,
    /// `inreg`: part of a structure that is passed in registers.
    pub in_register: bool,
}

impl Param {
    pub const fn new(ty: Type) -> Param {
        Param {
            ty,
            extension: Extension::None,
            by_value: None,
            pointee_align: None,
            stack_align: None,
            struct_return: false,
            returned: false,
            nest: false,
            in_register: false,
        }
    }
}

/// How an integer narrower than its register is extended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extension {
    None,
    Zero,
    Sign,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct CallId(u32);
entity_impl!(CallId, "call");

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    pub signature: Signature,
    pub tail: TailCall,
    /// The union of the call site's flags and, for a direct call, the callee's.
    pub flags: FunctionFlags,
    /// The callee is in the non-secure state.
    pub non_secure: bool,
}

/// Whether a call may or must be lowered as a tail call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TailCall {
    Never,
    Allowed,
    Required,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct InlineAsmId(u32);
entity_impl!(InlineAsmId, "asm");

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InlineAsm {
    pub text: Box<[u8]>,
    pub constraints: Box<str>,
    pub signature: Signature,
    /// The `elementtype` of each parameter, if known. May be shorter than the parameter list.
    pub element_types: Vec<Option<Type>>,
    pub side_effects: bool,
    pub align_stack: bool,
}
