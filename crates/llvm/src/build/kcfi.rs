//! The operand bundle `kcfi`, which becomes an instruction of its own before its call.

use halfword_ir::{Intrinsic, Op, Type, Value};

use super::{BodyBuilder, Callee};
use crate::error::Result;

pub const TYPE_HASH_BUNDLE: &str = "kcfi";

impl BodyBuilder<'_> {
    /// Adds the check that `callee` has the type `hash`, unless the call is direct.
    pub fn check_type_hash(&mut self, callee: &Callee, hash: Value) -> Result<()> {
        if let Callee::Value(address) = *callee
            && !matches!(self.function.op(address), Op::Global(..))
        {
            self.emit(Op::Intrinsic(Intrinsic::CheckTypeHash), Type::Void, &[address, hash])?;
        }
        Ok(())
    }
}
