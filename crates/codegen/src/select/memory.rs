//! Target-independent descriptions of memory accesses and their addresses.

use halfword_ir::{self as ir, Align, MemoryFlags, Type, Value};
use halfword_mc::{FrameIndex, Reg};

use super::IselContext;
use crate::mir::TargetInstrInfo;

/// The base of a base-plus-offset address.
#[derive(Clone, Copy)]
pub enum AddressBase {
    Reg(Reg),
    Slot(FrameIndex),
}

/// A base and an offset in bytes, which need not be in range for any instruction.
pub type MemoryAddress = (AddressBase, i32);

/// The type, size and flags of a load or store.
#[derive(Clone, Copy)]
pub struct MemoryAccess {
    /// The type of the register.
    pub ty: Type,
    /// The size in memory.
    pub bytes: u32,
    /// Whether a load that is narrower than `ty` sign-extends.
    pub signed: bool,
    pub flags: MemoryFlags,
}

impl MemoryAccess {
    /// A plain access to a whole register of the scalar type `ty`.
    pub fn full_register(ty: Type, align: Align) -> MemoryAccess {
        let bytes = if ty == Type::F64 { 8 } else { 4 };
        MemoryAccess { ty, bytes, signed: false, flags: MemoryFlags::simple(align) }
    }

    /// A plain access to an unsigned integer of size `bytes`.
    pub fn integer(bytes: u32, align: Align) -> MemoryAccess {
        MemoryAccess { bytes, ..MemoryAccess::full_register(Type::I32, align) }
    }

    /// Whether the access has natural alignment.
    pub fn is_aligned(self) -> bool {
        self.flags.align.bytes() >= self.bytes
    }
}

impl<M: TargetInstrInfo> IselContext<'_, M> {
    /// Returns the access that `inst` makes, if it loads or stores one register.
    #[inline]
    pub fn get_memory_access(&self, inst: Value) -> Option<MemoryAccess> {
        let access_register = |value: Value, flags: MemoryFlags| MemoryAccess {
            flags,
            ..MemoryAccess::full_register(self.ir.ty(value), flags.align)
        };
        Some(match self.ir.get_op_and_operands(inst) {
            (ir::Op::Load(flags), _) => access_register(inst, flags),
            (ir::Op::LoadNarrow { access, width, signed }, _) => {
                MemoryAccess { bytes: width.bits() / 8, signed, ..access_register(inst, access) }
            }
            (ir::Op::Store(flags), &[_, stored]) => access_register(stored, flags),
            (ir::Op::StoreNarrow { access, width }, &[_, stored]) => {
                MemoryAccess { bytes: width.bits() / 8, ..access_register(stored, access) }
            }
            _ => return None,
        })
    }
}
