//! Calls of functions and of inline assembly.

use halfword_ir::{
    Attributes, Call, CallConv, Extension, FunctionFlags, InlineAsm, InstFlags, Intrinsic, Op,
    Param, Signature, TailCall, Type, Value,
};
use smallvec::SmallVec;

use super::attributes::ParamAttributes;
use super::intrinsic_names::IntrinsicLowering;
use super::{BodyBuilder, NamedIntrinsic};
use crate::error::{Error, Result};
use crate::limits::ExpansionLimit;

pub enum Callee<'a> {
    Value(Value),
    Intrinsic(&'a NamedIntrinsic),
    Asm(InlineAsmCallee),
}

impl Callee<'_> {
    /// Whether [`CallSite::metadata`] is used. The metadata arguments of debug intrinsics are not.
    pub fn takes_metadata(&self) -> bool {
        use IntrinsicLowering::{Compare, ReadRegister, WriteRegister};
        matches!(
            self,
            Callee::Intrinsic(NamedIntrinsic {
                lowering: Compare { .. } | ReadRegister | WriteRegister,
                ..
            })
        )
    }
}

impl NamedIntrinsic {
    fn is_trap(&self) -> bool {
        use Intrinsic::{DebugTrap, Trap, UbsanTrap};
        matches!(
            self.lowering,
            IntrinsicLowering::Operation(Op::Intrinsic(Trap | DebugTrap | UbsanTrap))
        )
    }
}

#[derive(Clone)]
pub struct InlineAsmCallee {
    pub text: Box<[u8]>,
    pub constraints: Box<str>,
    pub side_effects: bool,
    pub align_stack: bool,
}

/// A call's operands and properties, excluding the callee.
pub struct CallSite {
    pub signature: Signature,
    pub tail: TailCall,
    /// Fast-math flags.
    pub flags: InstFlags,
    /// Metadata arguments are omitted, here and in the signature.
    pub(super) arguments: SmallVec<[Value; 8]>,
    /// The string in the first metadata argument.
    pub metadata: Option<Box<[u8]>>,
    /// The `elementtype` of each argument, up to the last that has one.
    pub(super) element_types: Vec<Option<Type>>,
    /// The tag of an operand bundle.
    pub bundle: Option<String>,
}

impl CallSite {
    pub fn new(conv: CallConv, result: Param, tail: TailCall, flags: InstFlags) -> CallSite {
        CallSite {
            signature: Signature { conv, params: SmallVec::new(), result, fixed_param_count: None },
            tail,
            flags,
            arguments: SmallVec::new(),
            metadata: None,
            element_types: Vec::new(),
            bundle: None,
        }
    }

    pub fn push_argument(&mut self, argument: Value, ty: Type, attributes: &ParamAttributes) {
        self.arguments.push(argument);
        self.signature.params.push(attributes.with_type(ty));
        if attributes.element_type.is_some() {
            self.element_types.resize(self.arguments.len() - 1, None);
            self.element_types.push(attributes.element_type);
        }
    }
}

/// The calling convention that LLVM identifies by `number`.
pub fn decode_calling_convention(number: u64) -> CallConv {
    match number {
        0 => CallConv::C,
        8 => CallConv::Fast,
        9 => CallConv::Cold,
        67 => CallConv::SoftFloat,
        68 => CallConv::HardFloat,
        other => CallConv::Other(other.try_into().unwrap_or(u16::MAX)),
    }
}

impl BodyBuilder<'_> {
    /// Adds a call. The result is `None` or of type `void` exactly if the signature's is `void`.
    pub fn emit_call(
        &mut self,
        callee: Callee,
        mut site: CallSite,
        attributes: &Attributes,
    ) -> Result<Option<Value>> {
        attributes.find_unhandled().for_each(|unhandled| self.record_unhandled(unhandled));
        let ty = site.signature.result.ty;
        let op = match (callee, &site.bundle) {
            (Callee::Intrinsic(intrinsic), _) if intrinsic.is_trap() => {
                return self.emit_trap_call(intrinsic, site, attributes);
            }
            (Callee::Intrinsic(intrinsic), _) => return self.emit_intrinsic_call(intrinsic, &site),
            (_, Some(tag)) => {
                return Err(Error::unsupported(format_args!("the operand bundle \"{tag}\"")));
            }
            (
                Callee::Asm(InlineAsmCallee { text, constraints, side_effects, align_stack }),
                None,
            ) => {
                // Bitcode stores the text once for any number of calls, so each copy is charged to
                // the limit. This is the approximate size of a member.
                const BYTES_PER_MEMBER: usize = 64;
                self.expansion_limit.increase(ExpansionLimit::PER_OPERAND);
                self.expansion_limit
                    .consume((text.len() + constraints.len()) / BYTES_PER_MEMBER)?;
                let signature = site.signature;
                let asm = InlineAsm {
                    text,
                    constraints,
                    signature,
                    element_types: site.element_types,
                    side_effects,
                    align_stack,
                };
                Op::InlineAsm(self.function.inline_asms.push(asm))
            }
            (Callee::Value(callee), None) => {
                let mut call = Call {
                    signature: site.signature,
                    tail: site.tail,
                    flags: attributes.flags,
                    non_secure: attributes.get("cmse_nonsecure_call").is_some(),
                };
                self.inherit_callee_attributes(&mut call, callee);
                site.arguments.insert(0, callee);
                Op::Call(self.function.calls.push(call))
            }
        };
        self.emit_with_flags(op, ty, &site.arguments, site.flags).map(Some)
    }

    /// Adds a trap, or a call of the function that the attribute `trap-func-name` names.
    fn emit_trap_call(
        &mut self,
        intrinsic: &NamedIntrinsic,
        mut site: CallSite,
        attributes: &Attributes,
    ) -> Result<Option<Value>> {
        let Some(name) = attributes.get("trap-func-name").filter(|name| !name.is_empty()) else {
            site.flags.set(InstFlags::NO_MERGE, attributes.flags.contains(FunctionFlags::NO_MERGE));
            return self.emit_intrinsic_call(intrinsic, &site);
        };
        let callee = Op::External(self.function.intern_name(name));
        let callee = self.function.intern_constant(callee, Type::Ptr);
        // The handler of `llvm.ubsantrap` receives the kind of check.
        site.signature.params.iter_mut().for_each(|param| param.extension = Extension::Zero);
        site.tail = TailCall::Never;
        // The handler is not assumed to be `noreturn`, so a trap follows it where the code must stop.
        let flags = attributes.flags & FunctionFlags::NO_MERGE | FunctionFlags::NO_UNWIND;
        self.emit_call(Callee::Value(callee), site, &Attributes { flags, ..Attributes::default() })
    }

    /// Merges the attributes of a direct `callee`'s declaration into `call`.
    fn inherit_callee_attributes(&self, call: &mut Call, callee: Value) {
        let Op::Global(global, 0) = self.function.op(callee) else { return };
        let Some(declaration) = self.module.globals[global].as_function() else { return };
        call.flags |= declaration.attributes.flags;

        let (site_signature, declared) = (&mut call.signature, &declaration.signature);
        let fixed_count = site_signature
            .fixed_param_count
            .map_or(site_signature.params.len(), |count| count as usize);
        let types = site_signature.params.iter().take(fixed_count).map(|param| param.ty);
        if site_signature.result.ty == declared.result.ty
            && types.eq(declared.params.iter().map(|p| p.ty))
        {
            inherit_param_attributes(&mut site_signature.result, &declared.result);
            for (site_param, declared) in site_signature.params.iter_mut().zip(&declared.params) {
                inherit_param_attributes(site_param, declared);
            }
        }
    }
}

fn inherit_param_attributes(site_param: &mut Param, declared: &Param) {
    if site_param.extension == Extension::None {
        site_param.extension = declared.extension;
    }
    site_param.by_value = site_param.by_value.or(declared.by_value);
    site_param.pointee_align = site_param.pointee_align.or(declared.pointee_align);
    site_param.struct_return |= declared.struct_return;
    site_param.returned |= declared.returned;
    site_param.nest |= declared.nest;
    site_param.in_register |= declared.in_register;
}
