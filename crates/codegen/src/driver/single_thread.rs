//! Removes the atomicity of memory operations, for a program that has only one thread.
//!
//! The accesses become volatile, so that they still keep their order and number. Legalisation expands
//! a read-modify-write whose ordering is [`Ordering::NotAtomic`] into a load and a store.

use halfword_ir::{Function, Op, Ordering};

pub(super) fn remove_atomicity(function: &mut Function) {
    for value in function.values() {
        match &mut function.inst_mut(value).op {
            Op::Load(access)
            | Op::Store(access)
            | Op::AtomicRmw(_, access)
            | Op::CmpXchg { access, .. }
                if access.ordering != Ordering::NotAtomic =>
            {
                (access.ordering, access.volatile) = (Ordering::NotAtomic, true);
            }
            Op::Fence { single_thread, .. } => *single_thread = true,
            _ => {}
        }
    }
}
