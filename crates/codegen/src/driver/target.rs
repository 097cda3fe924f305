//! The interface between the module driver and a target.

use halfword_ir::FunctionDecl;
use halfword_mc::{AsmBackend, Object, RelocationSpecifier};

use crate::Error;
use crate::SubtargetInfo;
use crate::context::ModuleContext;
use crate::outline::OutlineTarget;

pub trait Target: OutlineTarget + Sync {
    /// Buffers that a thread reuses from one function to the next. They never affect a result.
    type Workspace: Default;

    /// Whether instruction selection addresses merged variables from the base of their block.
    /// Otherwise variables are not merged.
    const USES_MERGED_VARIABLES: bool = true;

    fn architecture(&self) -> &dyn AsmBackend;

    /// The relocation specifier of an entry of `.init_array` or `.fini_array`.
    fn structor_modifier(&self) -> RelocationSpecifier;

    /// Adds to the empty object what precedes the functions: its flags and build attributes, and
    /// the module's own assembly.
    fn begin_object(&self, context: &ModuleContext, object: &mut Object) -> Result<(), Error>;

    fn get_platform(&self) -> <Self::Subtarget as SubtargetInfo>::Platform;

    /// Returns the subtarget that the attributes of `decl` select. Calls come from any thread, in
    /// any order.
    fn get_subtarget(
        &self,
        context: &ModuleContext,
        decl: &FunctionDecl,
        workspace: &mut Self::Workspace,
    ) -> Result<Self::Subtarget, Error>;

    /// Adds whatever follows the last global.
    fn finish_object(&self, _context: &ModuleContext, _object: &mut Object) -> Result<(), Error> {
        Ok(())
    }
}
