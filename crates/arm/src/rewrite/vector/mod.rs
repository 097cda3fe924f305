//! Lowers operations on vectors, and a few on [`scalars`], to instructions of the vector table.
//!
//! One pass in reverse post-order replaces each operation that has a native instruction with
//! [`Op::Machine`] instructions on whole registers. The vector table determines legality: a
//! lowering requests a mnemonic and a type, and fails if the table has no such form. The other
//! operations are left for the legaliser to scalarise, and values are converted at each boundary
//! between lowered and generic code. Lane 0 is at the least significant end of a register in either
//! byte order, so in big-endian code a bitcast that changes the lane size must reorder bytes.

mod abi;
mod active_lane_count;
mod arithmetic;
mod compare;
mod constant;
mod instruction_builder;
mod intrinsic;
mod lanes;
mod memory;
mod reduce;
mod scalars;
mod shuffle;
mod structures;
mod templates;
mod value;

use std::ops::{Deref, DerefMut};

use cranelift_entity::SecondaryMap;
use halfword_ir::analysis::Cfg;
use halfword_ir::{Block, Function, InstFlags, Intrinsic, Op, Signature, Type, Types, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use self::instruction_builder::InstRequest;
pub use self::instruction_builder::VectorOpDescriptor;
use self::value::{RegOperand, RegVector};
use super::editor::IrEditor;
use crate::function_context::FunctionContext;
use crate::isa::{Features, Subtarget};

/// The result of lowering a source instruction.
#[derive(Clone)]
enum LoweredValue {
    Void,
    Scalar(Value),
    Vector(RegVector),
    Aggregate(Vec<LoweredValue>),
}

#[derive(Clone, Copy, Default)]
struct UseInfo {
    count: u32,
    last_user: Option<Value>,
}

struct VectorLowering<'a> {
    editor: IrEditor<'a>,
    types: &'a Types,
    features: Features,
    is_helium: bool,
    uses: SecondaryMap<Value, UseInfo>,
    lowered: FxHashMap<Value, LoweredValue>,
    /// The copies in vector registers of values that the legaliser will compute.
    packed_cache: FxHashMap<Value, RegVector>,
    /// The request that defined each new value, so that a user can re-emit it in a folded or
    /// predicated form.
    requests: FxHashMap<Value, InstRequest>,
    /// The address of a slot through which Helium moves lanes between registers.
    scratch_slot: Option<Value>,
}

impl<'a> Deref for VectorLowering<'a> {
    type Target = IrEditor<'a>;

    fn deref(&self) -> &IrEditor<'a> {
        &self.editor
    }
}

impl DerefMut for VectorLowering<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.editor
    }
}

/// Whether `ir` may contain anything to lower on `subtarget`.
pub fn is_applicable(ir: &Function, subtarget: Subtarget) -> bool {
    let has_vector_unit = subtarget.features.intersects(Features::NEON | Features::MVE);
    let has_full_fp16 = subtarget.has(Features::FULL_FP16);
    let is_candidate = |value| match ir.ty(value) {
        Type::Vector(..) => has_vector_unit,
        scalars::HALF => has_full_fp16,
        ty => subtarget.has(Features::MVE) && scalars::is_long_shift(ir.op(value), ty),
    };
    subtarget.has_float_registers()
        && (has_vector_unit || has_full_fp16)
        && (has_vector_unit && !ir.names.is_empty() || ir.values().any(is_candidate))
}

/// Lowers the vector operations of `ir`. Returns the function's new signature, if it was retyped.
pub fn lower_vectors(ir: &mut Function, function_context: &FunctionContext) -> Option<Signature> {
    let (cfg, subtarget) = (Cfg::new(ir), function_context.subtarget);
    if subtarget.has(Features::MVE) && function_context.opt_level.optimizes() {
        active_lane_count::insert_lane_counters(ir, &cfg);
    }
    let blocks = cfg.order();
    let mut lowering = VectorLowering {
        uses: SecondaryMap::new(),
        editor: IrEditor { insert_point: ir.first_inst(ir.entry())?, ir },
        types: &function_context.context.module.types,
        features: subtarget.features,
        is_helium: subtarget.has(Features::MVE),
        lowered: FxHashMap::default(),
        packed_cache: FxHashMap::default(),
        requests: FxHashMap::default(),
        scratch_slot: None,
    };
    let signature = lowering.retype_to_registers(blocks, function_context);
    lowering.uses = count_uses(lowering.ir, blocks, |_| true);
    let insts: Vec<Value> = blocks.iter().flat_map(|&block| lowering.ir.insts(block)).collect();
    let params: FxHashMap<Block, Vec<Value>> = blocks[1..]
        .iter()
        .filter_map(|&block| Some((block, lowering.lower_params(block)?)))
        .collect();
    for &value in &insts {
        lowering.insert_point = value;
        if !lowering.lowered.contains_key(&value)
            && let Some(result) = lowering.lower_instruction(value)
        {
            lowering.lowered.insert(value, result);
        }
    }
    blocks.iter().for_each(|&block| lowering.lower_edges(block, &params));
    lowering.replace_lowered_values(blocks, &insts, &params);
    signature
}

/// Counts the uses by edge arguments, and by the instructions for which `is_counted_user` holds.
fn count_uses(
    ir: &Function,
    blocks: &[Block],
    is_counted_user: impl Fn(Value) -> bool,
) -> SecondaryMap<Value, UseInfo> {
    let mut uses = SecondaryMap::<Value, UseInfo>::with_capacity(ir.value_count());
    for &block in blocks {
        let operands = ir.insts(block).filter(|&user| is_counted_user(user));
        let operands =
            operands.flat_map(|user| ir.operands(user).iter().map(move |used| (used, Some(user))));
        let edge_args = ir.edges(block).iter().flat_map(|edge| ir.edge_args(edge));
        for (&used, last_user) in operands.chain(edge_args.map(|used| (used, None))) {
            uses[used] = UseInfo { count: uses[used].count + 1, last_user };
        }
    }
    uses
}

impl VectorLowering<'_> {
    fn get_single_user(&self, value: Value) -> Option<Value> {
        self.uses[value].last_user.filter(|_| self.uses[value].count == 1)
    }

    fn lower_instruction(&mut self, value: Value) -> Option<LoweredValue> {
        let (op, ty) = (self.ir.op(value), self.ir.ty(value));
        let operands: SmallVec<[Value; 4]> = self.ir.operands(value).into();
        let is_vector = |value: &Value| matches!(self.ir.ty(*value), Type::Vector(..));
        let has_vectors = is_vector(&value) || operands.iter().any(is_vector);
        let vector = match (op, &operands[..]) {
            (Op::TargetIntrinsic(name), _) => {
                return self.lower_target_intrinsic(&self.ir.names[name].clone(), &operands, ty);
            }
            (Op::ExtractValue(index), [aggregate]) => {
                let LoweredValue::Aggregate(members) = self.lowered.get(aggregate)? else {
                    return None;
                };
                return members.get(index as usize).cloned();
            }
            (Op::Add, &[left, right]) if !has_vectors => {
                return self.fold_scalar_accumulation(left, right);
            }
            (_, &[shifted, amount]) if self.is_helium && scalars::is_long_shift(op, ty) => {
                return self.lower_long_shift(value, shifted, amount).map(LoweredValue::Scalar);
            }
            _ if self.ir.inst(value).flags.contains(InstFlags::STRICT) => return None,
            _ if !has_vectors && self.is_native_half(ty) => {
                return self.lower_half_operation(op, &operands).map(LoweredValue::Scalar);
            }
            _ if !has_vectors => return None,
            (
                Op::Store(_)
                | Op::Intrinsic(Intrinsic::MaskedStore(_) | Intrinsic::MaskedScatter(_)),
                _,
            ) => {
                return self.lower_store(op, &operands).map(|()| LoweredValue::Void);
            }
            (Op::ExtractElement, &[vector, index]) => {
                let lane = self.get_constant_lane_index(vector, index)?;
                let vector = self.get_full_width_vector(vector)?;
                return self.extract_lane(&vector, lane, ty).map(LoweredValue::Scalar);
            }
            (Op::Intrinsic(Intrinsic::Reduce(reduction)), &[vector]) => {
                return self.lower_reduction(reduction, vector, ty).map(LoweredValue::Scalar);
            }
            (Op::Mul, &[left, right]) if self.lower_dot_product(value, left, right).is_some() => {
                return Some(LoweredValue::Void);
            }
            (Op::Bitcast, &[source]) => return self.lower_bitcast(source, ty),
            _ if self.get_container_bits(ty).is_none() => return None,
            (
                Op::Load(_) | Op::Intrinsic(Intrinsic::MaskedLoad(_) | Intrinsic::MaskedGather(_)),
                _,
            ) => self.lower_load(value, op, &operands),
            (Op::InsertElement, &[vector, element, index]) => {
                let lane = self.get_constant_lane_index(vector, index)?;
                let vector = self.get_canonical_vector(vector)?;
                self.insert_lane(vector, lane, element)
            }
            (Op::Shuffle(mask), &[first, second]) => {
                self.lower_shuffle(&self.ir.shuffles[mask].clone(), [first, second], ty)
            }
            (Op::Freeze, &[source]) if self.ir.op(source) != Op::Undef => self.get_vector(source),
            (Op::ICmp(cond), &[left, right]) => self.lower_icmp(cond, left, right),
            (Op::FCmp(cond), &[left, right]) => self.lower_fcmp(cond, left, right),
            (Op::Select, &[condition, true_value, false_value]) => {
                self.lower_select(condition, true_value, false_value)
            }
            (Op::Intrinsic(Intrinsic::ActiveLaneMask), &[base, limit]) => {
                self.lower_active_lane_mask(base, limit, ty)
            }
            _ => self.lower_arithmetic(op, &operands, ty),
        };
        vector.map(LoweredValue::Vector)
    }

    fn get_constant_lane_index(&self, vector: Value, index: Value) -> Option<u32> {
        let lane = u32::try_from(self.ir.as_int(index)?).ok()?;
        (lane < value::lane_count(self.ir.ty(vector))).then_some(lane)
    }

    /// Replaces the vector parameters of `block` with one parameter per register. Returns the old
    /// parameters, or `None` if nothing changed.
    fn lower_params(&mut self, block: Block) -> Option<Vec<Value>> {
        let old_params = self.ir.params(block).to_vec();
        // Helium has no arithmetic on lanes of 64 bits.
        let get_native_container = |this: &Self, param| {
            this.get_container_bits(this.ir.ty(param))
                .filter(|&container| container < 64 || !this.is_helium)
        };
        old_params.iter().find_map(|&param| get_native_container(self, param))?;
        self.ir.set_params(block, &[]);
        for &param in &old_params {
            let Some(container) = get_native_container(self, param) else {
                self.ir.attach_param(block, param);
                continue;
            };
            let mut vector = RegVector::empty(self.ir.ty(param), container);
            let (bank, count) = self.get_bank_and_count(&vector);
            for _ in 0..count {
                vector.regs.push(RegOperand::new(
                    self.ir.add_param(block, value::get_bank_type(bank)),
                    bank,
                ));
            }
            vector.signed = (vector.lane_bits == 1).then_some(true);
            self.lowered.insert(param, LoweredValue::Vector(vector));
        }
        Some(old_params)
    }

    fn lower_edges(&mut self, block: Block, old_params: &FxHashMap<Block, Vec<Value>>) {
        for (edge_index, edge) in self.ir.edges(block).to_vec().iter().enumerate() {
            let (Some(params), Some(terminator)) =
                (old_params.get(&edge.target), self.ir.last_inst(block))
            else {
                continue;
            };
            self.insert_point = terminator;
            let mut args = Vec::new();
            for (param, arg) in params.iter().zip(self.ir.edge_args(edge).to_vec()) {
                if !self.lowered.contains_key(param) {
                    args.push(arg);
                    continue;
                }
                let registers = self
                    .lower_edge_argument(arg)
                    .expect("a vector type with a container size must have a canonical layout");
                args.extend(registers);
            }
            self.ir.set_edge_args(block, edge_index, &args);
        }
    }

    /// The whole registers in which the vector `arg` is passed along an edge.
    fn lower_edge_argument(&mut self, arg: Value) -> Option<Vec<Value>> {
        let mut vector = self.get_canonical_vector(arg)?;
        if vector.lane_bits == 1 {
            vector = self.extend_in_containers(vector, true)?;
        }
        vector.regs.iter().map(|&reg| Some(self.copy_to_whole_register(reg)?.value)).collect()
    }

    /// Converts lowered values back to generic ones for their remaining users, and removes the
    /// original instructions.
    fn replace_lowered_values(
        &mut self,
        blocks: &[Block],
        insts: &[Value],
        params: &FxHashMap<Block, Vec<Value>>,
    ) {
        let uses = count_uses(self.ir, blocks, |user| !self.lowered.contains_key(&user));
        let mut insert_points: Vec<(Value, Value)> =
            insts.iter().map(|&value| (value, value)).collect();
        for (block, params) in blocks.iter().filter_map(|block| Some((*block, params.get(block)?)))
        {
            insert_points.extend(
                params.iter().filter_map(|&param| Some((param, self.ir.first_inst(block)?))),
            );
        }
        let mut replacements = FxHashMap::default();
        for (value, insert_point) in insert_points {
            let Some(lowered) = self.lowered.get(&value).cloned() else { continue };
            if uses[value].count > 0 || matches!(lowered, LoweredValue::Scalar(_)) {
                self.insert_point = insert_point;
                let generic = self.unpack_value(&lowered, self.ir.ty(value));
                replacements
                    .insert(value, generic.expect("every lane of a register must be extractable"));
            }
        }
        for &value in insts.iter().filter(|value| self.lowered.contains_key(value)) {
            self.editor.ir.remove_inst(value);
        }
        self.ir.map_uses(|value| {
            let chain =
                std::iter::successors(Some(value), |value| replacements.get(value).copied());
            chain.last().unwrap_or(value)
        });
    }
}
