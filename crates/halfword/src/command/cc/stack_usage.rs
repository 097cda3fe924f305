//! The listing of `-fstack-usage`, in clang's format.

use halfword_codegen::mir::StackUsage;
use halfword_ir::GlobalId;

use crate::pipeline::InputModule;

/// One line for each of `frames`, which are those of the functions of `input`.
pub fn format_listing(input: &InputModule, frames: &[(GlobalId, StackUsage)]) -> Vec<u8> {
    let lines = frames.iter().map(|&(id, StackUsage { size, is_dynamic })| {
        let location = input.locate_function(id).map(|location| {
            [&location.file[..], format!(":{}", location.line).as_bytes()].concat()
        });
        let location = location.unwrap_or_else(|| input.module.source_name.to_vec());
        let usage = format!("\t{size}\t{}\n", if is_dynamic { "dynamic" } else { "static" });
        [&location[..], b":", &input.module.globals[id].name, usage.as_bytes()].concat()
    });
    lines.flatten().collect()
}
