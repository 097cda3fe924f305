//! Calls to the run-time library.

use halfword_ir::{
    Align, Call, Extension, FunctionFlags, InstFlags, Op, Param, Signature, StackSlot, TailCall,
    Type, Value,
};

use super::MemoryLocation;
use crate::legalize::builder::{Builder, ValueList};
use crate::legalize::{Libcall, LibcallInfo, flatten_type};

/// An argument's source type and its ABI parts.
pub type LibcallArgument<'a> = (Type, &'a [Value]);

impl Builder<'_> {
    /// Whether the current function implements `libcall`, under the target's name or the generic
    /// one.
    pub fn is_compiling_libcall(&self, libcall: Libcall) -> bool {
        let is_current_function = |info: LibcallInfo| info.name.as_bytes() == self.function_name;
        (self.legality.libcalls)(libcall).is_some_and(is_current_function)
            || libcall.get_generic_info().is_some_and(is_current_function)
    }

    /// Whether `libcall` is available on the target and calling it would not be recursive.
    pub fn has_libcall(&self, libcall: Libcall) -> bool {
        (self.legality.libcalls)(libcall).is_some() && !self.is_compiling_libcall(libcall)
    }

    /// Calls `libcall`, whose result depends only on `arguments`. Returns the result's ABI parts.
    pub fn emit_pure_libcall(
        &mut self,
        libcall: Libcall,
        result_type: Type,
        arguments: &[LibcallArgument],
    ) -> ValueList {
        let flags = match self.float_flags.contains(InstFlags::STRICT) {
            true => FunctionFlags::NO_UNWIND,
            false => FunctionFlags::NO_UNWIND | FunctionFlags::NO_READS | FunctionFlags::NO_WRITES,
        };
        self.emit_libcall(libcall, result_type, arguments, flags, TailCall::Allowed)
    }

    /// Calls `libcall`, which accesses memory that may be in the frame, so it is never a tail call.
    pub fn emit_memory_libcall(
        &mut self,
        libcall: Libcall,
        result_type: Type,
        arguments: &[LibcallArgument],
    ) -> ValueList {
        self.emit_libcall(
            libcall,
            result_type,
            arguments,
            FunctionFlags::NO_UNWIND,
            TailCall::Never,
        )
    }

    pub fn emit_libcall(
        &mut self,
        libcall: Libcall,
        result_type: Type,
        arguments: &[LibcallArgument],
        flags: FunctionFlags,
        tail: TailCall,
    ) -> ValueList {
        let info = self.resolve_libcall(libcall);
        let make_param = |ty| match ty {
            Type::Int(..32) => Param { extension: Extension::Zero, ..Param::new(ty) },
            _ => Param::new(ty),
        };
        let signature = Signature {
            conv: info.conv,
            params: arguments.iter().map(|&(ty, _)| make_param(ty)).collect(),
            result: Param::new(result_type),
            fixed_param_count: None,
        };
        let call = self.function.calls.push(Call { signature, tail, flags, non_secure: false });
        let mut operands = ValueList::from_slice(&[self.get_symbol_address(&info)]);
        operands.extend(arguments.iter().flat_map(|&(_, parts)| parts.iter().copied()));
        self.emit_with_parts(Op::Call(call), result_type, &operands).1
    }

    /// Appends an instruction whose result has `result_type`. Returns it and the result's ABI
    /// parts.
    pub fn emit_with_parts(
        &mut self,
        op: Op,
        result_type: Type,
        operands: &[Value],
    ) -> (Value, ValueList) {
        let fields = flatten_type(self.types, self.legality, result_type);
        let ty = match fields[..] {
            [] => Type::Void,
            [field] if field.part_count == 1 => field.part_type,
            _ => Type::Tuple,
        };
        let value = self.emit(op, ty, operands);
        let types = fields.iter().flat_map(|field| (0..field.part_count).map(|_| field.part_type));
        let extract_part = |(index, part_type)| match ty {
            Type::Tuple => self.emit_pure(Op::Result(index), part_type, &[value]),
            _ => value,
        };
        (value, (0..).zip(types).map(extract_part).collect())
    }

    pub fn get_libcall_address(&mut self, libcall: Libcall) -> Value {
        let info = self.resolve_libcall(libcall);
        self.get_symbol_address(&info)
    }

    fn resolve_libcall(&mut self, libcall: Libcall) -> LibcallInfo {
        let Some(info) = (self.legality.libcalls)(libcall) else {
            self.report_unsupported(format!(
                "an operation whose libcall is unavailable on this target ({libcall:?})"
            ));
            return LibcallInfo { name: "".into(), conv: Default::default() };
        };
        if info.name.as_bytes() == self.function_name {
            self.report_unsupported(format!(
                "an operation in `{}` that needs a call to itself",
                info.name
            ));
        }
        info
    }

    fn get_symbol_address(&mut self, info: &LibcallInfo) -> Value {
        let name = self.function.intern_name(&info.name);
        self.const_address(Op::External(name))
    }

    /// Creates a stack slot of type `ty`, for a libcall argument or result that is passed by
    /// pointer.
    pub fn create_stack_temporary(&mut self, ty: Type) -> MemoryLocation {
        let (size, align) =
            (self.types.get_alloc_size(ty) as u32, self.types.get_abi_align(ty).max(Align::WORD));
        let slot = self.function.stack_slots.push(StackSlot { size, align, ty });
        MemoryLocation::plain(self.const_address(Op::StackAddress(slot)), align)
    }
}
