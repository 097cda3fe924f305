//! Function merging: keeps one of several functions with identical code, if their addresses are not
//! significant.
//!
//! Final machine IR is compared instead of bytes, so the result is the same for objects and for
//! assembly text, and with and without debug information. Each duplicate becomes an alias of the
//! first identical function in its [`SharingScope`].

use std::collections::hash_map::Entry;
use std::hash::{Hash, Hasher};

use cranelift_entity::SecondaryMap;
use halfword_ir::{FunctionFlags, GlobalId, UnnamedAddr};
use halfword_mc::{Imm, RegUnitSet, SymbolId};
use rustc_hash::FxHashMap;

use super::Target;
use super::functions::FunctionResult;
use super::sharing::SharingScope;
use crate::context::ModuleContext;
use crate::mir::{Function, TargetInstrInfo};

/// Merging is iterated, because callers can become identical once their callees are merged.
const MAX_ITERATIONS: usize = 3;

/// Everything that determines a function's code, serialised as the bytes that `Hash` writes. Keys
/// are compared exactly, so there are no hash collisions.
struct FunctionKey<'a> {
    bytes: Vec<u8>,
    own_symbol: SymbolId,
    replacements: &'a FxHashMap<SymbolId, SymbolId>,
}

impl Hasher for FunctionKey<'_> {
    fn write(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        self.bytes.len() as u64
    }
}

impl FunctionKey<'_> {
    /// Adds the instructions and edges of `function`. Returns `None` if a block has its address
    /// taken or is a landing pad, or if an instruction is unmergeable. `relevant_units` are the
    /// units whose implicit uses constrain later transformations.
    fn write_function<O: Hash + Copy>(
        &mut self,
        function: &Function<O>,
        relevant_units: RegUnitSet,
    ) -> Option<()> {
        let mut layout_indices = SecondaryMap::new();
        function
            .order
            .iter()
            .zip(0_u32..)
            .for_each(|(&block, index)| layout_indices[block] = index);
        if function.blocks.values().any(|data| data.address_taken || data.landing_pad.is_some()) {
            return None;
        }
        if function.blocks.values().flat_map(|data| &data.insts).any(|inst| inst.is_unmergeable) {
            return None;
        }
        function.jump_tables.hash(self);
        for data in function.order.iter().map(|&block| &function.blocks[block]) {
            (data.terminator_kind, data.delay_slot_count, data.edges.len(), data.insts.len())
                .hash(self);
            data.successors().for_each(|target| layout_indices[target].hash(self));
            for mir_inst in &data.insts {
                (function.get_implicit_operands(mir_inst).uses & relevant_units).hash(self);
                let mut inst = mir_inst.mc_inst;
                if let Imm::Symbol { symbol, addend, specifier: modifier } = inst.imm {
                    let symbol = self.replacements.get(&symbol).copied().unwrap_or(symbol);
                    // A self-reference is written as `None`, so that identical recursive functions
                    // match.
                    (Some(symbol).filter(|&symbol| symbol != self.own_symbol), addend, modifier)
                        .hash(self);
                    inst.imm = Imm::None;
                }
                inst.hash(self);
            }
        }
        Some(())
    }
}

/// Removes the duplicates from `functions`, and returns each paired with its canonical function.
pub(super) fn merge_identical_functions<T: Target>(
    context: &ModuleContext,
    functions: &mut Vec<FunctionResult<T>>,
) -> Vec<(GlobalId, GlobalId)> {
    let (mut duplicates, mut replacements) = (Vec::new(), FxHashMap::default());
    for _ in 0..MAX_ITERATIONS {
        let (mut canonical_by_key, previous_count) = (FxHashMap::default(), duplicates.len());
        functions.retain(|function| {
            let own_symbol = context.symbol(function.id);
            let key = FunctionKey { bytes: Vec::new(), own_symbol, replacements: &replacements };
            match write_function_key(context, function, key)
                .map(|bytes| canonical_by_key.entry(bytes))
            {
                Some(Entry::Occupied(canonical))
                    if has_insignificant_address(context, function.id) =>
                {
                    duplicates.push((function.id, *canonical.get()));
                    replacements.insert(own_symbol, context.symbol(*canonical.get()));
                    return false;
                }
                Some(Entry::Vacant(entry)) => _ = entry.insert(function.id),
                _ => {}
            }
            true
        });
        if duplicates.len() == previous_count {
            break;
        }
    }
    // A canonical function may itself have been merged in a later iteration.
    let mut canonical_by_duplicate = FxHashMap::default();
    for (duplicate, canonical) in duplicates.iter_mut().rev() {
        *canonical = canonical_by_duplicate.get(canonical).copied().unwrap_or(*canonical);
        canonical_by_duplicate.insert(*duplicate, *canonical);
    }
    duplicates
}

fn write_function_key<T: Target>(
    context: &ModuleContext,
    function: &FunctionResult<T>,
    mut key: FunctionKey,
) -> Option<Vec<u8>> {
    let (global, flags) = (&context.module.globals[function.id], function.decl.attributes.flags);
    if !context.may_merge(function.id) {
        return None;
    }
    let placement_flags = FunctionFlags::COLD | FunctionFlags::NO_OUTLINE;
    (
        global.align,
        function.decl.personality,
        function.decl.type_hash,
        (flags & placement_flags).bits(),
    )
        .hash(&mut key);
    let final_function = &function.retained.as_ref()?.final_function;
    // Inline assembly may define symbols.
    if !final_function.asm_texts.is_empty() {
        return None;
    }
    (final_function.subtarget, final_function.needs_unwind_table).hash(&mut key);
    T::write_function_key(final_function, &mut key)?;
    // The outliner must know which calls pass arguments on the stack or in its call clobbers.
    let stack_pointer = final_function.instr_info.get_reg_units(T::STACK_POINTER);
    key.write_function(&final_function.function, stack_pointer | T::get_call_clobbers())?;
    SharingScope::for_function(context, function.id).hash(&mut key);
    Some(key.bytes)
}

/// Whether the program cannot distinguish function `id` from another by its address.
fn has_insignificant_address(context: &ModuleContext, id: GlobalId) -> bool {
    let global = &context.module.globals[id];
    match global.unnamed_addr {
        UnnamedAddr::Everywhere => true,
        UnnamedAddr::InModule => global.linkage.is_local(),
        UnnamedAddr::No => false,
    }
}
