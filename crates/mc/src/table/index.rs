//! The indices of an instruction table by opcode and by mnemonic.

use std::borrow::Cow;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// The compiled rows `R` of each of `COUNT` opcodes. An opcode's rows are compiled on first use, so
/// a process pays only for the instructions that it encodes.
pub struct OpcodeIndex<R, const COUNT: usize>([OnceLock<R>; COUNT]);

impl<R, const COUNT: usize> OpcodeIndex<R, COUNT> {
    pub const fn empty() -> Self {
        OpcodeIndex([const { OnceLock::new() }; COUNT])
    }

    /// Returns the rows of the opcode numbered `opcode`, calling `compile` if this is its first use.
    #[inline]
    pub fn get_or_compile(&self, opcode: usize, compile: impl FnOnce() -> R) -> &R {
        self.0[opcode].get_or_init(compile)
    }
}

/// The distinct candidates `C` for each mnemonic, in table order.
pub struct MnemonicIndex<C>(FxHashMap<Cow<'static, str>, SmallVec<[C; 4]>>);

impl<C> MnemonicIndex<C> {
    /// Returns the candidates for `mnemonic`; none if it is unknown.
    pub fn get_candidates(&self, mnemonic: &str) -> &[C] {
        self.0.get(mnemonic).map_or(&[], |candidates| candidates)
    }
}

impl<M: Into<Cow<'static, str>>, C: PartialEq> FromIterator<(M, C)> for MnemonicIndex<C> {
    fn from_iter<I: IntoIterator<Item = (M, C)>>(entries: I) -> Self {
        let mut index = MnemonicIndex(FxHashMap::default());
        for (mnemonic, candidate) in entries {
            let candidates = index.0.entry(mnemonic.into()).or_default();
            if !candidates.contains(&candidate) {
                candidates.push(candidate);
            }
        }
        index
    }
}
