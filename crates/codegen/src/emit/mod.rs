//! Emission: from final machine IR to an assembly buffer for layout, with its exception tables.

mod assembly;
mod debug_labels;
pub mod eh_frame;
pub mod exceptions;
mod final_code;
mod linearize;

pub use assembly::{InlineAssembler, assemble_module};
pub use debug_labels::{DebugLabelEmitter, emit_outlined_function};
pub use final_code::{FinalCode, FinalInst};
pub use linearize::{
    CallSite, InstEmitter, create_label_operand, get_associated_stream, linearize,
};
