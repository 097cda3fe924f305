//! The layout of a frame's locals and spill slots.

use cranelift_entity::SecondaryMap;
use halfword_ir::Align;
use halfword_mc::{FrameIndex, Imm};

use crate::mir::{FrameObjectKind, Function};

/// The offsets of the referenced locals and spill slots. They lie above the outgoing arguments,
/// ordered by [`SlotClass`](crate::mir::SlotClass) and then by decreasing use density, so that
/// frequent accesses get short offsets.
#[derive(Debug)]
pub struct LocalsLayout {
    /// Relative to the bottom of the frame.
    pub offsets: SecondaryMap<FrameIndex, u32>,
    pub end: u32,
    pub align: Align,
}

impl LocalsLayout {
    pub fn assign_frame_offsets<O>(function: &Function<O>) -> LocalsLayout {
        let mut weights: SecondaryMap<FrameIndex, f32> = SecondaryMap::new();
        for block in function.order.iter().map(|&block| &function.blocks[block]) {
            for inst in &block.insts {
                if let Imm::FrameIndex { frame_index: slot, .. } = inst.imm {
                    weights[slot] += function.opt_level.cost(1.0, 0.01, block.frequency);
                }
            }
        }
        let objects = &function.frame.objects;
        let is_local = |&slot: &FrameIndex| {
            matches!(
                objects[slot].kind,
                FrameObjectKind::Local | FrameObjectKind::Spill | FrameObjectKind::Guard
            )
        };
        let mut slots: Vec<FrameIndex> =
            objects.keys().filter(|&slot| weights[slot] > 0.0).filter(is_local).collect();
        let get_rank =
            |slot: FrameIndex| (objects[slot].kind == FrameObjectKind::Guard, objects[slot].class);
        let get_density = |slot: FrameIndex| weights[slot] / objects[slot].size.max(4) as f32;
        slots.sort_by(|&a, &b| {
            get_rank(a).cmp(&get_rank(b)).then_with(|| get_density(b).total_cmp(&get_density(a)))
        });

        let mut offsets = SecondaryMap::new();
        let (mut end, mut align) = (u64::from(function.frame.max_outgoing_args_size), Align::WORD);
        for slot in slots {
            let object = objects[slot];
            end = object.align.round_up(end);
            offsets[slot] = end as u32;
            end += u64::from(object.size.max(1));
            align = align.max(object.align);
        }
        LocalsLayout { offsets, end: Align::WORD.round_up(end) as u32, align }
    }
}
