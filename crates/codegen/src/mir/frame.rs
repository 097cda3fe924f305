//! The objects of a function's stack frame, before offsets are assigned.

use cranelift_entity::PrimaryMap;
use halfword_ir::Align;
use halfword_mc::FrameIndex;

#[derive(Clone, Debug, Default)]
pub struct Frame {
    pub objects: PrimaryMap<FrameIndex, FrameObject>,
    /// The maximum size in bytes of any call's stack arguments.
    pub max_outgoing_args_size: u32,
    /// Whether the stack pointer is adjusted after the prologue by amounts known only at run time.
    pub has_dynamic_allocation: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct FrameObject {
    pub size: u32,
    pub align: Align,
    pub kind: FrameObjectKind,
    pub class: SlotClass,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrameObjectKind {
    /// A local variable.
    Local,
    /// A spill slot. Only the register allocator's spills and reloads access it.
    Spill,
    /// An incoming stack argument, at this offset from the stack pointer on entry.
    Incoming(i32),
    /// The outgoing argument area, at the current stack pointer.
    Outgoing,
    /// The stack protector's guard value, which lies above every local.
    Guard,
}

impl Frame {
    #[inline]
    pub fn is_spill_slot(&self, slot: FrameIndex) -> bool {
        self.objects[slot].kind == FrameObjectKind::Spill
    }

    pub fn add_object(&mut self, kind: FrameObjectKind, size: u32, align: Align) -> FrameIndex {
        self.objects.push(FrameObject { size, align, kind, class: SlotClass::Other })
    }
}

/// The stack protector's class of a slot. Greater classes lie at higher addresses, nearer to the
/// guard, so that an overflow cannot overwrite a slot of a lesser class.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum SlotClass {
    #[default]
    Other,
    AddressTaken,
    SmallArray,
    LargeArray,
}

/// The stack usage of a function, excluding its callees but including the outlined functions that
/// it calls.
#[derive(Clone, Copy, Debug, Default)]
pub struct StackUsage {
    /// The maximum size of the fixed frame, in bytes.
    pub size: u32,
    /// Whether the body also makes dynamic allocations.
    pub is_dynamic: bool,
}
