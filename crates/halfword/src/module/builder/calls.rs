//! Builds calls of functions and of inline assembly.

use halfword_ir::{self as ir, Call, FunctionFlags, InlineAsm, Op, TailCall};

use super::Builder;
use crate::error::Result;
use crate::module::{Global, Signature, Type, Value};

/// # Calls
impl Builder<'_> {
    /// Calls a function of the module.
    pub fn call(&mut self, function: Global, arguments: &[Value]) -> Result<Value> {
        let declaration = self.module.get_declaration(function)?;
        let (signature, flags) = (declaration.signature.clone(), declaration.attributes.flags);
        let callee = self.address(function)?;
        self.add_call(signature, flags, callee, arguments)
    }

    /// Calls the function at the address `callee`.
    pub fn call_indirect(
        &mut self,
        signature: &Signature,
        callee: Value,
        arguments: &[Value],
    ) -> Result<Value> {
        let signature = self.module.to_internal_signature(signature)?;
        self.add_call(signature, FunctionFlags::empty(), callee, arguments)
    }

    /// Adds inline assembly, which is never removed or reordered with other side effects. `text`
    /// and `constraints` use LLVM IR's syntax, and are checked when the module is compiled.
    pub fn inline_assembly(
        &mut self,
        text: &str,
        constraints: &str,
        arguments: &[Value],
        result: Type,
    ) -> Result<Value> {
        let mut signature =
            self.module.to_internal_signature(&Signature::new([Type::Void; 0], result))?;
        signature.params = self.infer_params(arguments)?.into();
        let ty = signature.result.ty;
        let (text, constraints) = (text.as_bytes().into(), constraints.into());
        let asm = InlineAsm {
            text,
            constraints,
            signature,
            element_types: Vec::new(),
            side_effects: true,
            align_stack: true,
        };
        let id = self.body_mut()?.ir_function_mut().inline_asms.push(asm);
        self.add_instruction(Op::InlineAsm(id), ty, arguments)
    }

    fn add_call(
        &mut self,
        mut signature: ir::Signature,
        flags: FunctionFlags,
        callee: Value,
        arguments: &[Value],
    ) -> Result<Value> {
        if signature.fixed_param_count.is_some() {
            let variadic_arguments = arguments.get(signature.params.len()..).unwrap_or_default();
            signature.params.extend(self.infer_params(variadic_arguments)?);
        }
        let ty = signature.result.ty;
        let call = Call { signature, tail: TailCall::Never, flags, non_secure: false };
        let id = self.body_mut()?.ir_function_mut().calls.push(call);
        self.add_instruction(Op::Call(id), ty, &[&[callee], arguments].concat())
    }

    fn infer_params(&self, arguments: &[Value]) -> Result<Vec<ir::Param>> {
        let infer_param = |&argument| {
            let ty = self.module.to_public_type(self.get_type(argument)?);
            self.module.to_value_type(ty).map(ir::Param::new)
        };
        arguments.iter().map(infer_param).collect()
    }
}
