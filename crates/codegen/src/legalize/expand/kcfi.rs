//! The checks of kcfi: before an indirect call, the type hash that precedes the callee's code has to
//! equal the call's.

use halfword_ir::{Align, InstFlags, IntCond, Intrinsic, Op, Type, Value};

use super::MemoryLocation;
use crate::legalize::builder::{Builder, ValueList};

impl Builder<'_> {
    /// Traps unless `expected` is the word that starts `distance` bytes before the code of `callee`. A
    /// handler that resumes after the trap lets the call proceed.
    pub fn check_type_hash(&mut self, callee: Value, expected: Value, distance: u32) {
        // The lowest bit of a function's address may select an instruction set.
        let code = self.emit_mask(callee, !1);
        let address = self.offset_address(code, distance.wrapping_neg());
        let actual =
            self.load_int(MemoryLocation::plain(address, Align::WORD), 32, false).low_word();
        let differs = self.compare(IntCond::Ne, actual, expected);
        self.emit_if(differs, &[], |builder| {
            let trap = builder.emit(Op::Intrinsic(Intrinsic::Trap), Type::Void, &[]);
            builder.function.inst_mut(trap).flags = InstFlags::NO_MERGE;
            ValueList::new()
        });
    }
}
