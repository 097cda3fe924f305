//! Selects the set of nodes that maximises the sum of their gains minus the costs of the edges that
//! enter and leave the set.
//!
//! This is a minimum cut, solved by push-relabel with global relabelling. A node with a negative
//! balance has excess flow, and one with a positive balance is a sink. Each pass computes the
//! distance to the nearest unsaturated sink, then pushes all excess towards the sinks as far as the
//! residual capacities allow. The nodes that can still reach a sink are the smallest optimal set.
//! The number of passes is limited, so on a pathological graph the result is approximate.

use super::program_point::{PoolRange, group_into};

const MAX_PASSES: usize = 8;
const UNREACHED: u32 = u32::MAX;

/// A directed edge. It costs `entry_cost` if only `to` is selected, and `exit_cost` if only `from`
/// is.
#[derive(Clone, Copy)]
pub struct CutEdge {
    pub from: u32,
    pub to: u32,
    pub entry_cost: f32,
    pub exit_cost: f32,
}

/// The solver's reusable buffers. Edge `n` has the forward arc `2n` and the reverse arc `2n + 1`.
#[derive(Default)]
pub struct MinCut {
    /// The outgoing arcs of each node, as pairs of arc index and head node. They are built when
    /// a solution first requires them; until then `arc_ranges` is empty.
    arcs: Vec<(u32, u32)>,
    arc_ranges: Vec<PoolRange>,
    capacities: Vec<f32>,
    balances: Vec<f32>,
    distances: Vec<u32>,
    reached: Vec<u32>,
}

impl MinCut {
    /// Must be called before [`solve`](MinCut::solve) is given a different topology.
    pub fn clear_graph(&mut self) {
        self.arc_ranges.clear();
    }

    fn build_arcs(&mut self, node_count: usize, edges: &[CutEdge]) {
        let arcs = (0..2 * edges.len()).map(|arc| {
            let CutEdge { from, to, .. } = edges[arc / 2];
            let (from, to) = if arc % 2 == 0 { (from, to) } else { (to, from) };
            (from as usize, (arc as u32, to))
        });
        self.arcs.clear();
        group_into(&mut self.arcs, &mut self.arc_ranges, node_count, arcs);
    }

    /// Writes the best set to `selected` and returns its net gain, or `None` if that does not
    /// exceed `min_gain`. A node whose gain is negative infinity is never selected.
    pub fn solve(
        &mut self,
        gains: &[f32],
        edges: &[CutEdge],
        min_gain: f32,
        selected: &mut Vec<bool>,
    ) -> Option<f32> {
        // Edge costs are not negative, so no set gains more than the profitable nodes do.
        if gains.iter().map(|gain| gain.max(0.0)).sum::<f32>() <= min_gain {
            return None;
        }
        self.balances.clear();
        self.balances.extend_from_slice(gains);
        self.capacities.clear();
        for edge in edges {
            // An excluded node has infinite excess, which saturates all its arcs immediately.
            let (from, to) = (edge.from as usize, edge.to as usize);
            let [is_from_excluded, is_to_excluded] =
                [from, to].map(|end| gains[end] == f32::NEG_INFINITY);
            self.balances[to] -= if is_from_excluded { edge.entry_cost } else { 0.0 };
            self.balances[from] -= if is_to_excluded { edge.exit_cost } else { 0.0 };
            let has_capacity = !is_from_excluded && !is_to_excluded;
            self.capacities.extend(if has_capacity {
                [edge.entry_cost, edge.exit_cost]
            } else {
                [0.0; 2]
            });
        }
        self.distances.clear();
        self.distances.resize(gains.len(), UNREACHED);
        self.reached.clear();
        self.reached.extend(0..gains.len() as u32);
        for _ in 0..MAX_PASSES {
            // The remaining sink capacity is an upper bound on the net gain of any set.
            if self.reset_to_sinks() <= min_gain {
                return None;
            }
            if self.arc_ranges.is_empty() {
                self.build_arcs(gains.len(), edges);
            }
            self.compute_distances();
            if !self.push_flow() {
                break;
            }
        }
        selected.clear();
        selected.extend(self.distances.iter().map(|&distance| distance != UNREACHED));
        // Evaluate the set directly, since the flow may not be maximal.
        let gain: f32 =
            gains.iter().zip(&*selected).filter(|pair| *pair.1).map(|pair| pair.0).sum();
        let net_gain = edges.iter().fold(gain, |net_gain, edge| {
            match (selected[edge.from as usize], selected[edge.to as usize]) {
                (false, true) => net_gain - edge.entry_cost,
                (true, false) => net_gain - edge.exit_cost,
                _ => net_gain,
            }
        });
        (net_gain > min_gain).then_some(net_gain)
    }

    /// Resets `reached` to the nodes with a positive balance, and returns the sum of their
    /// balances.
    fn reset_to_sinks(&mut self) -> f32 {
        let mut total = 0.0;
        self.reached.retain(|&node| {
            let balance = self.balances[node as usize];
            self.distances[node as usize] = if balance > 0.0 { 0 } else { UNREACHED };
            total += balance.max(0.0);
            balance > 0.0
        });
        total
    }

    /// Labels nodes with their distance to a sink, by a backward breadth-first search over arcs
    /// with residual capacity.
    fn compute_distances(&mut self) {
        let mut next = 0;
        while let Some(&node) = self.reached.get(next) {
            next += 1;
            for &(arc, other) in &self.arcs[self.arc_ranges[node as usize].indices()] {
                if self.distances[other as usize] == UNREACHED
                    && self.capacities[arc as usize ^ 1] > 0.0
                {
                    self.distances[other as usize] = self.distances[node as usize] + 1;
                    self.reached.push(other);
                }
            }
        }
    }

    /// Pushes excess towards the sinks, farthest node first. Returns whether any flow was pushed.
    fn push_flow(&mut self) -> bool {
        let mut moved = false;
        for node in self.reached.iter().rev().map(|&node| node as usize) {
            for &(arc, other) in &self.arcs[self.arc_ranges[node].indices()] {
                let (arc, other) = (arc as usize, other as usize);
                let balance = self.balances[node];
                if balance >= 0.0 {
                    break;
                }
                let amount = self.capacities[arc].min(-balance);
                if amount > 0.0 && self.distances[other] < self.distances[node] {
                    self.capacities[arc] -= amount;
                    self.capacities[arc ^ 1] += amount;
                    self.balances[node] += amount;
                    self.balances[other] -= amount;
                    moved = true;
                }
            }
        }
        moved
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_exhaustive_search() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let node_count = rng.u32(1..8);
            let gain = |rng: &mut fastrand::Rng| match rng.i8(-6..8) {
                -6 => f32::NEG_INFINITY,
                gain => f32::from(gain),
            };
            let gains: Vec<f32> = (0..node_count).map(|_| gain(&mut rng)).collect();
            let edges: Vec<CutEdge> = (0..rng.u32(0..12))
                .map(|_| CutEdge {
                    from: rng.u32(0..node_count),
                    to: rng.u32(0..node_count),
                    entry_cost: f32::from(rng.u8(0..5)),
                    exit_cost: f32::from(rng.u8(0..5)),
                })
                .collect();
            let net_gain = |set: u32| {
                let contains = |node: u32| set & 1 << node != 0;
                let gain: f32 =
                    (0..node_count).filter(|&n| contains(n)).map(|n| gains[n as usize]).sum();
                let entry_edges =
                    edges.iter().filter(|edge| !contains(edge.from) && contains(edge.to));
                let exit_edges =
                    edges.iter().filter(|edge| contains(edge.from) && !contains(edge.to));
                gain - entry_edges
                    .map(|edge| edge.entry_cost)
                    .chain(exit_edges.map(|edge| edge.exit_cost))
                    .sum::<f32>()
            };
            let best = (0..1 << node_count).map(net_gain).fold(0.0, f32::max);
            let mut solver = MinCut::default();
            assert_eq!(solver.solve(&gains, &edges, 0.0, &mut Vec::new()).unwrap_or(0.0), best);
        }
    }
}
