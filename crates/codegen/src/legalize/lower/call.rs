//! Arguments, calls and returns: the conversion between value parts and ABI parts.

use halfword_ir::{
    Align, CallId, Extension, Function, FunctionFlags, InstFlags, Intrinsic, MemoryFlags, Op,
    Param, Signature, TailCall, Type, Value,
};

use super::use_analysis::{UseAnalysis, UseKinds};
use super::{Legalizer, ValueParts};
use crate::Error;
use crate::legalize::builder::ValueList;
use crate::legalize::flatten_type;

/// A call or inline assembly, for the terminator that may refer to it.
pub struct LoweredCall {
    pub source: Value,
    pub legal: Value,
    abi_parts: ValueList,
}

/// A libcall with pointer arguments may be a tail call only if no pointer can refer to the frame of
/// `function`.
pub fn get_memory_libcall_tail(
    function: &Function,
    signature: &Signature,
    use_analysis: &UseAnalysis,
) -> TailCall {
    let has_frame_objects = !function.stack_slots.is_empty()
        || use_analysis.has_dynamic_alloca
        || use_analysis.has_va_start
        || signature.params.iter().any(|param| param.by_value.is_some());
    if has_frame_objects { TailCall::Never } else { TailCall::Allowed }
}

impl Legalizer<'_> {
    /// Creates the entry block's parameters.
    pub(super) fn lower_formal_arguments(&mut self) -> Result<(), Error> {
        let entry = self.source.entry();
        self.check_type_size(self.decl.signature.result.ty)?;
        for (&value, param) in self.source.params(entry).iter().zip(&self.decl.signature.params) {
            self.check_type_size(param.ty)?;
            let mut abi_parts = ValueList::new();
            for field in flatten_type(self.builder.types, self.builder.legality, param.ty) {
                abi_parts.extend(
                    (0..field.part_count)
                        .map(|_| self.builder.function.add_param(entry, field.part_type)),
                );
            }
            let parts = self.import_abi_parts(
                param,
                abi_parts,
                self.builder.legality.caller_extends_arguments,
            );
            self.define_value(value, parts);
            self.check_growth()?;
        }
        Ok(())
    }

    /// Converts the `abi_parts` of `param` to value parts. Unless `is_trusted`, the high bits of a
    /// narrow integer are unspecified whatever its attributes.
    fn import_abi_parts(
        &mut self,
        param: &Param,
        abi_parts: ValueList,
        is_trusted: bool,
    ) -> ValueParts {
        match param.ty {
            Type::Int(bits @ ..32) if is_trusted && param.extension != Extension::None => {
                let op = Op::AssertExtended {
                    bits: bits as u8,
                    signed: param.extension == Extension::Sign,
                };
                self.builder.emit_pure(op, Type::I32, &abi_parts).into()
            }
            Type::Vector(..) | Type::Aggregate(_) => {
                self.builder.convert_from_abi_parts(param.ty, &abi_parts).into()
            }
            _ => abi_parts.into(),
        }
    }

    /// Converts `value` to ABI parts, applying `extension` to an integer.
    fn export_abi_parts(&mut self, value: Value, extension: Extension) -> ValueList {
        match self.source.ty(value) {
            Type::Int(_) if extension != Extension::None => {
                let int = self.get_int(value, 0);
                self.builder.extend_int(&int, extension == Extension::Sign).words
            }
            ty @ (Type::Vector(..) | Type::Aggregate(_)) => {
                let parts = self.get_parts(value);
                self.builder.convert_to_abi_parts(ty, &parts)
            }
            _ => self.get_parts(value),
        }
    }

    /// Like `export_abi_parts`, for untrusted code that must observe nothing but `value`: the high
    /// bits of a narrow integer are cleared unless they extend it, and `undef` parts become zero.
    fn export_sanitized_abi_parts(&mut self, value: Value, extension: Extension) -> ValueList {
        let mut abi_parts = self.export_abi_parts(value, extension);
        let (builder, mut part_count) = (&mut self.builder, 0);
        for field in flatten_type(builder.types, builder.legality, self.source.ty(value)) {
            part_count += field.part_count as usize;
            let last_bits = (builder.types.get_bit_width(field.ty) % 32) as u32;
            if last_bits != 0 && field.part_type == Type::I32 && extension == Extension::None {
                abi_parts[part_count - 1] =
                    builder.emit_mask(abi_parts[part_count - 1], (1 << last_bits) - 1);
            }
        }
        for part in &mut abi_parts {
            let ty = builder.function.ty(*part);
            if builder.is_undef(*part) && ty != Type::V128 {
                *part = builder.const_zero(ty);
            }
        }
        abi_parts
    }

    pub(super) fn lower_call(
        &mut self,
        value: Value,
        id: CallId,
        operands: &[Value],
    ) -> ValueParts {
        let call = &self.source.calls[id];
        if let Some(parts) = self.try_inline_library_call(value, id, operands) {
            return parts;
        }
        let mut abi_parts = self.get_parts(operands[0]);
        for (&argument, param) in operands[1..].iter().zip(&call.signature.params) {
            if call.non_secure && param.struct_return {
                self.builder.report_unsupported("a non-secure call with a result in memory");
            }
            abi_parts.extend(match call.non_secure {
                true => self.export_sanitized_abi_parts(argument, param.extension),
                false => self.export_abi_parts(argument, param.extension),
            });
        }
        if call.tail == TailCall::Required {
            self.insert_guard_check();
        }
        let op = Op::Call(self.builder.function.calls.push(call.clone()));
        self.emit_call(value, op, &call.signature.result, &abi_parts)
    }

    /// Re-emits `op` unchanged, but on ABI parts. Narrow integers are zero-extended.
    pub(super) fn lower_passthrough(&mut self, value: Value, op: Op) -> ValueParts {
        let operands = self.source.operands(value).iter();
        let abi_parts: ValueList =
            operands.flat_map(|&operand| self.export_abi_parts(operand, Extension::Zero)).collect();
        self.emit_call(value, op, &Param::new(self.source.ty(value)), &abi_parts)
    }

    fn emit_call(
        &mut self,
        source: Value,
        op: Op,
        result: &Param,
        operands: &[Value],
    ) -> ValueParts {
        let (legal, abi_parts) = self.builder.emit_with_parts(op, result.ty, operands);
        self.builder.function.inst_mut(legal).flags |=
            self.source.inst(source).flags & InstFlags::NO_MERGE;
        self.last_call = Some(LoweredCall { source, legal, abi_parts: abi_parts.clone() });
        let is_trusted =
            !matches!(op, Op::Call(call) if self.builder.function.calls[call].non_secure);
        self.import_abi_parts(result, abi_parts, is_trusted)
    }

    /// Expands a call to a C library function inline, where that is profitable.
    fn try_inline_library_call(
        &mut self,
        value: Value,
        id: CallId,
        operands: &[Value],
    ) -> Option<ValueParts> {
        let (source, call, ty) = (self.source, &self.source.calls[id], self.source.ty(value));
        let Op::Global(callee, 0) = source.op(operands[0]) else { return None };
        let (callee, arguments) = (&self.module.globals[callee], &operands[1..]);
        let has_types = |types: &[Type]| {
            arguments.iter().map(|&argument| source.ty(argument)).eq(types.iter().copied())
        };
        let terminator = source.get_parent_block(value).and_then(|block| source.last_inst(block));
        let is_builtin = self.builder.opt_level.optimizes()
            && !call.flags.intersects(FunctionFlags::NO_BUILTIN | FunctionFlags::STRICT_FLOAT)
            && call.tail != TailCall::Required
            && !callee.linkage.is_local()
            && terminator.is_some_and(|terminator| source.op(terminator) != Op::Invoke);
        let (intrinsic, arity) = match (&*callee.name, ty) {
            _ if !is_builtin => return None,
            (b"sqrtf", Type::F32) | (b"sqrt", Type::F64)
                if self.builder.legality.is_native_float(ty) =>
            {
                (Intrinsic::Sqrt, 1)
            }
            (b"fabsf", Type::F32) | (b"fabs", Type::F64) => (Intrinsic::FAbs, 1),
            (b"copysignf", Type::F32) | (b"copysign", Type::F64) => (Intrinsic::CopySign, 2),
            (b"memcmp" | b"bcmp", Type::I32)
                if has_types(&[Type::Ptr, Type::Ptr, Type::I32])
                    && self.use_analysis.is_only_used_as(value, UseKinds::ZERO_TEST) =>
            {
                let locations = [0, 1].map(|index| {
                    let align = call.signature.params[index].pointee_align.unwrap_or(Align::BYTE);
                    self.get_location(arguments[index], MemoryFlags::simple(align))
                });
                let length = self.get_word(arguments[2]);
                return self.builder.expand_bcmp(locations, length).map(ValueParts::from);
            }
            _ => return None,
        };
        (call.flags.contains(FunctionFlags::NO_WRITES) && has_types(&[ty; 2][..arity]))
            .then(|| self.lower_float_op(Op::Intrinsic(intrinsic), arguments, 0).into())
    }

    pub(super) fn lower_return(&mut self, result: Option<Value>) {
        let (source, extension) = (self.source, self.decl.signature.result.extension);
        let call = self.last_call.take().filter(|call| self.builder.is_local(call.legal));
        let callee = call.as_ref().and_then(|call| match source.op(call.source) {
            Op::Call(id) => Some(&source.calls[id]),
            _ => None,
        });
        let has_same_extension = callee.is_some_and(|callee| {
            extension == Extension::None
                || extension == callee.signature.result.extension && !callee.non_secure
        });
        let abi_parts = match (result, call) {
            (Some(result), _) if !self.builder.legality.caller_extends_arguments => {
                self.export_sanitized_abi_parts(result, extension)
            }
            (Some(result), Some(call)) if call.source == result && has_same_extension => {
                call.abi_parts
            }
            (Some(result), _) => self.export_abi_parts(result, extension),
            (None, _) => ValueList::new(),
        };
        if callee.is_none_or(|callee| callee.tail != TailCall::Required) {
            self.insert_guard_check();
        }
        self.builder.emit_terminator(Op::Return, &abi_parts, &[]);
    }
}
