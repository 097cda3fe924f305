//! Stack frames: lowering, and the analyses of a frame in the final code.
//!
//! | When | What | Module |
//! |---|---|---|
//! | Before selection | The frame pointer policy and realignment | `requirements` |
//! | After allocation | The offsets of locals and spill slots | `locals` |
//! | | The driver, and the target's hooks | `lowering` |
//! | | Frame index elimination and register scavenging | `frame_indices`, `scavenging` |
//! | | The save and restore points | `shrink_wrap` |
//! | On the final code | Each instruction's effect on the frame | `effects` |
//! | | Stack usage | `usage` |
//! | | Call frame information | `cfi` |
//!
//! The stack grows downwards. After the prologue, only dynamic allocations and balanced temporary
//! pushes move the stack pointer. The canonical frame address (CFA) is its value on entry.

pub(crate) mod cfi;
mod effects;
mod frame_indices;
mod locals;
mod lowering;
mod requirements;
mod scavenging;
mod shrink_wrap;
mod usage;

pub use self::cfi::{CfiTarget, FrameShape};
pub use self::effects::{FrameEffect, FrameInstrInfo};
pub use self::locals::LocalsLayout;
pub use self::lowering::{FrameGeometry, FrameLowering, LoweredFrame, add_exit_uses, lower_frame};
pub use self::requirements::FrameRequirements;
pub use self::scavenging::{AddressExpansion, EmergencySpill, FrameAddress};
pub use self::usage::measure_stack_depth;
