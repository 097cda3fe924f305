//! The context in which one function is compiled: module, subtarget and optimisation level.

use std::hash::Hash;

use halfword_ir::{FunctionDecl, GlobalId};

use crate::OptLevel;
use crate::context::ModuleContext;
use crate::legalize::LegalityInfo;

/// The CPU and features that one function is compiled for.
pub trait SubtargetInfo: Copy + Eq + Hash + Send + Sync {
    /// The module-wide properties that the target derives from the triple and the options.
    type Platform: Copy;

    /// Returns the operations that are legal in the function `decl` on `platform`.
    fn get_legality(self, platform: Self::Platform, decl: &FunctionDecl) -> LegalityInfo;

    /// Whether a direct branch has the range of a call, so that it can replace one.
    fn supports_tail_calls(self) -> bool {
        true
    }
}

#[derive(Clone, Copy)]
pub struct FunctionContext<'a, S: SubtargetInfo> {
    pub context: &'a ModuleContext<'a>,
    pub platform: S::Platform,
    pub id: GlobalId,
    pub decl: &'a FunctionDecl,
    pub subtarget: S,
    pub opt_level: OptLevel,
    pub legality: LegalityInfo,
}

impl<'a, S: SubtargetInfo> FunctionContext<'a, S> {
    /// Creates the context of the function `id`, whose declaration is `decl`.
    pub fn new(
        context: &'a ModuleContext<'a>,
        platform: S::Platform,
        id: GlobalId,
        decl: &'a FunctionDecl,
        subtarget: S,
        opt_level: OptLevel,
    ) -> Self {
        let legality = subtarget.get_legality(platform, decl);
        FunctionContext { context, platform, id, decl, subtarget, opt_level, legality }
    }

    /// Whether calls that need not be tail calls may become tail calls.
    pub fn allows_tail_calls(&self) -> bool {
        self.subtarget.supports_tail_calls()
            && self.opt_level.optimizes()
            && self.decl.attributes.get("disable-tail-calls") != Some("true")
    }
}
