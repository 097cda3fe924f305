//! Frame index elimination: rewrites each frame index as a base register plus an offset, and records
//! the address of each frame object for debug information.

use halfword_mc::{FrameIndex, Imm, PhysReg};

use super::scavenging::expand_access;
use super::{FrameAddress, FrameGeometry, FrameInstrInfo, FrameLowering};
use crate::mir::{Frame, FrameObjectKind, Function, Liveness, SlotAddress};

struct AddressResolver<'a> {
    geometry: FrameGeometry<'a>,
    stack_pointer: PhysReg,
}

impl AddressResolver<'_> {
    /// Returns the address of byte `offset` of the object `frame_index` of `frame`.
    fn get_address(&self, frame: &Frame, frame_index: FrameIndex, offset: i32) -> FrameAddress {
        let FrameGeometry { requirements, locals, size, frame_pointer, base_pointer, .. } =
            self.geometry;
        // Each base register is paired with its distance below the CFA, ignoring realignment.
        let stack_pointer = (self.stack_pointer, size);
        let ((base, depth), cfa_offset) = match frame.objects[frame_index].kind {
            FrameObjectKind::Outgoing => return FrameAddress { base: self.stack_pointer, offset },
            FrameObjectKind::Incoming(cfa_offset) => {
                (frame_pointer.unwrap_or(stack_pointer), cfa_offset)
            }
            FrameObjectKind::Local | FrameObjectKind::Spill | FrameObjectKind::Guard => {
                let stable_base = base_pointer.map(|pointer| (pointer, size)).or(frame_pointer);
                let base = stable_base.filter(|_| requirements.has_dynamic_alloca);
                (
                    base.unwrap_or(stack_pointer),
                    locals.offsets[frame_index].wrapping_sub(size) as i32,
                )
            }
        };
        FrameAddress { base, offset: cfa_offset.wrapping_add_unsigned(depth).wrapping_add(offset) }
    }

    /// Returns the address of `frame_index` relative to the CFA, which is valid in the whole
    /// function, unless realignment separates the two.
    fn get_debug_address(&self, frame: &Frame, frame_index: FrameIndex) -> SlotAddress {
        let FrameGeometry { requirements, locals, size, .. } = self.geometry;
        match frame.objects[frame_index].kind {
            FrameObjectKind::Incoming(offset) => SlotAddress::Cfa(offset),
            _ if requirements.realign.is_some() => {
                let FrameAddress { base, offset } = self.get_address(frame, frame_index, 0);
                SlotAddress::Register(base, offset)
            }
            _ => SlotAddress::Cfa(locals.offsets[frame_index].wrapping_sub(size) as i32),
        }
    }
}

pub(super) fn eliminate_frame_indices<M: FrameInstrInfo>(
    function: &mut Function<M::Op>,
    instr_info: &M,
    geometry: FrameGeometry,
    target: &impl FrameLowering<M::Op>,
) {
    let resolver = AddressResolver { geometry, stack_pointer: M::STACK_POINTER };
    function.record_slot_addresses(|function, frame_index| {
        resolver.get_debug_address(&function.frame, frame_index)
    });

    // First rewrite in place every access whose offset is encodable; only the rest need liveness.
    let mut unresolved = Vec::new();
    for &block in &function.order {
        let mut block_expansion = None;
        for inst in &mut function.blocks[block].insts {
            let Imm::FrameIndex { frame_index, offset } = inst.imm else { continue };
            if function.frame.is_spill_slot(frame_index) {
                inst.memory.align = function.frame.objects[frame_index].align;
            }
            match target
                .fold_address(inst, resolver.get_address(&function.frame, frame_index, offset))
            {
                Ok(folded) => inst.mc_inst = folded,
                Err(expansion) => block_expansion = Some(expansion),
            }
        }
        unresolved.extend(block_expansion.map(|expansion| (block, expansion)));
    }
    if unresolved.is_empty() {
        return;
    }

    // Walk those blocks backwards, so that the live set before each access is known.
    let liveness = Liveness::new(function, instr_info);
    for (block, expansion) in unresolved {
        let mut live = liveness.compute_live_out(function, block);
        let mut reversed = Vec::new();
        for inst in std::mem::take(&mut function.blocks[block].insts).into_iter().rev() {
            live.step_backward(function, instr_info, &inst);
            if let Imm::FrameIndex { frame_index, offset } = inst.imm {
                let address = resolver.get_address(&function.frame, frame_index, offset);
                let insts = expand_access(function, instr_info, expansion, inst, address, live);
                reversed.extend(insts.into_iter().rev());
            } else {
                reversed.push(inst);
            }
        }
        reversed.reverse();
        function.blocks[block].insts = reversed;
    }
}
