//! Rewrites the parameters, returns and calls of one function to their lowered signatures.

use halfword_ir::{
    Align, Block, CallConv, Function, FunctionFlags, GlobalId, MemoryFlags, Module, Op, Signature,
    StackSlot, TailCall, Type, Types, Value, verify,
};
use rustc_hash::FxHashMap;

use super::coerce::InstInserter;
use super::{AbiClassifier, LoweredSignature, PassMode, extend_by_default, get_argument_alignment};
use crate::Error;

/// Lowers `function`, the body of `id` in `source`. New types are interned in `types`, which belong
/// to the module that will be compiled.
pub fn lower_body(
    classifier: &dyn AbiClassifier,
    (source, id): (&Module, GlobalId),
    types: &Types,
    function: &mut Function,
) -> Result<(), Error> {
    let declaration = source.globals[id].as_function().map(|decl| &decl.signature);
    let definition = declaration
        .filter(|signature| signature.conv == CallConv::Source)
        .map(|signature| LoweredSignature::new(classifier, types, signature))
        .filter(|lowered| !lowered.is_direct());
    let instructions = function.blocks().flat_map(|block| function.insts(block));
    let calls: Vec<_> = instructions
        .filter_map(|call| Some((call, find_source_signature(source, function, call)?)))
        .collect();
    if definition.is_none() && calls.is_empty() {
        return Ok(());
    }
    // The rewrite requires a valid body, and errors must refer to the client's original values.
    verify::verify_function(source, id, function)
        .map_err(|error| Error::Invalid(error.to_string()))?;

    let mut rewriter = Rewriter { classifier, types, function, replacements: FxHashMap::default() };
    for (call, signature) in calls {
        rewriter.lower_call(call, signature)?;
    }
    if let Some(definition) = definition {
        rewriter.lower_definition(&definition);
    }
    let Rewriter { replacements, .. } = rewriter;
    function.map_uses(|value| replacements.get(&value).copied().unwrap_or(value));
    Ok(())
}

/// The signature of `call`, if it is source-level. An edit may have changed the callee, so a direct
/// call takes its convention from the declaration.
fn find_source_signature(module: &Module, function: &Function, call: Value) -> Option<Signature> {
    let (Op::Call(id), &[callee, ..]) = function.get_op_and_operands(call) else { return None };
    let mut signature = function.calls[id].signature.clone();
    if let Op::Global(global, 0) = function.op(callee)
        && let Some(declared) = module.globals[global].as_function().map(|decl| &decl.signature)
        && declared.conv == CallConv::Source
        && declared.result.ty == signature.result.ty
    {
        signature.conv = CallConv::Source;
        for (param, declared) in signature.params.iter_mut().zip(&declared.params) {
            if param.ty == declared.ty {
                param.extension = declared.extension;
            }
        }
    }
    (signature.conv == CallConv::Source).then_some(signature)
}

struct Rewriter<'a> {
    classifier: &'a dyn AbiClassifier,
    types: &'a Types,
    function: &'a mut Function,
    /// The new value for each removed parameter and call.
    replacements: FxHashMap<Value, Value>,
}

impl Rewriter<'_> {
    fn insert_before(&mut self, block: Block, insert_point: Value) -> InstInserter<'_> {
        let location = self.function.inst(insert_point).loc;
        InstInserter { types: self.types, function: self.function, block, insert_point, location }
    }

    fn lower_call(&mut self, call: Value, mut source: Signature) -> Result<(), Error> {
        let (Op::Call(id), Some(block)) =
            (self.function.op(call), self.function.get_parent_block(call))
        else {
            return Ok(());
        };
        // C's default argument promotion.
        let fixed_count = source.fixed_param_count.map_or(usize::MAX, |count| count as usize);
        for (index, param) in source.params.iter_mut().enumerate().skip(fixed_count) {
            if param.ty == Type::F32 {
                let argument = self.function.operands(call)[1 + index];
                self.function.operands_mut(call)[1 + index] =
                    self.insert_before(block, call).insert(Op::FpExt, Type::F64, &[argument]);
                param.ty = Type::F64;
            }
        }
        let mut lowered = LoweredSignature::new(self.classifier, self.types, &source);
        lowered.signature.params.iter_mut().for_each(extend_by_default);
        self.function.calls[id].signature = lowered.signature.clone();
        if lowered.is_direct() {
            return Ok(());
        }
        let terminator =
            self.function.last_inst(block).map(|last| self.function.get_op_and_operands(last));
        if terminator == Some((Op::Invoke, &[call]))
            || self.function.calls[id].tail == TailCall::Required
        {
            return Err(Error::unsupported(
                "an `invoke` or a `musttail` call that passes an aggregate by a `Signature`",
            ));
        }
        self.function.calls[id].tail = TailCall::Never;
        self.function.calls[id].flags -= FunctionFlags::NO_READS | FunctionFlags::NO_WRITES;

        let (source_operands, result_type) =
            (self.function.operands(call).to_vec(), source.result.ty);
        let mut inserter = self.insert_before(block, call);
        let mut operands = vec![source_operands[0]];
        if lowered.result_mode == PassMode::Indirect {
            operands.push(inserter.allocate_slot(result_type)?);
        }
        for (&argument, &mode) in source_operands[1..].iter().zip(&lowered.argument_modes) {
            operands.extend(match mode {
                PassMode::Direct => Some(argument),
                PassMode::Ignored => None,
                PassMode::Coerced(ty) => Some(inserter.coerce(argument, ty)),
                PassMode::ByValue | PassMode::Indirect => {
                    let slot = inserter.allocate_slot(inserter.function.ty(argument))?;
                    inserter.store_value(slot, argument);
                    Some(slot)
                }
            });
        }
        let new_call = inserter.insert(Op::Call(id), lowered.signature.result.ty, &operands);
        let result = match lowered.result_mode {
            PassMode::Indirect => inserter.load_value(operands[1], result_type),
            mode => inserter.convert_incoming_value(mode, new_call, result_type),
        };
        self.function.remove_inst(call);
        self.replacements.insert(call, result);
        Ok(())
    }

    fn lower_definition(&mut self, lowered: &LoweredSignature) {
        let entry = self.function.entry();
        let Some(first_instruction) = self.function.first_inst(entry) else { return };
        let source_params = self.function.params(entry).to_vec();
        self.function.set_params(entry, &[]);
        let params = lowered.signature.params.iter();
        let params: Vec<_> = params.map(|param| self.function.add_param(entry, param.ty)).collect();
        let mut params = params.into_iter();
        let result_address =
            (lowered.result_mode == PassMode::Indirect).then(|| params.next()).flatten();
        for (&source_param, &mode) in source_params.iter().zip(&lowered.argument_modes) {
            let ty = self.function.ty(source_param);
            let param = (mode != PassMode::Ignored).then(|| params.next()).flatten();
            let mut inserter = self.insert_before(entry, first_instruction);
            let value = inserter.convert_incoming_value(mode, param.unwrap_or(source_param), ty);
            self.function.detach_param(source_param);
            self.replacements.insert(source_param, value);
        }

        for block in self.function.blocks() {
            let Some(terminator) = self.function.last_inst(block) else { continue };
            let (Op::Return, &[result]) = self.function.get_op_and_operands(terminator) else {
                continue;
            };
            let mut inserter = self.insert_before(block, terminator);
            let returned = match lowered.result_mode {
                PassMode::Direct => Some(result),
                PassMode::Coerced(ty) => Some(inserter.coerce(result, ty)),
                PassMode::Ignored | PassMode::ByValue | PassMode::Indirect => None,
            };
            if let Some(address) = result_address {
                inserter.store_value(address, result);
            }
            self.function.rewrite_inst(terminator, Op::Return, returned.as_slice());
        }
    }
}

impl InstInserter<'_> {
    /// Reconstructs the source-level value of type `ty` from `incoming`, which was passed in
    /// `mode`.
    fn convert_incoming_value(&mut self, mode: PassMode, incoming: Value, ty: Type) -> Value {
        match mode {
            PassMode::Direct => incoming,
            PassMode::Ignored => self.function.intern_constant(Op::Undef, ty),
            PassMode::Coerced(_) => self.coerce(incoming, ty),
            PassMode::ByValue | PassMode::Indirect => self.load_value(incoming, ty),
        }
    }

    fn allocate_slot(&mut self, ty: Type) -> Result<Value, Error> {
        let size = i32::try_from(Align::WORD.round_up(self.types.get_alloc_size(ty)))
            .map_err(|_| Error::unsupported("an argument or a result larger than 2 GiB"))?;
        let align = get_argument_alignment(self.types, ty).max(self.types.get_abi_align(ty));
        let slot = self.function.stack_slots.push(StackSlot { size: size as u32, align, ty });
        Ok(self.function.intern_constant(Op::StackAddress(slot), Type::Ptr))
    }

    /// The argument area guarantees at most doubleword alignment.
    fn get_memory_flags(&self, ty: Type) -> MemoryFlags {
        MemoryFlags::simple(self.types.get_abi_align(ty).min(Align::DOUBLEWORD))
    }

    fn load_value(&mut self, address: Value, ty: Type) -> Value {
        self.insert(Op::Load(self.get_memory_flags(ty)), ty, &[address])
    }

    fn store_value(&mut self, address: Value, value: Value) {
        let access = self.get_memory_flags(self.function.ty(value));
        self.insert(Op::Store(access), Type::Void, &[address, value]);
    }
}
