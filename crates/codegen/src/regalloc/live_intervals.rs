//! The allocator's data model: coalesced values, their live intervals, use points and interval
//! copies.
//!
//! The intervals of a value partition its live range, and meet only between instruction indices and
//! on edges. There is a copy wherever the value flows from one interval to another, so the copies
//! are all the moves that the output can require. Only temporaries overlap another interval of the
//! same value.

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap, entity_impl};
use halfword_mc::{PhysReg, Reg, TiedOperands, VReg};

use super::buffers::reset_map;
use super::coalesce::CoalescingResult;
use super::linear_function::{EdgeId, IndexKind, InstId, LinearFunction};
use super::liveness::LiveRanges;
use super::program_point::{self, InstIndex, PoolRange, ProgramPoint, Segment, group_into};
use crate::Frequency;
use crate::mir::{Function, RegClass};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct CoalescedValue(u32);
entity_impl!(CoalescedValue, "value");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default)]
pub struct LiveInterval(u32);
entity_impl!(LiveInterval, "interval");

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct UsePoint(u32);
entity_impl!(UsePoint, "use");

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct IntervalCopy(u32);
entity_impl!(IntervalCopy, "copy");

#[derive(Clone, Copy)]
pub struct CoalescedValueData {
    pub class: RegClass,
    /// The instruction that rematerialises the value. Such a value is never stored to the stack.
    pub remat_instruction: Option<InstId>,
    /// The span from the value's first live point to its last.
    pub extent: Segment,
    /// A physical register that the value is copied to or from.
    pub fixed_hint: Option<PhysReg>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    /// Not yet assigned, or replaced by the intervals that it was split into.
    Unassigned,
    Reg(PhysReg),
    /// In the value's spill slot or, if the value is rematerialisable, in no storage.
    Spilled,
}

#[derive(Clone, Copy)]
pub struct LiveIntervalData {
    pub value: CoalescedValue,
    pub location: Location,
    pub segments: PoolRange,
    /// The number of points in its segments.
    pub length: u32,
    /// Sorted by program point.
    pub use_points: PoolRange,
    /// The benefit of a register, divided by the interval's length.
    pub spill_weight: f32,
    pub is_temporary: bool,
    /// The number of successive splits that produced the interval.
    pub split_depth: u8,
    /// The number of times that the interval has been evicted.
    pub eviction_count: u8,
}

/// An operand, block parameter or copy that refers to an interval.
#[derive(Clone, Copy)]
pub struct UsePointData {
    pub point: ProgramPoint,
    pub interval: LiveInterval,
    pub kind: UseKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UseKind {
    /// The use with this operand index.
    Use(u8),
    /// The def with this operand index.
    Def {
        index: u8,
        is_dead: bool,
    },
    /// The block parameter with this index.
    Parameter(u32),
    CopySource(IntervalCopy),
    CopyDestination(IntervalCopy),
}

#[derive(Clone, Copy)]
pub struct IntervalCopyData {
    pub from: CopyOperand,
    pub to: CopyOperand,
    pub insert_point: InsertPoint,
    pub frequency: Frequency,
    /// Set for a spill store that is omitted because the slot already holds the value.
    pub is_redundant: bool,
}

/// The source or destination of an interval copy.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CopyOperand {
    UsePoint(UsePoint),
    Fixed(PhysReg),
    Constant(InstId),
    SpillSlot(CoalescedValue),
}

impl CopyOperand {
    pub fn as_use_point(self) -> Option<UsePoint> {
        match self {
            CopyOperand::UsePoint(use_point) => Some(use_point),
            _ => None,
        }
    }
}

/// Where a copy is inserted. All copies at one insert point form a parallel copy.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum InsertPoint {
    Before(InstIndex),
    /// Precedes the copies before the next index.
    After(InstIndex),
    Edge(EdgeId),
}

#[derive(Default)]
pub struct LiveIntervals {
    pub values: PrimaryMap<CoalescedValue, CoalescedValueData>,
    pub intervals: PrimaryMap<LiveInterval, LiveIntervalData>,
    pub use_points: PrimaryMap<UsePoint, UsePointData>,
    pub copies: PrimaryMap<IntervalCopy, IntervalCopyData>,
    pub segment_pool: Vec<Segment>,
    pub use_point_pool: Vec<UsePoint>,
    /// The [`UseKind::Use`] and [`UseKind::Def`] points of each instruction.
    operands: SecondaryMap<InstIndex, PoolRange>,
    /// The coalesced value of each virtual register. A value and its initial interval have the same
    /// number.
    vreg_values: SecondaryMap<VReg, Option<CoalescedValue>>,
    /// A buffer for grouping the use points by interval.
    use_ranges: Vec<PoolRange>,
}

impl LiveIntervals {
    /// Replaces the contents with the initial intervals of `function`, whose live `ranges` have been
    /// `coalesced`.
    pub fn build<O: Copy>(
        &mut self,
        function: &Function<O>,
        linear: &LinearFunction<O>,
        ranges: &LiveRanges,
        coalesced: &CoalescingResult,
    ) {
        self.values.clear();
        self.intervals.clear();
        self.use_points.clear();
        self.copies.clear();
        self.segment_pool.clear();
        self.use_point_pool.clear();
        reset_map(&mut self.operands, linear.indices.len());
        reset_map(&mut self.vreg_values, function.classes.len());
        // Create one value and one initial interval per leader.
        for vreg in function.classes.keys().filter(|&vreg| !ranges[vreg].is_empty()) {
            let range = ranges[vreg].as_slice();
            let value = self.values.push(CoalescedValueData {
                class: function.classes[vreg],
                remat_instruction: linear.remat_instructions[vreg].expand(),
                extent: Segment { start: range[0].start, end: range[range.len() - 1].end },
                fixed_hint: None,
            });
            self.vreg_values[vreg] = Some(value);
            self.add_interval(value, range);
        }
        for vreg in function.classes.keys() {
            if let Some(leader) = coalesced.get_leader(vreg) {
                self.vreg_values[vreg] = self.vreg_values[leader];
            }
        }

        // Create use points and copies in program order.
        let mut uncoalesced_ties = coalesced.uncoalesced_ties.as_slice();
        for (inst_index, data) in linear.indices.iter() {
            match data.kind {
                IndexKind::Label => self.add_parameters(function, linear, inst_index),
                IndexKind::FromFixed | IndexKind::ToFixed => {
                    self.add_fixed_copies(linear, inst_index)
                }
                IndexKind::Inst => {
                    let count =
                        uncoalesced_ties.iter().take_while(|(tied, _)| *tied == inst_index).count();
                    self.add_operands(linear, inst_index, &uncoalesced_ties[..count]);
                    uncoalesced_ties = &uncoalesced_ties[count..];
                }
            }
        }
        // Group the use points by interval.
        let use_points = &self.use_points;
        let by_interval = (0..use_points.len())
            .map(UsePoint::new)
            .map(|id| (use_points[id].interval.index(), id));
        group_into(
            &mut self.use_point_pool,
            &mut self.use_ranges,
            self.intervals.len(),
            by_interval,
        );
        for (interval, &range) in self.intervals.values_mut().zip(&self.use_ranges) {
            interval.use_points = range;
            self.use_point_pool[range.indices()]
                .sort_by_key(|&use_point| use_points[use_point].point);
        }
    }

    pub fn add_interval(&mut self, value: CoalescedValue, segments: &[Segment]) -> LiveInterval {
        let first = self.segment_pool.len();
        self.segment_pool.extend_from_slice(segments);
        self.intervals.push(LiveIntervalData {
            value,
            location: Location::Unassigned,
            segments: PoolRange::new(first, self.segment_pool.len()),
            length: segments.iter().map(|segment| segment.length()).sum(),
            use_points: PoolRange::default(),
            spill_weight: 0.0,
            is_temporary: false,
            split_depth: 0,
            eviction_count: 0,
        })
    }

    pub fn add_copy(
        &mut self,
        from: CopyOperandSpec,
        to: CopyOperandSpec,
        insert_point: InsertPoint,
        frequency: Frequency,
    ) -> IntervalCopyData {
        let id = self.copies.next_key();
        let mut create_operand = |spec, kind| match spec {
            CopyOperandSpec::Existing(operand) => operand,
            CopyOperandSpec::New(interval, point) => {
                CopyOperand::UsePoint(self.use_points.push(UsePointData { point, interval, kind }))
            }
        };
        let (from, to) = (
            create_operand(from, UseKind::CopySource(id)),
            create_operand(to, UseKind::CopyDestination(id)),
        );
        self.copies.push(IntervalCopyData {
            from,
            to,
            insert_point,
            frequency,
            is_redundant: false,
        });
        self.copies[id]
    }

    pub fn get_coalesced_value(&self, reg: Reg) -> Option<CoalescedValue> {
        self.vreg_values[reg.as_virtual()?]
    }

    pub fn get_value_data(&self, interval: LiveInterval) -> &CoalescedValueData {
        &self.values[self[interval].value]
    }

    pub fn segments(&self, interval: LiveInterval) -> &[Segment] {
        &self.segment_pool[self[interval].segments.indices()]
    }

    pub fn use_points(&self, interval: LiveInterval) -> &[UsePoint] {
        &self.use_point_pool[self[interval].use_points.indices()]
    }

    pub fn operands(&self, inst_index: InstIndex) -> impl Iterator<Item = &UsePointData> {
        self.use_points.as_values_slice()[self.operands[inst_index].indices()].iter()
    }

    /// Returns the end of the segment of `interval` that contains `point`, or the next point if
    /// there is none.
    pub fn find_segment_end(&self, interval: LiveInterval, point: ProgramPoint) -> ProgramPoint {
        let segments = self.segments(interval);
        program_point::find_segment(segments, point)
            .map_or(point.next(), |index| segments[index].end)
    }

    /// Returns the current location of `operand` and its coalesced value, if it has one.
    pub fn get_operand_location(&self, operand: CopyOperand) -> (Location, Option<CoalescedValue>) {
        match operand {
            CopyOperand::UsePoint(use_point) => {
                let interval = &self[self.use_points[use_point].interval];
                (interval.location, Some(interval.value))
            }
            CopyOperand::Fixed(reg) => (Location::Reg(reg), None),
            CopyOperand::Constant(_) => (Location::Spilled, None),
            CopyOperand::SpillSlot(value) => (Location::Spilled, Some(value)),
        }
    }

    fn get_initial_interval(&self, reg: Reg) -> Option<LiveInterval> {
        self.get_coalesced_value(reg).map(|value| LiveInterval(value.0))
    }

    fn get_operand_spec(&self, reg: Reg, point: ProgramPoint) -> Option<CopyOperandSpec> {
        match reg.as_physical() {
            Some(reg) => Some(CopyOperandSpec::Existing(CopyOperand::Fixed(reg))),
            None => Some(CopyOperandSpec::New(self.get_initial_interval(reg)?, point)),
        }
    }

    /// Adds a use point for each live parameter of the block at `label`, and an edge copy for each
    /// argument that was not coalesced with its parameter.
    fn add_parameters<O: Copy>(
        &mut self,
        function: &Function<O>,
        linear: &LinearFunction<O>,
        label: InstIndex,
    ) {
        let block = linear.indices[label].block;
        let point = label.early();
        for (index, &param) in function.blocks[block].params.iter().enumerate() {
            let Some(interval) = self.get_initial_interval(param.into()) else { continue };
            self.use_points.push(UsePointData {
                point,
                interval,
                kind: UseKind::Parameter(index as u32),
            });
            for &id in linear.incoming(block) {
                let edge = linear.edges[id];
                let arg = function.blocks[edge.from].edges[edge.index].args[index];
                if let Some(source) =
                    self.get_initial_interval(arg).filter(|&source| source != interval)
                {
                    let from =
                        CopyOperandSpec::New(source, linear.blocks[edge.from].terminator.late());
                    let to = CopyOperandSpec::New(interval, point);
                    self.add_copy(from, to, InsertPoint::Edge(id), edge.frequency);
                }
            }
        }
    }

    fn add_fixed_copies<O: Copy>(&mut self, linear: &LinearFunction<O>, inst_index: InstIndex) {
        for id in linear.inst_ids(inst_index) {
            let (def, source) = (linear.insts[id].defs[0], linear.insts[id].uses[0]);
            let is_copy = def.as_virtual().is_some() || source.as_virtual().is_some();
            let from =
                self.get_operand_spec(source, inst_index.early().previous()).filter(|_| is_copy);
            let from = from.unwrap_or(CopyOperandSpec::Existing(CopyOperand::Constant(id)));
            if let Some(to) = self.get_operand_spec(def, inst_index.early()) {
                self.add_copy(
                    from,
                    to,
                    InsertPoint::Before(inst_index),
                    linear.indices[inst_index].frequency,
                );
            }
            if let Some(value) = self.get_coalesced_value(def).or(self.get_coalesced_value(source))
            {
                self.values[value].fixed_hint = source.as_physical().or(def.as_physical());
            }
        }
    }

    fn add_operands<O: Copy>(
        &mut self,
        linear: &LinearFunction<O>,
        inst_index: InstIndex,
        uncoalesced_ties: &[(InstIndex, TiedOperands)],
    ) {
        let inst = linear.inst(inst_index);
        let mut uses = inst.uses;
        // An uncoalesced tied use is copied into the def's interval, and is no longer an operand of
        // the instruction.
        for (_, tie) in uncoalesced_ties {
            let source = std::mem::take(&mut uses[usize::from(tie.use_index)]);
            if let Some(from) = self.get_operand_spec(source, inst_index.early().previous())
                && let Some(to) =
                    self.get_operand_spec(inst.defs[usize::from(tie.def_index)], inst_index.early())
            {
                self.add_copy(
                    from,
                    to,
                    InsertPoint::Before(inst_index),
                    linear.indices[inst_index].frequency,
                );
            }
        }
        let first = self.use_points.len();
        for (index, source) in (0..).zip(uses) {
            if let Some(interval) = self.get_initial_interval(source) {
                self.use_points.push(UsePointData {
                    point: inst_index.early(),
                    interval,
                    kind: UseKind::Use(index),
                });
            }
        }
        for (index, def) in (0..).zip(inst.defs) {
            if let (Some(vreg), Some(interval)) = (def.as_virtual(), self.get_initial_interval(def))
            {
                let is_early = linear.indices[inst_index].is_early_clobber(index);
                let point = if is_early { inst_index.early() } else { inst_index.late() };
                let kind = UseKind::Def { index, is_dead: linear.use_counts[vreg] == 0 };
                self.use_points.push(UsePointData { point, interval, kind });
            }
        }
        self.operands[inst_index] = PoolRange::new(first, self.use_points.len());
    }
}

/// Specifies an operand of a new copy.
#[derive(Clone, Copy)]
pub enum CopyOperandSpec {
    Existing(CopyOperand),
    /// A new use point. If the interval is still unassigned, the caller must add the point to its
    /// list.
    New(LiveInterval, ProgramPoint),
}

impl std::ops::Index<LiveInterval> for LiveIntervals {
    type Output = LiveIntervalData;

    fn index(&self, interval: LiveInterval) -> &LiveIntervalData {
        &self.intervals[interval]
    }
}

impl std::ops::IndexMut<LiveInterval> for LiveIntervals {
    fn index_mut(&mut self, interval: LiveInterval) -> &mut LiveIntervalData {
        &mut self.intervals[interval]
    }
}
