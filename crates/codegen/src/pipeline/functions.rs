//! The state of a function between the phases of the pipeline. None borrows from the thread that
//! produced it, so the module driver can keep it and continue on another thread.

use std::borrow::Cow;

use halfword_ir::{FunctionDecl, GlobalId};
use halfword_mc::{EncodedFragment, RegUnitSet, SectionFlags};

use super::{MachineFunction, TargetPipeline};
use crate::OptLevel;
use crate::emit::FinalCode;
use crate::legalize::LegalFunction;
use crate::mir::StackUsage;
use crate::prepare::Analyses;
use crate::select::AsmText;

/// A function in legal IR that is ready for instruction selection.
pub struct PreparedFunction<'a, T: TargetPipeline> {
    /// Has the signature that [`TargetPipeline::run_source_passes`] left.
    pub decl: Cow<'a, FunctionDecl>,
    pub legal: LegalFunction,
    pub analyses: Analyses,
    pub instr_info: T::InstrInfo,
    pub function_info: T::FunctionInfo,
}

/// A machine function in SSA form.
pub struct SelectedFunction<T: TargetPipeline> {
    pub instr_info: T::InstrInfo,
    pub function_info: T::FunctionInfo,
    pub function: MachineFunction<T>,
    /// Indexed by the immediate operand of each inline assembly instruction.
    pub asm_texts: Vec<AsmText>,
}

impl<T: TargetPipeline> Clone for SelectedFunction<T> {
    fn clone(&self) -> Self {
        SelectedFunction {
            instr_info: self.instr_info,
            function_info: self.function_info.clone(),
            function: self.function.clone(),
            asm_texts: self.asm_texts.clone(),
        }
    }
}

/// A machine function with physical registers, but without a frame.
pub struct AllocatedFunction<T: TargetPipeline> {
    /// The selected function, rewritten by the allocator.
    pub machine: SelectedFunction<T>,
    /// The units that its instructions write. This is not its clobber set: frame lowering and
    /// outlining may use more registers.
    pub written: RegUnitSet,
}

/// A machine function whose instructions and block order are final, except that module passes may
/// outline from it. It can be emitted any number of times.
pub struct FinalMachineFunction<T: TargetPipeline> {
    pub id: GlobalId,
    pub subtarget: T::Subtarget,
    pub opt_level: OptLevel,
    pub instr_info: T::InstrInfo,
    pub function_info: T::FunctionInfo,
    pub function: MachineFunction<T>,
    /// Indexed by the immediate operand of each inline assembly instruction.
    pub asm_texts: Vec<AsmText>,
    pub frame: T::Frame,
    /// The function needs an unwind table entry.
    pub needs_unwind_table: bool,
}

/// A function after encoding and layout.
pub struct EmittedFunction {
    /// The driver defines the function's symbol at its start. The fragment itself defines the
    /// symbols of [`halfword_ir::Function::labels`], and includes any unwind tables.
    pub fragment: EncodedFragment,
    /// Flags for its section, in addition to those of every code section.
    pub section_flags: SectionFlags,
    pub stack_usage: StackUsage,
    pub debug_info: Option<Box<FinalCode>>,
}
