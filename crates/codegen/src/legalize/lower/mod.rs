//! The pass over the source function, which maps each value to its legal parts.
//!
//! Blocks keep their indices, and the blocks that expansions create are appended.

mod call;
mod debug_values;
mod instruction;
mod intrinsic;
mod loads;
mod scalarize;
mod stack_protector;
mod terminators;
mod use_analysis;

use cranelift_entity::EntityRef;
use halfword_ir::analysis::Cfg;
use halfword_ir::{Block, Function, FunctionDecl, MemoryFlags, Module, Op, TailCall, Type, Value};

use super::builder::{Builder, ValueList};
use super::expand::{FloatValue, IntValue, KnownExtension, MemoryLocation, word_count};
use super::{LegalFunction, LegalityInfo, LegalizeAction, Operation};
use crate::{Error, OptLevel};
use call::LoweredCall;
use use_analysis::UseAnalysis;

/// How many values and parts a function may gain, beyond a fixed number for each source value.
const MAX_GROWTH: usize = 1 << 21;

/// Legalises `source`, the body of the function `name`, for the target that `legality` describes.
/// `cfg` is the control-flow graph of `source`.
pub fn legalize(
    module: &Module,
    name: &[u8],
    decl: &FunctionDecl,
    source: &Function,
    cfg: &Cfg,
    legality: &LegalityInfo,
    opt_level: OptLevel,
) -> Result<LegalFunction, Error> {
    if module.types.layout().pointer_bits != 32 {
        return Err(Error::unsupported("a data layout whose pointers are not 32 bits wide"));
    }
    let actions = legality.actions.with_action_if(
        decl.attributes.get("no-jump-tables") == Some("true"),
        LegalizeAction::Expand,
        Operation::JumpTable,
        &[Type::I32],
    );
    let legality = &LegalityInfo { actions, ..*legality };
    let use_analysis = UseAnalysis::new(source, cfg, &decl.signature);
    let mut legalizer = Legalizer {
        module,
        decl,
        source,
        memory_libcall_tail: call::get_memory_libcall_tail(source, &decl.signature, &use_analysis),
        use_analysis,
        builder: Builder::new(&module.types, legality, opt_level, name),
        part_ranges: vec![None; source.value_count()],
        part_pool: Vec::with_capacity(source.value_count()),
        last_call: None,
        stack_guard: None,
    };
    legalizer.builder.reserve(source.value_count() * 5 / 4);
    legalizer.create_blocks(cfg)?;
    for &block in cfg.order() {
        legalizer
            .lower_block(block, cfg)
            .map_err(|error| error.with_location(legalizer.builder.loc))?;
    }
    legalizer.emit_guard_failure_block();
    legalizer.builder.take_error()?;
    legalizer.builder.clear_unreachable_blocks();
    let debug_value_map = legalizer.build_debug_value_map(cfg);
    Ok(LegalFunction { debug_value_map, ..legalizer.builder.finish() })
}

struct Legalizer<'a> {
    module: &'a Module,
    decl: &'a FunctionDecl,
    source: &'a Function,
    use_analysis: UseAnalysis,
    builder: Builder<'a>,
    /// For each source value, the range of its parts in `part_pool`.
    part_ranges: Vec<Option<PartRange>>,
    part_pool: Vec<Value>,
    last_call: Option<LoweredCall>,
    memory_libcall_tail: TailCall,
    stack_guard: Option<stack_protector::StackGuard>,
}

#[derive(Clone, Copy)]
struct PartRange {
    start: u32,
    len: u32,
    known_extension: KnownExtension,
}

/// The legal values that represent a source value. `known_extension` holds for each lane.
#[derive(Default)]
struct ValueParts {
    values: ValueList,
    known_extension: KnownExtension,
}

impl From<ValueList> for ValueParts {
    fn from(values: ValueList) -> ValueParts {
        ValueParts { values, known_extension: KnownExtension::empty() }
    }
}

impl From<Value> for ValueParts {
    fn from(value: Value) -> ValueParts {
        ValueList::from_slice(&[value]).into()
    }
}

impl From<IntValue> for ValueParts {
    fn from(int: IntValue) -> ValueParts {
        ValueParts { values: int.words, known_extension: int.known_extension }
    }
}

impl From<FloatValue> for ValueParts {
    fn from(float: FloatValue) -> ValueParts {
        float.parts.into()
    }
}

/// Copies `values`. Nearly all values are one word, and that case avoids a call to `memcpy`.
#[inline]
fn copy_values(values: &[Value]) -> ValueList {
    match *values {
        [single] => ValueList::from_slice(&[single]),
        _ => ValueList::from_slice(values),
    }
}

/// Blocks.
impl Legalizer<'_> {
    /// Copies the side tables of the source, and creates the blocks with their parameters.
    fn create_blocks(&mut self, cfg: &Cfg) -> Result<(), Error> {
        let (source, function) = (self.source, &mut self.builder.function);
        function.stack_slots.clone_from(&source.stack_slots);
        function.inline_asms.clone_from(&source.inline_asms);
        function.names.clone_from(&source.names);
        function.landing_pads.clone_from(&source.landing_pads);
        function.labels.clone_from(&source.labels);
        for _ in 1..source.block_count() {
            function.create_block();
        }
        for &block in &cfg.order()[1..] {
            for &param in source.params(block) {
                self.check_type_size(source.ty(param))?;
                for ty in self.builder.get_part_types(source.ty(param)) {
                    self.builder.function.add_param(block, ty);
                }
                self.check_growth()?;
            }
        }
        Ok(())
    }

    #[inline]
    fn check_type_size(&mut self, ty: Type) -> Result<(), Error> {
        if self.builder.check_type_size(ty) { Ok(()) } else { self.builder.take_error() }
    }

    fn lower_block(&mut self, block: Block, cfg: &Cfg) -> Result<(), Error> {
        let source = self.source;
        let mut predecessors = cfg.predecessors(block).iter().map(|edge| edge.block);
        if block == source.entry() {
            self.lower_formal_arguments()?;
            self.insert_guard_store();
        } else if predecessors.any(|from| cfg.get_position(from) >= cfg.get_position(block)) {
            self.builder.switch_to_loop_header(block);
            self.define_block_params(block);
        } else if self.builder.is_reachable(block) {
            self.builder.switch_to_block(block);
            self.define_block_params(block);
        } else {
            return Ok(());
        }
        for value in source.insts(block) {
            if self.use_analysis.get_use_count(value) == 0 && !source.has_side_effects(value) {
                continue;
            }
            let inst = source.inst(value);
            (self.builder.loc, self.builder.float_flags) = (inst.loc, inst.flags);
            self.check_type_size(inst.ty)?;
            for &operand in source.operands(value) {
                self.check_type_size(source.ty(operand))?;
            }
            if inst.op.is_terminator() {
                self.lower_terminator(block, value);
            } else {
                let parts = self.lower_instruction(value);
                self.define_value(value, parts);
            }
            self.check_growth()?;
            self.builder.take_error()?;
        }
        Ok(())
    }

    fn check_growth(&self) -> Result<(), Error> {
        let limit = MAX_GROWTH + 32 * self.source.value_count();
        if self.part_pool.len() + self.builder.function.value_count() <= limit {
            return Ok(());
        }
        Err(Error::unsupported(format!(
            "a function whose wide values take over {MAX_GROWTH} words in all"
        )))
    }

    fn define_block_params(&mut self, block: Block) {
        let params = self.builder.get_block_params();
        let mut remaining_parts = &params[..];
        for &param in self.source.params(block) {
            let (param_parts, tail) =
                remaining_parts.split_at(self.builder.count_parts(self.source.ty(param)));
            let known_extension = self
                .use_analysis
                .get_param_extension(param)
                .map(KnownExtension::from_signedness)
                .unwrap_or_default();
            self.define_value(param, ValueParts { values: param_parts.into(), known_extension });
            remaining_parts = tail;
        }
    }
}

/// Values.
impl Legalizer<'_> {
    /// Records the `parts` of `value`. A narrow integer that several users would extend is extended
    /// once, here.
    fn define_value(&mut self, value: Value, mut parts: ValueParts) {
        if let Type::Int(bits @ ..32) = self.source.ty(value)
            && let Some(signed) = self.use_analysis.get_shared_extension(value)
        {
            let int = IntValue::new(bits.into(), parts.values)
                .with_known_extension(parts.known_extension);
            parts = self.builder.extend_int(&int, signed).into();
        }
        self.record_parts(value, &parts);
    }

    fn record_parts(&mut self, value: Value, parts: &ValueParts) -> PartRange {
        let (start, len) = (self.part_pool.len() as u32, parts.values.len() as u32);
        match parts.values[..] {
            [single] => self.part_pool.push(single),
            ref all => self.part_pool.extend_from_slice(all),
        }
        *self.part_ranges[value.index()].insert(PartRange {
            start,
            len,
            known_extension: parts.known_extension,
        })
    }

    #[inline]
    fn get_part_range(&mut self, value: Value) -> PartRange {
        self.part_ranges[value.index()].unwrap_or_else(|| {
            let parts = self.lower_constant(value).into();
            self.record_parts(value, &parts)
        })
    }

    /// The parts of the constant `value`. Any other value without recorded parts is defined in a
    /// block that was found to be unreachable, and becomes `undef`.
    fn lower_constant(&mut self, value: Value) -> ValueList {
        let (source, builder, ty) = (self.source, &mut self.builder, self.source.ty(value));
        let words = match source.op(value) {
            Op::Int(bits) if matches!(ty, Type::Int(..=32) | Type::Ptr) => {
                return ValueList::from_slice(&[
                    builder.const_smallest_immediate(bits as u32, builder.get_bit_width(ty))
                ]);
            }
            Op::Int(bits) | Op::Float(bits) => builder.const_words(bits.into(), 2),
            Op::WideConst(id) => {
                source.wide_consts[id].iter().map(|&word| builder.const_i32(word)).collect()
            }
            op @ (Op::Global(..) | Op::External(_) | Op::BlockAddress(_) | Op::StackAddress(_)) => {
                ValueList::from_slice(&[builder.const_address(op)])
            }
            Op::Composite => {
                return source
                    .operands(value)
                    .iter()
                    .flat_map(|&member| self.get_parts(member))
                    .collect();
            }
            Op::Zero => {
                return builder
                    .get_part_types(ty)
                    .into_iter()
                    .map(|ty| builder.const_zero(ty))
                    .collect();
            }
            _ => return self.get_undef_parts(ty),
        };
        let words = builder.resize_words(&words, word_count(builder.get_bit_width(ty)), false);
        builder.bitcast_from_words(ty, &words)
    }

    fn get_undef_parts(&mut self, ty: Type) -> ValueList {
        self.builder.get_part_types(ty).into_iter().map(|ty| self.builder.undef(ty)).collect()
    }

    fn get_parts(&mut self, value: Value) -> ValueList {
        let PartRange { start, len, .. } = self.get_part_range(value);
        copy_values(&self.part_pool[start as usize..][..len as usize])
    }

    /// The only word of a pointer or narrow integer, or the least significant word of a wider one.
    fn get_word(&mut self, value: Value) -> Value {
        let start = self.get_part_range(value).start;
        self.part_pool[start as usize]
    }

    /// The parts of `lane` of the vector `value`. A scalar has the same parts in every lane.
    #[inline]
    fn get_lane(&mut self, value: Value, lane: usize) -> ValueParts {
        let PartRange { start, len, known_extension } = self.get_part_range(value);
        let (skipped, len) = match self.source.ty(value) {
            Type::Vector(_, lanes) => (lane, len as usize / usize::from(lanes)),
            _ => (0, len as usize),
        };
        let values = copy_values(&self.part_pool[start as usize + skipped * len..][..len]);
        ValueParts { values, known_extension }
    }

    #[inline]
    fn get_int(&mut self, value: Value, lane: usize) -> IntValue {
        let ValueParts { values, known_extension } = self.get_lane(value, lane);
        IntValue::new(self.builder.get_bit_width(self.source.ty(value).scalar_type()), values)
            .with_known_extension(known_extension)
    }

    fn get_float(&mut self, value: Value, lane: usize) -> FloatValue {
        let format = scalarize::get_float_format(self.source.ty(value));
        FloatValue { format, parts: self.get_lane(value, lane).values }
    }

    /// A lane of type `i1`, zero-extended to a word.
    fn get_boolean(&mut self, value: Value, lane: usize) -> Value {
        let int = self.get_int(value, lane);
        self.builder.emit_boolean(&int)
    }

    fn get_location(&mut self, address: Value, access: MemoryFlags) -> MemoryLocation {
        MemoryLocation { address: self.get_word(address), access }
    }
}
