//! The flags and metadata attached to an instruction.

use halfword_ir::{InstFlags, Op, Type};

use super::body::get_edges;
use super::{Editor, Inspector};
use crate::error::{Error, Result, require};

/// The fast-math flags of a floating-point operation. The default has none set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct FastMath {
    /// No operand or result is a NaN.
    pub no_nans: bool,
    /// No operand or result is infinite.
    pub no_infinities: bool,
    /// The sign of a zero does not matter.
    pub no_signed_zeros: bool,
    /// A division may become a multiplication.
    pub reciprocal: bool,
    /// The operation may be fused with another, and rounded once.
    pub contract: bool,
    /// A function's result may be approximate.
    pub approximate: bool,
    /// The operation may be reassociated with others.
    pub reassociate: bool,
}

impl FastMath {
    /// Returns all flags set: LLVM's `fast`.
    pub fn all() -> FastMath {
        FastMath::from_flags(InstFlags::FAST)
    }

    fn get_fields_mut(&mut self) -> [(&mut bool, InstFlags); 7] {
        [
            (&mut self.no_nans, InstFlags::NO_NANS),
            (&mut self.no_infinities, InstFlags::NO_INFINITIES),
            (&mut self.no_signed_zeros, InstFlags::NO_SIGNED_ZEROS),
            (&mut self.reciprocal, InstFlags::RECIPROCAL),
            (&mut self.contract, InstFlags::CONTRACT),
            (&mut self.approximate, InstFlags::APPROXIMATE),
            (&mut self.reassociate, InstFlags::REASSOCIATE),
        ]
    }

    fn from_flags(flags: InstFlags) -> FastMath {
        let mut fast_math = FastMath::default();
        for (field, flag) in fast_math.get_fields_mut() {
            *field = flags.contains(flag);
        }
        fast_math
    }
}

/// Metadata attached to an instruction under a name, its *kind*.
///
/// Only the kind `"prof"` affects code generation, and only it is read from LLVM IR. On a
/// terminator, it is a list of the string `branch_weights` and a 32-bit relative frequency for each
/// successor. Other kinds are for a client's own passes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Metadata {
    /// A number.
    Int(u64),
    /// A string.
    Text(String),
    /// An ordered list of metadata.
    List(Vec<Metadata>),
}

const PROFILE_KIND: &str = "prof";
const BRANCH_WEIGHTS: &str = "branch_weights";

impl Metadata {
    /// Returns the `"prof"` metadata that assigns `weights` to the successors, in order.
    pub fn branch_weights(weights: impl IntoIterator<Item = u32>) -> Metadata {
        let weights = weights.into_iter().map(|weight| Metadata::Int(weight.into()));
        Metadata::List([Metadata::Text(BRANCH_WEIGHTS.into())].into_iter().chain(weights).collect())
    }

    fn as_branch_weights(&self) -> Option<Vec<u32>> {
        let Metadata::List(items) = self else { return None };
        let [Metadata::Text(name), weights @ ..] = &items[..] else { return None };
        let parse_weight = |item: &Metadata| match *item {
            Metadata::Int(weight) => weight.try_into().ok(),
            _ => None,
        };
        weights.iter().map(parse_weight).collect::<Option<_>>().filter(|_| name == BRANCH_WEIGHTS)
    }
}

/// # Flags and metadata
impl Inspector<'_> {
    /// The instruction's fast-math flags.
    pub fn fast_math(self) -> FastMath {
        FastMath::from_flags(self.flags())
    }

    /// The instruction's metadata of the given `kind`.
    pub fn metadata(self, kind: &str) -> Option<Metadata> {
        if kind != PROFILE_KIND {
            return self.body.metadata.get(&self.value.id)?.get(kind).cloned();
        }
        let weights = get_edges(self.ir_function(), self.value.id).iter().map(|edge| edge.weight);
        weights.clone().any(|weight| weight != 0).then(|| Metadata::branch_weights(weights))
    }

    /// The kinds of the instruction's metadata, in alphabetical order.
    pub fn metadata_kinds(self) -> Vec<String> {
        let custom_kinds = self
            .body
            .metadata
            .get(&self.value.id)
            .into_iter()
            .flat_map(|attachments| attachments.keys());
        let mut kinds = Vec::from_iter(custom_kinds.cloned());
        kinds.extend(self.metadata(PROFILE_KIND).map(|_| PROFILE_KIND.into()));
        kinds.sort();
        kinds
    }
}

/// # Flags and metadata
impl Editor<'_> {
    /// Sets the fast-math flags of an instruction that produces or compares floats.
    pub fn set_fast_math(&mut self, mut fast_math: FastMath) -> Result<()> {
        self.body.get_parent_block(self.value.id)?;
        let inst = self.body.ir_function_mut().inst_mut(self.value.id);
        let is_float =
            matches!(inst.ty.scalar_type(), Type::Float(_)) || matches!(inst.op, Op::FCmp(_));
        require(is_float, "fast-math flags require an operation on floats")?;
        for (&mut is_set, flag) in fast_math.get_fields_mut() {
            inst.flags.set(flag, is_set);
        }
        Ok(())
    }

    /// Clears the poison-generating flags, such as `nsw`, `exact`, `inbounds` and `nnan`. A pass
    /// that changes the instruction's operands must call this.
    pub fn drop_promises(&mut self) -> Result<()> {
        self.body.get_parent_block(self.value.id)?;
        let poison_flags = InstFlags::NO_NANS | InstFlags::NO_INFINITIES;
        let kept = (InstFlags::FAST - poison_flags) | InstFlags::STRICT | InstFlags::SIGNALING;
        self.body.ir_function_mut().inst_mut(self.value.id).flags &= kept;
        Ok(())
    }

    /// Sets the instruction's metadata of the given `kind`, or removes it if `metadata` is `None`.
    pub fn set_metadata(&mut self, kind: &str, metadata: Option<Metadata>) -> Result<()> {
        let id = self.value.id;
        let block = self.body.get_parent_block(id)?;
        if kind != PROFILE_KIND {
            let attachments = self.body.metadata.entry(id).or_default();
            attachments.remove(kind);
            attachments.extend(metadata.map(|metadata| (kind.into(), metadata)));
            return Ok(());
        }
        let successor_count = get_edges(self.body.ir_function(), id).len();
        let weights = metadata
            .map_or(Some(vec![0; successor_count]), |metadata| metadata.as_branch_weights());
        let weights = weights.filter(|weights| weights.len() == successor_count);
        let weights =
            weights.ok_or_else(|| Error::new("`prof` needs a weight for each successor"))?;
        for (edge, weight) in self.body.ir_function_mut().edges_mut(block).iter_mut().zip(weights) {
            edge.weight = weight;
        }
        Ok(())
    }
}
