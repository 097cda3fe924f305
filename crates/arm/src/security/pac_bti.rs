//! Armv8.1-M branch protection: return address signing (PAC) and branch target identification
//! (BTI).
//!
//! The instructions are hints, so they also run on Armv7-M. The authentication code is held in
//! `r12`, which the prologue saves like any other register.

use halfword_codegen::Error;
use halfword_codegen::mir::TerminatorKind;
use halfword_ir::{FunctionDecl, FunctionFlags};
use halfword_mc::InstProperties;

use crate::isa::{self, Features, InstAccessors, Op, Subtarget, build};
use crate::target_info::instr_info::Function;

/// Which functions sign their return address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SigningScope {
    Never,
    /// Functions that spill `lr`.
    IfSaved,
    Always,
}

#[derive(Clone, Copy, Debug)]
pub struct BranchProtection {
    pub signing: SigningScope,
    pub has_bti: bool,
}

impl BranchProtection {
    pub fn from_decl(decl: &FunctionDecl, subtarget: Subtarget) -> Result<BranchProtection, Error> {
        let attributes = &decl.attributes;
        let is_naked = attributes.flags.contains(FunctionFlags::NAKED);
        let signing = match attributes.get("sign-return-address").filter(|_| !is_naked) {
            None | Some("none") => SigningScope::Never,
            Some("non-leaf") => SigningScope::IfSaved,
            Some(_) => SigningScope::Always,
        };
        let has_bti =
            attributes.get("branch-target-enforcement").is_some_and(|value| value != "false");
        let protection = BranchProtection { signing, has_bti };
        if protection.is_enabled() && !subtarget.has(Features::M_PROFILE | Features::V7) {
            return Err(Error::unsupported(
                "branch protection on a CPU other than a mainline Cortex-M",
            ));
        }
        if signing != SigningScope::Never && decl.signature.params.iter().any(|param| param.nest) {
            return Err(Error::unsupported(
                "a `nest` parameter in a function that signs its return address",
            ));
        }
        Ok(protection)
    }

    pub fn is_enabled(self) -> bool {
        self.signing != SigningScope::Never || self.has_bti
    }
}

/// Inserts `bti` at every indirect branch target. The blocks must be in their final order.
pub fn insert_bti(function: &mut Function, subtarget: Subtarget) {
    let mut targets = vec![function.entry()];
    for &block in &function.order {
        let data = &mut function.blocks[block];
        targets.extend((data.address_taken || data.landing_pad.is_some()).then_some(block));
        if !function.calls_returns_twice || subtarget.has(Features::NO_BTI_AT_RETURN_TWICE) {
            continue;
        }
        // `longjmp` returns to the instruction after one of the calls.
        targets
            .extend((data.terminator_kind == TerminatorKind::Invoke).then(|| data.edges[0].target));
        let last = data.insts.len() - 1;
        let with_bti = data.insts.iter().enumerate().flat_map(|(index, &inst)| {
            let returns_here =
                index < last && isa::get_properties(&inst).contains(InstProperties::CALL);
            [inst].into_iter().chain(returns_here.then(|| build::nullary(Op::Bti).into()))
        });
        data.insts = with_bti.collect();
    }
    for block in targets {
        let insts = &mut function.blocks[block].insts;
        match insts[0].operation() {
            Op::Pac => insts[0].op.op = Op::Pacbti,
            Op::Pacbti | Op::Bti => {}
            _ => insts.insert(0, build::nullary(Op::Bti).into()),
        }
    }
}
