//! The front end's half of the C calling convention, for signatures with [`CallConv::Source`].
//!
//! A target assigns registers as LLVM does, which matches C only after a front end has coerced each
//! aggregate to words or replaced it by a pointer. This module does that: a target's [`AbiClassifier`]
//! chooses how each type is passed, and declarations, definitions and calls are rewritten to
//! [`CallConv::C`]. All other signatures are unchanged.

mod body;
mod coerce;

use halfword_ir::{
    AggregateKind, Align, CallConv, Extension, GlobalKind, Module, Param, Signature, Type, Types,
};

pub use self::body::lower_body;

/// The size in bytes above which an argument is copied from memory instead of being coerced.
const MAX_COERCED_SIZE: u64 = 64;

/// How an argument or a result is passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PassMode {
    /// As its own type.
    Direct,
    /// Not passed, because its size is zero.
    Ignored,
    /// As this type, with the same bytes at the same offsets in memory order.
    Coerced(Type),
    /// As a copy in the argument area. Only for arguments.
    ByValue,
    /// As a pointer to memory that the caller allocates.
    Indirect,
}

/// A target's rules for C types.
pub trait AbiClassifier: Sync {
    fn classify_argument(&self, types: &Types, ty: Type, is_variadic: bool) -> PassMode;

    /// `ty` is not `void`.
    fn classify_result(&self, types: &Types, ty: Type, is_variadic: bool) -> PassMode;
}

/// Whether `ty` is a structure, an array or an integer wider than `long long`.
pub fn is_composite(ty: Type) -> bool {
    matches!(ty, Type::Aggregate(_) | Type::Int(65..))
}

/// The mode for a type that occupies consecutive argument words, as if loaded from memory.
pub fn pass_in_words(types: &Types, ty: Type) -> PassMode {
    let (element, element_size) = match get_argument_alignment(types, ty) {
        Align::WORD => (Type::I32, 4),
        _ => (Type::I64, 8),
    };
    match types.get_alloc_size(ty) {
        0 => PassMode::Ignored,
        size @ ..=MAX_COERCED_SIZE => {
            let len = size.div_ceil(element_size);
            PassMode::Coerced(types.intern(AggregateKind::Array { element, len }))
        }
        _ => PassMode::ByValue,
    }
}

fn get_argument_alignment(types: &Types, ty: Type) -> Align {
    types.get_abi_align(ty).clamp(Align::WORD, Align::DOUBLEWORD)
}

/// A copy of `module` with lowered declarations, or `None` if it has no source-level declaration.
pub fn lower_declarations(classifier: &dyn AbiClassifier, module: &Module) -> Option<Module> {
    let mut functions = module.globals.values().filter_map(|global| global.as_function());
    functions.find(|function| function.signature.conv == CallConv::Source)?;
    let mut lowered = module.clone();
    for global in lowered.globals.values_mut() {
        if let GlobalKind::Function(function) = &mut global.kind
            && function.signature.conv == CallConv::Source
        {
            let mut signature =
                LoweredSignature::new(classifier, &lowered.types, &function.signature).signature;
            extend_by_default(&mut signature.result);
            function.signature = signature;
        }
    }
    Some(lowered)
}

/// Zero-extends an outgoing narrow integer of unspecified signedness, since C code relies on the
/// extension. Nothing is assumed of an incoming one.
fn extend_by_default(param: &mut Param) {
    if matches!(param.ty, Type::Int(..32)) && param.extension == Extension::None {
        param.extension = Extension::Zero;
    }
}

/// A source-level signature after classification.
struct LoweredSignature {
    signature: Signature,
    /// One for each source-level parameter.
    argument_modes: Vec<PassMode>,
    result_mode: PassMode,
}

impl LoweredSignature {
    fn new(classifier: &dyn AbiClassifier, types: &Types, source: &Signature) -> Self {
        let is_variadic = source.fixed_param_count.is_some();
        let result_mode = match source.result.ty {
            Type::Void => PassMode::Direct,
            ty => classifier.classify_result(types, ty, is_variadic),
        };
        let mut signature = Signature { conv: CallConv::C, ..source.clone() };
        signature.params.clear();
        signature.result = match result_mode {
            PassMode::Direct => source.result,
            PassMode::Coerced(ty) => Param::new(ty),
            PassMode::Ignored => Param::new(Type::Void),
            PassMode::ByValue | PassMode::Indirect => {
                signature.params.push(Param { struct_return: true, ..Param::new(Type::Ptr) });
                Param::new(Type::Void)
            }
        };
        let (mut argument_modes, mut fixed_count) = (Vec::new(), signature.params.len() as u32);
        for (index, param) in (0..).zip(&source.params) {
            let mode = classifier.classify_argument(types, param.ty, is_variadic);
            signature.params.extend(match mode {
                PassMode::Direct => Some(*param),
                PassMode::Ignored => None,
                PassMode::Coerced(ty) => Some(Param::new(ty)),
                PassMode::ByValue => Some(Param {
                    by_value: Some(types.get_alloc_size(param.ty).try_into().unwrap_or(u32::MAX)),
                    pointee_align: Some(get_argument_alignment(types, param.ty)),
                    ..Param::new(Type::Ptr)
                }),
                PassMode::Indirect => Some(Param::new(Type::Ptr)),
            });
            argument_modes.push(mode);
            if source.fixed_param_count.is_some_and(|count| index < count) {
                fixed_count = signature.params.len() as u32;
            }
        }
        signature.fixed_param_count = is_variadic.then_some(fixed_count);
        LoweredSignature { signature, argument_modes, result_mode }
    }

    /// Whether every value is passed as its own type.
    fn is_direct(&self) -> bool {
        self.argument_modes.iter().chain([&self.result_mode]).all(|&mode| mode == PassMode::Direct)
    }
}
