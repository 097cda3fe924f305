//! Builds a function from LLVM's instructions, given in the order of the input.
//!
//! A forward reference gets a placeholder, which [`BodyBuilder::finish`] replaces. Each instruction
//! is type-checked as it is added.

use std::ops::Range;
use std::sync::Arc;

use cranelift_entity::{EntityRef, SecondaryMap, entity_impl};
use halfword_ir::support::{NameCategory, UnhandledName};
use halfword_ir::{
    Align, Block, DebugLoc, Function, GlobalId, InstFlags, MemoryFlags, Module, Op, Ordering,
    StackSlot, Type, Types, Value, print, verify,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::control_flow::ControlFlowState;
use super::debug::DebugInfoBuilder;
use super::types;
use crate::error::{Error, Result};
use crate::limits::{ExpansionLimit, MAX_UNHANDLED_NAMES};

/// The reader-assigned ID of a value or block in the current function.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LocalId(u32);
entity_impl!(LocalId, "local");

#[derive(Clone, Copy, Default)]
pub(super) enum LocalBinding {
    #[default]
    Unreferenced,
    /// Used but not yet defined; holds the placeholder.
    ForwardReference(Value),
    Value(Value),
    Block(Block),
}

pub struct BodyBuilder<'m> {
    pub(super) module: &'m Module,
    pub(super) types: &'m Types,
    pub(super) id: GlobalId,
    pub(super) result_type: Type,
    pub(super) function: Function,
    pub(super) block: Block,
    pub(super) bindings: SecondaryMap<LocalId, LocalBinding>,
    pub(super) control_flow: ControlFlowState,
    /// Present if the module has debug information.
    pub debug: Option<DebugInfoBuilder<'m>>,
    /// The debug location of the current input instruction.
    pub(super) loc: DebugLoc,
    /// The replacement for each placeholder, which may be another placeholder.
    replacements: FxHashMap<Value, Value>,
    pub(super) expansion_limit: ExpansionLimit,
    /// A constant expression was expanded to instructions, which its user must insert into a block.
    pub(super) has_expressions: bool,
    /// A lifetime marker refers to no identifiable slot, so all markers must be dropped.
    pub(super) lifetimes_unknown: bool,
}

impl<'m> BodyBuilder<'m> {
    /// Starts the body of `id`, which is a function with roughly `size` values.
    pub fn new(module: &'m Module, id: GlobalId, size: usize) -> Result<BodyBuilder<'m>> {
        const MAX_RESERVED_VALUES: usize = 4096;
        let size = size.min(MAX_RESERVED_VALUES);
        let declaration = module.globals[id].as_function();
        let signature = &declaration.ok_or_else(|| Error::new("not a function"))?.signature;
        let mut function = Function::with_capacity(size);
        let block = function.create_block();
        for param in &signature.params {
            function.add_param(block, param.ty);
        }
        Ok(BodyBuilder {
            module,
            types: &module.types,
            id,
            result_type: signature.result.ty,
            function,
            block,
            bindings: SecondaryMap::with_capacity(size),
            control_flow: ControlFlowState::with_capacity(size / 6),
            debug: module.debug.as_ref().map(DebugInfoBuilder::new),
            loc: DebugLoc::NONE,
            replacements: FxHashMap::default(),
            expansion_limit: ExpansionLimit::OPERANDS,
            has_expressions: false,
            lifetimes_unknown: false,
        })
    }

    pub fn arguments(&self) -> SmallVec<[Value; 8]> {
        self.function.params(self.function.entry()).into()
    }

    /// Must be called before each input instruction, to assign its source instruction index.
    #[inline]
    pub fn start_instruction(&mut self) {
        if let Some(debug_builder) = &mut self.debug {
            self.loc = debug_builder.start_instruction();
        }
    }

    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.function.ty(value)
    }

    /// The value of `local`, which must have type `ty`. Creates a placeholder for a forward
    /// reference.
    #[inline]
    pub fn get_or_create_value(&mut self, local: LocalId, ty: Type) -> Result<Value> {
        match self.bindings[local] {
            LocalBinding::Value(value) | LocalBinding::ForwardReference(value) => {
                types::expect_type(self.types, ty, self.ty(value)).map(|()| value)
            }
            LocalBinding::Unreferenced => {
                let placeholder = self.function.create_inst(Op::Undef, ty, &[]);
                self.bindings[local] = LocalBinding::ForwardReference(placeholder);
                Ok(placeholder)
            }
            LocalBinding::Block(_) => Err(Error::new("expected a value, found a block")),
        }
    }

    #[inline]
    pub fn get_defined_value(&self, local: LocalId) -> Option<Value> {
        match self.bindings[local] {
            LocalBinding::Value(value) => Some(value),
            _ => None,
        }
    }

    #[inline]
    pub fn define_value(&mut self, local: LocalId, value: Value) -> Result<()> {
        match std::mem::replace(&mut self.bindings[local], LocalBinding::Value(value)) {
            LocalBinding::Unreferenced => Ok(()),
            LocalBinding::ForwardReference(placeholder) => {
                self.replace_placeholder(placeholder, value)
            }
            _ => Err(Error::new("this name is already defined")),
        }
    }

    pub(super) fn replace_placeholder(&mut self, placeholder: Value, value: Value) -> Result<()> {
        let ty = self.ty(placeholder);
        if ty != self.ty(value) {
            let (used, defined) = (
                print::display_type(self.types, ty),
                print::display_type(self.types, self.ty(value)),
            );
            return Err(Error::new(format!("this is `{defined}`, but was used as `{used}`")));
        }
        // Unreachable code may define a value as itself, which then stays undefined.
        let value = resolve_placeholder(&mut self.replacements, value);
        if value != placeholder {
            self.replacements.insert(placeholder, value);
        }
        Ok(())
    }

    /// Builds the edges and resolves forward references. `get_span` returns the input span of a
    /// local, for errors.
    pub fn finish(
        mut self,
        labels: &[(GlobalId, LocalId)],
        get_span: &dyn Fn(LocalId) -> Option<Range<usize>>,
    ) -> Result<Function> {
        let unresolved = self
            .bindings
            .iter()
            .find(|(_, binding)| matches!(binding, LocalBinding::ForwardReference(_)));
        if let Some((local, _)) = unresolved {
            return Err(Error::new("this value is never defined").with_span(get_span(local)));
        }
        self.connect_blocks(labels, get_span)?;
        if let Some(debug_builder) = self.debug.take() {
            let mut debug_value_operands = Vec::new();
            let body = debug_builder
                .finish(&mut debug_value_operands, |local| self.get_defined_value(local))?;
            (self.function.debug, self.function.debug_value_operands) =
                (body.map(Arc::new), debug_value_operands);
        }
        if !self.replacements.is_empty() {
            let function = &mut self.function;
            let mut targets: Vec<Value> = function.values().collect();
            for placeholder in self.replacements.keys().copied().collect::<Vec<_>>() {
                targets[placeholder.index()] =
                    resolve_placeholder(&mut self.replacements, placeholder);
            }
            function.map_uses(|value| targets[value.index()]);
        }
        if self.lifetimes_unknown {
            for value in self.function.values() {
                if matches!(self.function.op(value), Op::LifetimeStart(_) | Op::LifetimeEnd(_)) {
                    self.function.remove_inst(value);
                }
            }
        }
        Ok(self.function)
    }
}

/// Follows the chain of `replacements` from `value` to its end, with path halving.
fn resolve_placeholder(replacements: &mut FxHashMap<Value, Value>, mut value: Value) -> Value {
    while let Some(&next) = replacements.get(&value) {
        let after = replacements.get(&next).copied().unwrap_or(next);
        replacements.insert(value, after);
        value = after;
    }
    value
}

/// Instructions that neither call nor branch.
impl BodyBuilder<'_> {
    #[inline]
    pub fn emit(&mut self, op: Op, ty: Type, operands: &[Value]) -> Result<Value> {
        self.emit_with_flags(op, ty, operands, InstFlags::empty())
    }

    pub fn emit_with_flags(
        &mut self,
        op: Op,
        ty: Type,
        operands: &[Value],
        flags: InstFlags,
    ) -> Result<Value> {
        if self.has_expressions {
            operands.iter().for_each(|&operand| self.insert_expression(operand, self.block, None));
        }
        let value = self.function.create_inst(op, ty, operands);
        let inst = self.function.inst_mut(value);
        (inst.flags, inst.loc) = (flags, self.loc);
        self.function.append_inst(self.block, value);
        verify::verify_instruction(self.types, &self.function, value).map_err(Error::new)?;
        Ok(value)
    }

    pub fn emit_compare(
        &mut self,
        op: Op,
        operands: [Value; 2],
        flags: InstFlags,
    ) -> Result<Value> {
        self.emit_with_flags(
            op,
            types::with_same_lane_count(self.ty(operands[0]), Type::I1),
            &operands,
            flags,
        )
    }

    pub fn emit_conversion(
        &mut self,
        op: Op,
        value: Value,
        ty: Type,
        flags: InstFlags,
    ) -> Result<Value> {
        // LLVM's byte types are integers here, and may be cast to and from pointers.
        let op = match (op, self.ty(value).scalar_type(), ty.scalar_type()) {
            (Op::Bitcast, ..) if self.ty(value) == ty => return Ok(self.forward_value(value)),
            (Op::Bitcast, Type::Int(_), Type::Ptr) => Op::IntToPtr,
            (Op::Bitcast, Type::Ptr, Type::Int(_)) => Op::PtrToInt,
            _ => op,
        };
        self.emit_with_flags(op, ty, &[value], flags)
    }

    pub fn emit_alloca(&mut self, ty: Type, count: Value, align: Option<Align>) -> Result<Value> {
        let align = align.unwrap_or_else(|| self.types.get_abi_align(ty));
        let Type::Int(width) = self.ty(count) else {
            return Err(Error::new("the count of an `alloca` must be an integer"));
        };
        let offset_type = types::get_offset_type(self.types);
        if let Some(count) = self.function.as_int(count) {
            let ty = if count == 1 { ty } else { types::make_array(self.types, ty, count)? };
            let size = types::get_object_size(self.types, ty)?;
            if self.block == self.function.entry() {
                let slot = self.function.stack_slots.push(StackSlot { size, align, ty });
                return Ok(self.function.intern_constant(Op::StackAddress(slot), Type::Ptr));
            }
            let size = self.materialize_int(offset_type, size.into())?;
            return self.emit(Op::DynamicAlloca(align), Type::Ptr, &[size]);
        }
        let mut size = count;
        if self.ty(count) != offset_type {
            let narrower = u64::from(width) < self.types.get_bit_width(offset_type);
            size = self.emit(if narrower { Op::ZExt } else { Op::Trunc }, offset_type, &[count])?;
        }
        let stride = types::get_object_size(self.types, ty)?;
        if stride != 1 {
            let stride = self.materialize_int(offset_type, stride.into())?;
            size = self.emit(Op::Mul, offset_type, &[size, stride])?;
        }
        self.emit(Op::DynamicAlloca(align), Type::Ptr, &[size])
    }

    /// `operands` are the address, the expected value and the new one.
    pub fn emit_compare_exchange(
        &mut self,
        operands: [Value; 3],
        access: MemoryFlags,
        failure: Ordering,
        weak: bool,
    ) -> Result<Value> {
        let ty = types::make_struct(self.types, &[self.ty(operands[1]), Type::I1], false)?;
        self.emit(Op::CmpXchg { access, failure, weak }, ty, &operands)
    }

    pub fn emit_extract_value(&mut self, aggregate: Value, path: &[u32]) -> Result<Value> {
        path.iter().try_fold(aggregate, |outer, &index| {
            let (ty, _) = types::get_member(self.types, self.ty(outer), index.into())?;
            self.emit(Op::ExtractValue(index), ty, &[outer])
        })
    }

    pub fn emit_insert_value(
        &mut self,
        aggregate: Value,
        member: Value,
        path: &[u32],
    ) -> Result<Value> {
        let mut levels = SmallVec::<[Value; 4]>::from_slice(&[aggregate]);
        for (level, &index) in path[..path.len().saturating_sub(1)].iter().enumerate() {
            levels.push(self.emit_extract_value(levels[level], &[index])?);
        }
        levels.iter().zip(path).try_rfold(member, |inner, (&outer, &index)| {
            self.emit(Op::InsertValue(index), self.ty(outer), &[outer, inner])
        })
    }

    pub fn emit_shuffle(&mut self, first: Value, second: Value, mask: Value) -> Result<Value> {
        let malformed = || Error::new("the mask of a shuffle must be a constant vector of `i32`");
        // A forward reference's placeholder is also `Op::Undef`, but is not the interned constant.
        let is_undef = self.function.op(mask) == Op::Undef
            && mask == self.function.intern_constant(Op::Undef, self.ty(mask));
        let lane = |lane: &Value| match self.function.op(*lane) {
            Op::Int(index) => Ok(Some(index as u32)),
            Op::Undef => Ok(None),
            _ => Err(malformed()),
        };
        let (Type::Vector(_, count), Type::I32) = (self.ty(mask), self.ty(mask).scalar_type())
        else {
            return Err(malformed());
        };
        let lanes = match self.function.get_op_and_operands(mask) {
            (Op::Composite, lanes) => lanes.iter().map(lane).collect::<Result<_>>()?,
            (Op::Zero, _) => vec![Some(0); count.into()],
            _ if is_undef => vec![None; count.into()],
            _ => return Err(malformed()),
        };
        let ty = types::make_vector(self.ty(first).scalar_type(), count.into())?;
        self.emit_shuffle_with_mask(ty, [first, second], lanes)
    }

    pub(super) fn emit_shuffle_with_mask(
        &mut self,
        ty: Type,
        sources: [Value; 2],
        lanes: Vec<Option<u32>>,
    ) -> Result<Value> {
        self.expansion_limit.increase(ExpansionLimit::PER_OPERAND);
        self.expansion_limit.consume(lanes.len())?;
        let id = self.function.shuffles.push(lanes.into());
        self.emit(Op::Shuffle(id), ty, &sources)
    }
}

impl BodyBuilder<'_> {
    /// Records a use of the metadata `kind`, unless it is implemented or ignorable.
    #[inline]
    pub fn record_metadata_use(&mut self, category: NameCategory, kind: &[u8]) {
        if let Some(unhandled) = category.find_unhandled(&String::from_utf8_lossy(kind), "") {
            self.record_unhandled(unhandled);
        }
    }

    #[cold]
    pub fn record_unhandled(&mut self, unhandled: UnhandledName) {
        let recorded = &mut self.function.unhandled;
        if recorded.len() < MAX_UNHANDLED_NAMES
            && recorded.iter().all(|(other, _)| *other != unhandled)
        {
            recorded.push((unhandled, self.loc));
        }
    }
}
