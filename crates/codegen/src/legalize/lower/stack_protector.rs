//! The stack protector: a canary above the frame's objects, checked before each return.
//!
//! The Language Reference's rules for `ssp`, `sspstrong` and `sspreq` give each slot a [`SlotClass`],
//! which decides whether the function needs a guard and how near to it the slot lies.

use cranelift_entity::SecondaryMap;
use halfword_ir::{
    AggregateKind, Align, Block, Function, FunctionFlags, IntCond, Intrinsic, MemoryFlags,
    ModuleFlag, Op, StackSlot, StackSlotId, TailCall, Type, Types, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Legalizer;
use crate::legalize::Libcall;
use crate::legalize::builder::BranchTarget;
use crate::legalize::expand::MemoryLocation;
use crate::mir::SlotClass;

/// The minimum size in bytes of a large array, unless `stack-protector-buffer-size` overrides it.
const DEFAULT_BUFFER_SIZE: u64 = 8;
/// The branch weight of a successful check, relative to 1 for a failure.
const CHECK_SUCCESS_WEIGHT: u32 = 1 << 20;

#[derive(Clone, Copy)]
pub struct StackGuard {
    canary_slot: MemoryLocation,
    failure_block: Block,
}

fn make_volatile_location(address: Value) -> MemoryLocation {
    MemoryLocation {
        address,
        access: MemoryFlags { volatile: true, ..MemoryFlags::simple(Align::WORD) },
    }
}

/// The class of a slot of type `ty` by the arrays in it. Unless `is_strong`, only large arrays of bytes count.
fn classify_arrays(types: &Types, ty: Type, buffer_size: u64, is_strong: bool) -> SlotClass {
    let (mut worklist, mut visited, mut class) = (vec![ty], FxHashSet::default(), SlotClass::Other);
    while let Some(ty) = worklist.pop() {
        let Type::Aggregate(id) = ty else { continue };
        match &types.get_aggregate(id).kind {
            _ if !visited.insert(id) => {}
            &AggregateKind::Array { element, .. } if is_strong || element == Type::I8 => {
                if types.get_alloc_size(ty) >= buffer_size {
                    return SlotClass::LargeArray;
                }
                class = if is_strong { SlotClass::SmallArray } else { class };
            }
            &AggregateKind::Array { element, .. } => worklist.push(element),
            AggregateKind::Struct { fields, .. } => worklist.extend(fields),
        }
    }
    class
}

/// Calls `visit` with each slot whose address has any use but a load or store within its bounds.
fn visit_escaping_slots(function: &Function, types: &Types, mut visit: impl FnMut(StackSlotId)) {
    /// How many constant offsets are followed from an address to its slot.
    const MAX_CHAIN_LENGTH: usize = 8;
    let find_slot = |mut address: Value| {
        let mut offset = 0u32;
        for _ in 0..MAX_CHAIN_LENGTH {
            match function.get_op_and_operands(address) {
                (Op::StackAddress(slot), _) => return Some((slot, offset)),
                (Op::PtrAdd, &[base, addend]) => {
                    (address, offset) = (base, offset.wrapping_add(function.as_int(addend)? as u32))
                }
                _ => break,
            }
        }
        None
    };
    for block in function.blocks() {
        for user in function.insts(block) {
            let (op, operands) = function.get_op_and_operands(user);
            for (index, &operand) in operands.iter().enumerate() {
                let Some((slot, offset)) = find_slot(operand) else { continue };
                let fits = |accessed: Value| {
                    u64::from(offset) + types.get_bit_width(function.ty(accessed)).div_ceil(8)
                        <= function.stack_slots[slot].size.into()
                };
                let is_contained = match (op, index) {
                    (Op::Load(_), 0) => fits(user),
                    (Op::Store(_), 0) => fits(operands[1]),
                    (Op::PtrAdd, 0) => find_slot(user).is_some(),
                    _ => false,
                };
                if !is_contained {
                    visit(slot);
                }
            }
        }
        let arguments = function.edges(block).iter().flat_map(|edge| function.edge_args(edge));
        arguments.filter_map(|&argument| find_slot(argument)).for_each(|(slot, _)| visit(slot));
    }
}

impl Legalizer<'_> {
    /// The class of each slot, if the function needs a guard.
    fn classify_slots(&self) -> Option<SecondaryMap<StackSlotId, SlotClass>> {
        let (attributes, types) = (&self.decl.attributes, &self.module.types);
        let has_flag = |flag: FunctionFlags| attributes.flags.contains(flag);
        let is_required = has_flag(FunctionFlags::STACK_PROTECT_ALWAYS);
        let is_strong = is_required || has_flag(FunctionFlags::STACK_PROTECT_STRONG);
        if has_flag(FunctionFlags::NAKED) || !(is_strong || has_flag(FunctionFlags::STACK_PROTECT))
        {
            return None;
        }
        let buffer_size = attributes.get("stack-protector-buffer-size");
        let buffer_size =
            buffer_size.and_then(|size| size.parse().ok()).unwrap_or(DEFAULT_BUFFER_SIZE);
        let (mut classes, mut class_cache) = (SecondaryMap::new(), FxHashMap::default());
        for (id, slot) in &self.source.stack_slots {
            classes[id] = *class_cache
                .entry(slot.ty)
                .or_insert_with(|| classify_arrays(types, slot.ty, buffer_size, is_strong));
        }
        if is_strong {
            visit_escaping_slots(self.source, types, |slot| {
                classes[slot] = classes[slot].max(SlotClass::AddressTaken)
            });
        }
        let is_vulnerable = classes.values().any(|&class| class != SlotClass::Other);
        (is_required || is_vulnerable || self.use_analysis.has_dynamic_alloca).then_some(classes)
    }

    /// Loads the reference value from where the `stack-protector-guard` module flags say.
    fn load_reference_guard(&mut self) -> Value {
        let (module, builder) = (self.module, &mut self.builder);
        let get_text = |name: &str| match module.get_flag(name) {
            Some(ModuleFlag::String(text)) if !text.is_empty() => Some(&**text),
            _ => None,
        };
        let kind = get_text("stack-protector-guard").unwrap_or("global");
        let register = get_text("stack-protector-guard-reg");
        let base = match (kind, register, get_text("stack-protector-guard-symbol")) {
            ("global", None, None) => builder.get_libcall_address(Libcall::StackGuard),
            ("global", None, Some(symbol)) => {
                let op = match module
                    .globals
                    .iter()
                    .find(|(_, global)| *global.name == *symbol.as_bytes())
                {
                    Some((id, _)) => Op::Global(id, 0),
                    None => Op::External(builder.function.intern_name(symbol)),
                };
                builder.const_address(op)
            }
            ("tls", None, None) => {
                builder.emit(Op::Intrinsic(Intrinsic::ThreadPointer), Type::I32, &[])
            }
            ("tls" | "sysreg", Some(register), None) => {
                let read = Intrinsic::ReadRegister(builder.function.intern_name(register));
                builder.emit(Op::Intrinsic(read), Type::I32, &[])
            }
            (_, register, symbol) => {
                builder.report_unsupported(format!(
                    "a stack protector whose guard is `{kind}`, with register `{}` and symbol `{}`,",
                    register.unwrap_or("none"),
                    symbol.unwrap_or("none"),
                ));
                builder.const_i32(0)
            }
        };
        let offset = match module.get_flag("stack-protector-guard-offset") {
            Some(&ModuleFlag::Int(offset)) if kind != "global" => offset as u32,
            _ => 0,
        };
        let address = builder.offset_address(base, offset);
        builder.emit_load(make_volatile_location(address), 4, false)
    }

    pub(super) fn insert_guard_store(&mut self) {
        let Some(classes) = self.classify_slots() else { return };
        if self.builder.is_compiling_libcall(Libcall::StackCheckFailed) {
            return;
        }
        let reference = self.load_reference_guard();
        let builder = &mut self.builder;
        let slot = builder.function.stack_slots.push(StackSlot {
            size: 4,
            align: Align::WORD,
            ty: Type::I32,
        });
        builder.function.stack_guard = Some(slot);
        builder.slot_classes = classes;
        let canary_slot = make_volatile_location(builder.const_address(Op::StackAddress(slot)));
        builder.emit_store(canary_slot, 4, reference);
        self.stack_guard =
            Some(StackGuard { canary_slot, failure_block: builder.function.create_block() });
    }

    pub(super) fn insert_guard_check(&mut self) {
        let Some(StackGuard { canary_slot, failure_block }) = self.stack_guard else { return };
        let expected = self.load_reference_guard();
        let actual = self.builder.emit_load(canary_slot, 4, false);
        let differs = self.builder.compare(IntCond::Ne, expected, actual);
        self.builder.branch_or_fall_through(
            differs,
            BranchTarget::new(failure_block, &[]).with_weight(1),
            CHECK_SUCCESS_WEIGHT,
        );
    }

    pub(super) fn emit_guard_failure_block(&mut self) {
        let Some(guard) = self.stack_guard else { return };
        let flags = FunctionFlags::NO_RETURN | FunctionFlags::NO_UNWIND | FunctionFlags::COLD;
        self.builder.switch_to_block(guard.failure_block);
        self.builder.emit_libcall(
            Libcall::StackCheckFailed,
            Type::Void,
            &[],
            flags,
            TailCall::Never,
        );
        self.builder.emit_terminator(Op::Unreachable, &[], &[]);
    }
}
