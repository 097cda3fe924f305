//! Passes vectors and half-precision values in whole registers across calls, and the latter across
//! edges too.
//!
//! Where a signature passes such a value in a floating-point register, its type is replaced with
//! that of the register, and a `Bitcast` converts between the two. Argument locations do not
//! change: the AAPCS treats a vector as one or two doubles with the same bytes in memory.
//! Signatures of calls between the secure and the non-secure state are kept, because their types
//! determine which bits must be cleared.

use halfword_ir::{Block, Call, Function, Op, Signature, TailCall, Type, Value};

use super::VectorLowering;
use super::value::{lane_bits, lane_count};
use crate::abi::Abi;
use crate::function_context::{FunctionContext, is_secure_entry};
use crate::rewrite::editor::IrEditor;

impl VectorLowering<'_> {
    /// Returns the function's new signature, if it has one.
    pub(super) fn retype_to_registers(
        &mut self,
        blocks: &[Block],
        function_context: &FunctionContext,
    ) -> Option<Signature> {
        self.retype_half_block_params(blocks);
        // No instruction may be inserted between a `musttail` call and its return.
        if self.ir.calls.values().any(|call| call.tail == TailCall::Required) {
            return None;
        }
        let abi = &Abi::new(function_context);
        let retyped = self.retype_signature(abi, &function_context.decl.signature);
        let signature = retyped.filter(|_| !is_secure_entry(function_context.decl));
        if let Some(signature) = &signature {
            let types: Vec<Type> = signature.params.iter().map(|param| param.ty).collect();
            self.retype_params(blocks[0], &types);
        }
        let insts: Vec<Value> = blocks.iter().flat_map(|&block| self.ir.insts(block)).collect();
        for value in insts {
            self.insert_point = value;
            match (self.ir.get_op_and_operands(value), &signature) {
                ((Op::Return, &[result]), Some(signature)) => {
                    self.ir.operands_mut(value)[0] = self.emit_bitcast(result, signature.result.ty);
                }
                ((Op::Call(id), _), _) if !self.ir.calls[id].non_secure => {
                    let call = &self.ir.calls[id];
                    if let Some(signature) = self.retype_signature(abi, &call.signature) {
                        self.editor.retype_call(Call { signature, ..self.ir.calls[id].clone() });
                    }
                }
                _ => {}
            }
        }
        signature
    }

    /// The type of the single register that holds a value of type `ty`, if it differs from `ty`.
    fn get_register_type(&self, ty: Type) -> Option<Type> {
        let is_unpadded = self.get_container_bits(ty) == Some(lane_bits(ty));
        match lane_bits(ty) * lane_count(ty) {
            _ if self.is_native_half(ty) => Some(Type::F32),
            64 if is_unpadded => Some(Type::F64),
            128 if is_unpadded => Some(Type::V128),
            _ => None,
        }
    }

    fn retype_signature(&self, abi: &Abi, old: &Signature) -> Option<Signature> {
        let mut types = old.params.iter().chain([&old.result]).map(|param| param.ty);
        types
            .find_map(|ty| self.get_register_type(ty))
            .filter(|_| abi.uses_float_registers(old))?;
        let mut new = old.clone();
        let is_all_in_registers =
            abi.compute_layout(old).is_ok_and(|layout| layout.stack_bytes == 0);
        let params = new.params.iter_mut().filter(|_| is_all_in_registers);
        for param in params.chain([&mut new.result]) {
            param.ty = self.get_register_type(param.ty).unwrap_or(param.ty);
        }
        Some(new)
    }

    fn retype_half_block_params(&mut self, blocks: &[Block]) {
        let get_edge_types = |this: &Self, values: &[Value]| -> Option<Vec<Type>> {
            let types = || values.iter().map(|&value| this.ir.ty(value));
            let get_edge_type = |ty| if this.is_native_half(ty) { Type::F32 } else { ty };
            types().any(|ty| this.is_native_half(ty)).then(|| types().map(get_edge_type).collect())
        };
        // No conversion can be inserted between an `invoke` or `callbr` and the edge that passes
        // its result.
        if blocks.iter().any(|&block| get_invoked_call(self.ir, block).is_some()) {
            return;
        }
        for &block in blocks {
            if let Some(types) =
                get_edge_types(self, self.ir.params(block)).filter(|_| block != blocks[0])
            {
                self.retype_params(block, &types);
            }
            for edge_index in 0..self.ir.edges(block).len() {
                let args = self.ir.edge_args(&self.ir.edges(block)[edge_index]);
                let Some((types, terminator)) =
                    get_edge_types(self, args).zip(self.ir.last_inst(block))
                else {
                    continue;
                };
                self.insert_point = terminator;
                for (index, ty) in types.into_iter().enumerate() {
                    let arg = self.ir.edge_args_mut(block, edge_index)[index];
                    self.ir.edge_args_mut(block, edge_index)[index] = self.emit_bitcast(arg, ty);
                }
            }
        }
    }
}

/// The call or inline assembly of the `Invoke` or `AsmGoto` that terminates `block`.
fn get_invoked_call(ir: &Function, block: Block) -> Option<Value> {
    match ir.get_op_and_operands(ir.last_inst(block)?) {
        (Op::Invoke | Op::AsmGoto, &[call]) => Some(call),
        _ => None,
    }
}

impl IrEditor<'_> {
    /// Gives the parameters of `block` the given `types`. Each old parameter of another type
    /// becomes a bitcast of a new one.
    fn retype_params(&mut self, block: Block, types: &[Type]) {
        let (old, Some(first)) = (self.ir.params(block).to_vec(), self.ir.first_inst(block)) else {
            return;
        };
        self.ir.set_params(block, &[]);
        for (param, &ty) in old.into_iter().zip(types) {
            if self.ir.ty(param) == ty {
                self.ir.attach_param(block, param);
            } else {
                let register = self.ir.add_param(block, ty);
                self.ir.detach_param(param);
                self.ir.rewrite_inst(param, Op::Bitcast, &[register]);
                self.ir.insert_before(block, first, param);
            }
        }
    }

    /// Rewrites the call at `insert_point` to use the signature of `call`.
    fn retype_call(&mut self, mut call: Call) {
        let (call_inst, original_type) = (self.insert_point, self.ir.ty(self.insert_point));
        if self.ir.get_parent_block(call_inst).and_then(|block| get_invoked_call(self.ir, block))
            == Some(call_inst)
        {
            call.signature.result.ty = original_type;
        }
        let mut operands = self.ir.operands(call_inst).to_vec();
        for (operand, param) in operands[1..].iter_mut().zip(&call.signature.params) {
            *operand = self.emit_bitcast(*operand, param.ty);
        }
        let (result, op) = (call.signature.result.ty, Op::Call(self.ir.calls.push(call)));
        if result == original_type {
            self.ir.rewrite_inst(call_inst, op, &operands);
        } else {
            let register = self.emit(op, result, &operands);
            self.ir.rewrite_inst(call_inst, Op::Bitcast, &[register]);
        }
    }
}
