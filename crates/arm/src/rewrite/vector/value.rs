//! The layout of a vector in registers, and conversions between layouts.

use halfword_ir::{Align, Op, StackSlot, Type, Value};
use smallvec::SmallVec;

use super::instruction_builder::InstRequest;
use super::{LoweredValue, VectorLowering};
use crate::isa::Features;
use crate::isa::reg::RegBank;

/// The maximum total size of the registers of one vector.
const MAX_VECTOR_BITS: u32 = 1024;

/// A register, or a subregister of a wider one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct RegOperand {
    pub value: Value,
    pub bank: RegBank,
    pub subreg_index: u8,
    /// If the register is a splat, the word whose low bits are in every lane.
    pub splat: Option<Value>,
}

pub(super) type RegOperands = SmallVec<[RegOperand; 4]>;

impl RegOperand {
    pub fn new(value: Value, bank: RegBank) -> RegOperand {
        RegOperand { value, bank, subreg_index: 0, splat: None }
    }

    pub fn from_word(value: Value) -> RegOperand {
        RegOperand::new(value, RegBank::Core)
    }

    /// Subregister `index` of this operand, counted in registers of `bank`.
    pub fn get_subreg(self, bank: RegBank, index: u32) -> RegOperand {
        let first = u32::from(self.subreg_index) * get_bank_bits(self.bank) / get_bank_bits(bank);
        RegOperand { bank, subreg_index: (first + index) as u8, ..self }
    }
}

/// A vector in registers. On Helium a vector of `i1` is a predicate word, with one bit for each of
/// 16 bytes.
#[derive(Clone)]
pub(super) struct RegVector {
    pub regs: RegOperands,
    pub lane_count: u32,
    /// The lane width of the source type.
    pub lane_bits: u32,
    /// The width of a lane's *container*, its storage in the registers. It is less than `lane_bits`
    /// while an extension is deferred.
    pub container_bits: u32,
    /// `Some(signed)` if the wider of lane and container is a sign- or zero-extension of the
    /// narrower.
    pub signed: Option<bool>,
}

impl RegVector {
    pub fn empty(ty: Type, container_bits: u32) -> RegVector {
        RegVector {
            regs: RegOperands::new(),
            lane_count: lane_count(ty),
            lane_bits: lane_bits(ty),
            container_bits,
            signed: None,
        }
    }

    /// The same layout with other registers, whose padding bits are unknown.
    pub fn with_regs(&self, regs: RegOperands) -> RegVector {
        RegVector { regs, signed: None, ..*self }
    }

    /// The D registers that make up the vector.
    pub fn get_d_registers(&self) -> RegOperands {
        let split_register = |reg: &RegOperand| {
            let reg = *reg;
            (0..get_bank_bits(reg.bank) / 64).map(move |half| reg.get_subreg(RegBank::Double, half))
        };
        self.regs.iter().flat_map(split_register).collect()
    }

    pub fn as_single_register(&self) -> Option<RegOperand> {
        (self.regs.len() == 1).then(|| self.regs[0])
    }
}

pub(super) fn lane_count(ty: Type) -> u32 {
    if let Type::Vector(_, lanes) = ty { lanes.into() } else { 1 }
}

pub(super) fn lane_bits(ty: Type) -> u32 {
    match ty.scalar_type() {
        Type::Int(bits) => bits.into(),
        Type::Float(format) => format.bits(),
        _ => 32,
    }
}

pub(super) fn is_float(ty: Type) -> bool {
    matches!(ty.scalar_type(), Type::Float(_))
}

pub(super) fn get_sign_letter(signed: bool) -> char {
    if signed { 's' } else { 'u' }
}

pub(super) fn get_bank_bits(bank: RegBank) -> u32 {
    match bank {
        RegBank::Core | RegBank::Single => 32,
        RegBank::Double => 64,
        RegBank::Quad => 128,
    }
}

pub(super) fn get_bank_type(bank: RegBank) -> Type {
    match bank {
        RegBank::Core => Type::I32,
        RegBank::Single => Type::F32,
        RegBank::Double => Type::F64,
        RegBank::Quad => Type::V128,
    }
}

impl VectorLowering<'_> {
    pub(super) fn get_min_register_bits(&self) -> u32 {
        if self.is_helium { 128 } else { 64 }
    }

    /// The canonical container width for the lanes of `ty`, if it is a vector type that can be kept
    /// in registers.
    pub(super) fn get_container_bits(&self, ty: Type) -> Option<u32> {
        let (lanes, bits) = (lane_count(ty), lane_bits(ty));
        let container_bits = match bits {
            _ if !matches!(ty, Type::Vector(..)) || !lanes.is_power_of_two() => return None,
            _ if !self.features.intersects(Features::NEON | Features::MVE) => return None,
            1 if (2..=16).contains(&lanes) => return Some(128 / lanes),
            8 | 16 | 32 | 64 => bits.max(self.get_min_register_bits() / lanes),
            _ => return None,
        };
        let can_widen = container_bits <= 32 && !is_float(ty);
        (lanes * container_bits <= MAX_VECTOR_BITS && (container_bits == bits || can_widen))
            .then_some(container_bits)
    }

    pub(super) fn is_predicate(&self, vector: &RegVector) -> bool {
        self.is_helium && vector.lane_bits == 1
    }

    /// The register bank and register count of `vector`.
    pub(super) fn get_bank_and_count(&self, vector: &RegVector) -> (RegBank, u32) {
        match vector.lane_count * vector.container_bits {
            _ if self.is_predicate(vector) => (RegBank::Core, 1),
            64 => (RegBank::Double, 1),
            bits => (RegBank::Quad, bits / 128),
        }
    }

    /// The registers of the source `value`, in its current layout.
    pub(super) fn get_vector(&mut self, value: Value) -> Option<RegVector> {
        if let Some(LoweredValue::Vector(vector)) = self.lowered.get(&value) {
            return Some(vector.clone());
        }
        if self.ir.op(value).is_constant() {
            return self.materialize_vector(value).or_else(|| self.pack_vector(value));
        }
        if !self.packed_cache.contains_key(&value) {
            // Pack the value once, directly after its definition, so that all users can share it.
            let next = match self.ir.op(value) {
                Op::Param => {
                    self.ir.get_parent_block(value).and_then(|block| self.ir.first_inst(block))
                }
                _ => self.ir.next_inst(value),
            };
            let saved_insert_point = std::mem::replace(&mut self.insert_point, next?);
            let packed = self.pack_vector(value);
            self.insert_point = saved_insert_point;
            self.packed_cache.insert(value, packed?);
        }
        self.packed_cache.get(&value).cloned()
    }

    /// The registers of the source `value`, in the canonical layout of its type.
    pub(super) fn get_canonical_vector(&mut self, value: Value) -> Option<RegVector> {
        let container_bits = self.get_container_bits(self.ir.ty(value))?;
        let vector = self.get_vector(value)?;
        self.resize_containers(vector, container_bits)
    }

    /// The registers of the source `value`, in a layout without a deferred extension.
    pub(super) fn get_full_width_vector(&mut self, value: Value) -> Option<RegVector> {
        let vector = self.get_vector(value)?;
        if vector.container_bits < vector.lane_bits {
            self.get_canonical_vector(value)
        } else {
            Some(vector)
        }
    }

    /// Emits the instruction that `make_request` describes for each register of `vector`.
    pub(super) fn map_registers(
        &mut self,
        vector: &RegVector,
        make_request: impl Fn(RegOperand) -> InstRequest,
    ) -> Option<RegVector> {
        let regs = vector.regs.iter().map(|&reg| self.emit_request(make_request(reg)));
        Some(vector.with_regs(regs.collect::<Option<_>>()?))
    }

    pub(super) fn is_big_endian(&self) -> bool {
        self.types.layout().big_endian
    }

    /// Bitcasts `regs` from lanes of `from` bits to lanes of `to` bits, preserving the byte order
    /// in memory.
    pub(super) fn reinterpret_lanes(
        &mut self,
        regs: RegOperands,
        from: u32,
        to: u32,
    ) -> Option<RegOperands> {
        if from == to {
            return Some(regs);
        }
        let reverse = |reg: RegOperand| match self.is_big_endian() {
            true => self.emit_named(format!("vrev{}.{}", from.max(to), from.min(to)), &[reg]),
            false => Some(RegOperand { splat: None, ..reg }),
        };
        regs.into_iter().map(reverse).collect()
    }

    /// Sign- or zero-extends each lane of `vector` into the padding bits of its container.
    pub(super) fn extend_in_containers(
        &mut self,
        vector: RegVector,
        signed: bool,
    ) -> Option<RegVector> {
        let (padding_bits, container_bits, letter) = (
            vector.container_bits.saturating_sub(vector.lane_bits) as i32,
            vector.container_bits,
            get_sign_letter(signed),
        );
        if padding_bits == 0 || vector.signed == Some(signed) || self.is_predicate(&vector) {
            return Some(vector);
        }
        let extended = self.map_registers(&vector, |reg| {
            InstRequest::new(format!("vmovlb.{letter}{padding_bits}"), &[reg])
        });
        let extended =
            extended.filter(|_| container_bits == 2 * vector.lane_bits).or_else(|| {
                let shifted_left = self.map_registers(&vector, |reg| {
                    InstRequest::new(format!("vshl.i{container_bits}"), &[reg])
                        .with_imm(padding_bits)
                })?;
                self.map_registers(&shifted_left, |reg| {
                    InstRequest::new(format!("vshr.{letter}{container_bits}"), &[reg])
                        .with_imm(padding_bits)
                })
            })?;
        Some(RegVector { signed: Some(signed), ..extended })
    }

    /// Converts `vector` to containers of `container_bits` bits.
    pub(super) fn resize_containers(
        &mut self,
        mut vector: RegVector,
        container_bits: u32,
    ) -> Option<RegVector> {
        if self.is_helium && container_bits != vector.container_bits {
            return self.resize_through_memory(&vector, container_bits);
        }
        let signed = vector.signed.or((vector.container_bits == vector.lane_bits).then_some(false));
        while vector.container_bits != container_bits {
            let old_bits = vector.container_bits;
            let regs: Option<RegOperands> = if old_bits < container_bits {
                let name = format!("vmovl.{}{old_bits}", get_sign_letter(signed == Some(true)));
                vector
                    .get_d_registers()
                    .into_iter()
                    .map(|half| self.emit_named(&name, &[half]))
                    .collect()
            } else {
                let narrow = |reg| InstRequest::new(format!("vmovn.i{old_bits}"), &[reg]);
                vector
                    .regs
                    .chunks(2)
                    .map(|pair| match *pair {
                        [low, high] => self.emit_halves([narrow(low), narrow(high)]),
                        _ => self.emit_request(narrow(pair[0])),
                    })
                    .collect()
            };
            vector = RegVector {
                regs: regs?,
                container_bits: if old_bits < container_bits { 2 * old_bits } else { old_bits / 2 },
                signed,
                ..vector
            };
        }
        Some(vector)
    }

    /// Helium can widen and narrow across registers only with extending loads and truncating
    /// stores.
    fn resize_through_memory(
        &mut self,
        vector: &RegVector,
        container_bits: u32,
    ) -> Option<RegVector> {
        if container_bits.max(vector.container_bits) > 32 {
            let ty = |bits: u32| {
                Type::Vector(halfword_ir::ElementType::Int(bits as u16), vector.lane_count as u16)
            };
            let lanes =
                LoweredValue::Vector(RegVector { lane_bits: container_bits, ..vector.clone() });
            let lanes = self.unpack_value(&lanes, ty(container_bits))?;
            return Some(RegVector {
                lane_bits: vector.lane_bits,
                signed: vector.signed,
                ..self.pack_vector(lanes)?
            });
        }
        let slot = StackSlot { size: MAX_VECTOR_BITS / 8, align: Align::WORD, ty: Type::Void };
        let ir = &mut *self.editor.ir;
        let address = *self.scratch_slot.get_or_insert_with(|| {
            let slot = ir.stack_slots.push(slot);
            ir.intern_constant(Op::StackAddress(slot), Type::Ptr)
        });
        let memory_bits = container_bits.min(vector.container_bits);
        self.emit_vector_store(vector, (address, Align::WORD), memory_bits, None)?;
        let layout = RegVector { container_bits, ..vector.clone() };
        let regs = self.emit_vector_load(&layout, (address, Align::WORD), memory_bits, None)?;
        Some(RegVector { regs, ..layout })
    }

    /// Emits `low` and `high`, which define the two halves of the returned Q register.
    pub(super) fn emit_halves(&mut self, [low, high]: [InstRequest; 2]) -> Option<RegOperand> {
        let low = self.emit_request(low.with_result_subreg(RegBank::Quad, 0, None))?;
        self.emit_request(high.with_result_subreg(RegBank::Quad, 1, Some(low)))
    }

    /// Returns a Q register whose halves are `low` and `high`, copying only those that are not
    /// already in position.
    pub(super) fn concat_d_registers(
        &mut self,
        low: RegOperand,
        high: RegOperand,
    ) -> Option<RegOperand> {
        let copy = |half| InstRequest::new("vmov", &[half]).with_result_bank(RegBank::Double);
        let get_enclosing_register = |half: RegOperand, subreg_index| {
            (half.subreg_index == subreg_index && self.ir.ty(half.value) == Type::V128)
                .then(|| RegOperand::new(half.value, RegBank::Quad))
        };
        match (get_enclosing_register(low, 0), get_enclosing_register(high, 1)) {
            (Some(low), Some(high)) if low == high => Some(low),
            (Some(low), _) => {
                self.emit_request(copy(high).with_result_subreg(RegBank::Quad, 1, Some(low)))
            }
            (_, Some(high)) => {
                self.emit_request(copy(low).with_result_subreg(RegBank::Quad, 0, Some(high)))
            }
            _ => self.emit_halves([copy(low), copy(high)]),
        }
    }

    /// Copies `reg` to a register of its own, if it is a subregister.
    pub(super) fn copy_to_whole_register(&mut self, reg: RegOperand) -> Option<RegOperand> {
        if self.ir.ty(reg.value) == get_bank_type(reg.bank) {
            return Some(reg);
        }
        self.emit_request(InstRequest::new("vmov", &[reg]).with_result_bank(reg.bank))
    }

    pub(super) fn get_undef_register(&mut self, bank: RegBank) -> RegOperand {
        RegOperand::new(self.ir.intern_constant(Op::Undef, get_bank_type(bank)), bank)
    }
}
