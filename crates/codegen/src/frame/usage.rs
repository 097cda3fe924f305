//! Stack usage, derived from a function's final instructions, so that it includes whatever any pass
//! pushes. The stack depth at the start of a block is the same on every path to it.

use cranelift_entity::SecondaryMap;

use super::{FrameEffect, FrameInstrInfo};
use crate::mir::{Block, Function};

/// The maximum stack depth of `function` in bytes, excluding callees and dynamic allocations.
/// `frame_size` is the maximum that its prologue allocates.
pub fn measure_stack_depth<M: FrameInstrInfo>(
    function: &Function<M::Op>,
    instr_info: &M,
    frame_size: u32,
) -> u32 {
    let mut visited = SecondaryMap::<Block, bool>::with_capacity(function.blocks.len());
    visited[function.entry()] = true;
    let (mut worklist, mut max_depth) = (vec![(function.entry(), 0i64)], 0);
    while let Some((block, mut depth)) = worklist.pop() {
        let data = &function.blocks[block];
        for inst in &data.insts {
            let mut adjustment = None;
            instr_info.visit_frame_effects(inst, |effect| match effect {
                FrameEffect::Add { to, from, amount } if to == M::STACK_POINTER && from == to => {
                    adjustment = Some(amount)
                }
                FrameEffect::Transient(bytes) => {
                    max_depth = max_depth.max(depth + i64::from(bytes))
                }
                _ => {}
            });
            match adjustment {
                Some(bytes) => depth -= i64::from(bytes),
                // Apart from dynamic allocations, any other new value is within the fixed frame.
                None if inst.defs.contains(&M::STACK_POINTER.into()) => depth = frame_size.into(),
                None => {}
            }
            max_depth = max_depth.max(depth);
        }
        for successor in data.successors() {
            if !std::mem::replace(&mut visited[successor], true) {
                worklist.push((successor, depth));
            }
        }
    }
    u32::try_from(max_depth).unwrap_or(u32::MAX)
}
