//! Creates insert points for copies on indirect edges, which cannot be split.
//!
//! Afterwards an indirect edge has no arguments. It is either the only predecessor edge of its
//! target, where copies can be inserted, or shares the target only with other indirect edges. Live
//! ranges are never split on shared edges.

use cranelift_entity::SecondaryMap;
use halfword_mc::{FrameIndex, Reg};
use smallvec::SmallVec;

use super::Target;
use crate::mir::{Block, BlockData, Edge, FrameObjectKind, Function, Inst, TerminatorKind};

/// An edge, as its source block and its index in that block's edges.
type IncomingEdge = (Block, usize);

pub fn isolate_indirect_targets<T: Target>(function: &mut Function<T::Op>, target: &T) {
    if function
        .order
        .iter()
        .all(|&block| function.blocks[block].terminator_kind != TerminatorKind::Indirect)
    {
        return;
    }
    let mut incoming_edges = SecondaryMap::<Block, SmallVec<[IncomingEdge; 2]>>::new();
    for &block in &function.order {
        let data = &mut function.blocks[block];
        if data.terminator_kind == TerminatorKind::Indirect {
            data.edges.sort_by_key(|edge| edge.target);
            data.edges.dedup_by_key(|edge| edge.target);
        }
        for (index, edge) in data.edges.iter().enumerate() {
            incoming_edges[edge.target].push((block, index));
        }
    }
    let mut stubs = Vec::new();
    for &block in &function.order {
        let (indirect, direct): (Vec<IncomingEdge>, Vec<IncomingEdge>) = (incoming_edges[block]
            .iter())
        .partition(|&&(from, _)| function.blocks[from].terminator_kind == TerminatorKind::Indirect);
        let needs_stub = !direct.is_empty() || !function.blocks[block].params.is_empty();
        if !indirect.is_empty() && needs_stub {
            stubs.push((block, indirect, direct));
        }
    }

    // Edges are identified by their current source block, so update all of them before moving any
    // body.
    let mut bodies = SecondaryMap::<Block, Option<Block>>::new();
    for (block, indirect, direct) in &stubs {
        let stub = build_stub(function, target, *block, indirect);
        let body = function.blocks.push(stub);
        function.blocks[body].edges[0].target = body;
        for &(from, index) in direct {
            function.blocks[from].edges[index].target = body;
        }
        bodies[*block] = Some(body);
    }
    // Swap each stub with its block, so that the stub has the block number whose address is taken.
    for block in std::mem::take(&mut function.order) {
        function.order.push(block);
        if let Some(body) = bodies[block] {
            let stub = function.blocks[body].clone();
            function.blocks[body] = std::mem::replace(&mut function.blocks[block], stub);
            function.blocks[block].address_taken =
                std::mem::take(&mut function.blocks[body].address_taken);
            function.order.push(body);
        }
    }
}

/// Builds a stub that receives the `indirect` edges of `block` and jumps on with their arguments.
fn build_stub<T: Target>(
    function: &mut Function<T::Op>,
    target: &T,
    block: Block,
    indirect: &[IncomingEdge],
) -> BlockData<T::Op> {
    let frequency = indirect.iter().map(|&(from, index)| {
        function.blocks[from].frequency * function.blocks[from].edges[index].probability
    });
    let mut stub = BlockData::new(frequency.sum());
    let mut edge = Edge::new(block, 1.0);
    if let [(from, index)] = *indirect {
        edge.args = std::mem::take(&mut function.blocks[from].edges[index].args);
    } else {
        // The stub cannot determine which edge was taken, so the arguments are passed in stack
        // slots.
        let mut slots = Vec::<FrameIndex>::new();
        for param in function.blocks[block].params.clone() {
            let class = function.classes[param];
            let layout = target.get_register_classes()[usize::from(class.0)];
            let slot = function.frame.add_object(
                FrameObjectKind::Local,
                layout.spill_size,
                layout.spill_align,
            );
            let value = Reg::from(function.new_vreg(class));
            stub.insts.push(target.build_reload(value, class, slot).into());
            edge.args.push(value);
            slots.push(slot);
        }
        for &(from, index) in indirect {
            let data = &mut function.blocks[from];
            for (arg, &slot) in std::mem::take(&mut data.edges[index].args).iter().zip(&slots) {
                if let Some(value) = arg.as_virtual() {
                    let store = target.build_spill(*arg, function.classes[value], slot);
                    data.insts.insert(data.insts.len() - 1, Inst::from(store));
                }
            }
        }
    }
    stub.insts.push(target.build_jump().into());
    stub.terminator_kind = TerminatorKind::Jump;
    stub.edges.push(edge);
    stub
}
