//! The security extensions of the M profile.

pub mod cmse;
pub mod pac_bti;
