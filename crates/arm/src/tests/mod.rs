//! Property tests of the passes between instruction selection and encoding, on representative CPUs.

mod branch_range;
mod constants;
mod offsets;

use crate::isa::{Subtarget, cpu};

const CPUS: &[(&str, &str)] = &[
    ("arm7tdmi", ""),
    ("arm7tdmi", "+thumb-mode"),
    ("arm926ej-s", ""),
    ("cortex-a9", ""),
    ("cortex-a9", "+execute-only"),
    ("cortex-m0", ""),
    ("cortex-m0", "+execute-only"),
    ("cortex-m23", ""),
    ("cortex-m23", "+execute-only"),
    ("cortex-m7", ""),
    ("cortex-m7", "+execute-only"),
];

/// Iterates over the test subtargets, each with a name for assertion messages.
fn iter_subtargets() -> impl Iterator<Item = (String, Subtarget)> {
    CPUS.iter().map(|(name, extra_features)| {
        (
            format!("{name}{extra_features}"),
            Subtarget::new(cpu::apply_features(
                cpu::get_cpu_features(name).unwrap(),
                extra_features,
            )),
        )
    })
}
