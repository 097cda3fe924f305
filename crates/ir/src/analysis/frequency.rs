//! Block frequency analysis: the expected executions of each block per call of its function.
//!
//! Loops are solved innermost first: unit mass enters the header, and the mass on the back edges
//! gives the trip count. The parent loop then sees only the distribution of that mass over the
//! exits. A final forward pass propagates the entry's mass, scaling it by the trip count at each
//! header.

use cranelift_entity::EntityRef;

use super::probability::compute_edge_probabilities;
use super::{Cfg, Loop, Loops};
use crate::{Block, Function};

/// Frequencies stay within these bounds, so that costs made of them are finite and never zero.
const MIN_FREQUENCY: f64 = 1e-6;
const MAX_FREQUENCY: f64 = 1e9;
/// The trip count assumed for a loop that rarely or never exits.
const MAX_TRIP_COUNT: f64 = 4096.0;
/// The mass of an edge that exits more loops than this is dropped, which keeps the analysis linear.
const MAX_EXITED_LOOPS: u32 = 8;

#[derive(Clone)]
pub struct Frequencies {
    blocks: Vec<f32>,
    /// Edge probabilities, indexed by [`Cfg::get_edge_indices`].
    edges: Vec<f32>,
}

impl Frequencies {
    pub fn new(function: &Function, cfg: &Cfg, loops: &Loops) -> Frequencies {
        let edges = compute_edge_probabilities(function, cfg, loops);
        let trip_counts = estimate_trip_counts(cfg, loops, &edges);
        let mut frequencies = vec![0.0; cfg.block_count()];
        frequencies[function.entry().index()] = 1.0;
        for &block in cfg.order() {
            let scale =
                loops.find_loop_with_header(block).map_or(1.0, |id| trip_counts[id.index()]);
            let frequency = (frequencies[block.index()] * scale).min(f64::MAX / MAX_TRIP_COUNT);
            frequencies[block.index()] = frequency;
            for (target, probability) in iter_successor_probabilities(cfg, &edges, block) {
                if cfg.get_position(target) > cfg.get_position(block) {
                    frequencies[target.index()] += frequency * probability;
                }
            }
        }
        let blocks = frequencies
            .iter()
            .map(|frequency| frequency.clamp(MIN_FREQUENCY, MAX_FREQUENCY) as f32)
            .collect();
        Frequencies { blocks, edges }
    }

    /// The frequency of `block`, relative to 1 for the entry.
    #[inline]
    pub fn get_frequency(&self, block: Block) -> f32 {
        self.blocks[block.index()]
    }

    /// The probability of each outgoing edge of `block`.
    #[inline]
    pub fn get_probabilities(&self, cfg: &Cfg, block: Block) -> &[f32] {
        &self.edges[cfg.get_edge_indices(block)]
    }
}

fn iter_successor_probabilities(
    cfg: &Cfg,
    edges: &[f32],
    block: Block,
) -> impl Iterator<Item = (Block, f64)> {
    let probabilities =
        edges[cfg.get_edge_indices(block)].iter().map(|&probability| f64::from(probability));
    cfg.successors(block).iter().copied().zip(probabilities)
}

/// The probability mass that flows from within a loop to `target`.
#[derive(Clone, Copy)]
struct EdgeMass {
    target: Block,
    mass: f64,
    exited_loops: u32,
}

/// For each loop, the expected executions of its header per entry into the loop.
fn estimate_trip_counts(cfg: &Cfg, loops: &Loops, edges: &[f32]) -> Vec<f64> {
    if loops.loop_count() == 0 {
        return Vec::new();
    }
    // For each loop: the blocks directly in it and the headers of its immediate subloops.
    let mut members = vec![Vec::new(); loops.loop_count()];
    for &block in cfg.order() {
        let parent = loops.find_loop_with_header(block).and_then(|id| loops.parent(id));
        for id in loops.get_innermost_loop(block).into_iter().chain(parent) {
            members[id.index()].push(block);
        }
    }

    let mut masses = vec![0.0; cfg.block_count()];
    let mut exits: Vec<Vec<EdgeMass>> = Vec::with_capacity(loops.loop_count());
    let solve_loop = |id: Loop| {
        let header = loops.header(id);
        let mut exit_masses = Vec::new();
        let mut back_edge_mass = 0.0;
        for &block in &members[id.index()] {
            let block_mass = if block == header { 1.0 } else { masses[block.index()] };
            let mut distribute_mass = |EdgeMass { target, mass, exited_loops }| {
                let mass = mass * block_mass;
                if target == header {
                    back_edge_mass += mass;
                } else if loops.contains(id, target) {
                    masses[target.index()] += mass;
                } else if exited_loops < MAX_EXITED_LOOPS {
                    exit_masses.push(EdgeMass { target, mass, exited_loops: exited_loops + 1 });
                }
            };
            match loops.find_loop_with_header(block).filter(|&inner| inner != id) {
                Some(inner) => exits[inner.index()].iter().copied().for_each(distribute_mass),
                None => {
                    iter_successor_probabilities(cfg, edges, block).for_each(|(target, mass)| {
                        distribute_mass(EdgeMass { target, mass, exited_loops: 0 })
                    })
                }
            }
        }
        let trip_count = 1.0 / f64::max(1.0 - back_edge_mass, 1.0 / MAX_TRIP_COUNT);
        exit_masses.iter_mut().for_each(|exit| exit.mass *= trip_count);
        exits.push(exit_masses);
        trip_count
    };
    loops.iter_inner_first().map(solve_loop).collect()
}
