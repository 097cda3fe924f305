//! Lane extraction and insertion, and conversion between register vectors and generic IR values.

use halfword_ir::{ElementType, Op, Type, Value};
use smallvec::smallvec;

use super::instruction_builder::InstRequest;
use super::value::{RegOperand, RegVector, lane_bits, lane_count};
use super::{LoweredValue, VectorLowering};
use crate::isa::reg::RegBank;

impl VectorLowering<'_> {
    /// The bit pattern of `scalar`, truncated or extended to an integer of `bits` bits.
    pub(super) fn convert_to_int(&mut self, scalar: Value, bits: u32, signed: bool) -> Value {
        let source_bits = lane_bits(self.ir.ty(scalar));
        let int = match self.ir.ty(scalar) {
            Type::Float(_) => self.bitcast_float_to_int(scalar, Type::Int(source_bits as u16)),
            Type::Ptr => self.emit(Op::PtrToInt, Type::I32, &[scalar]),
            _ => scalar,
        };
        let extend = if signed { Op::SExt } else { Op::ZExt };
        if source_bits == bits {
            int
        } else {
            self.emit(
                if source_bits > bits { Op::Trunc } else { extend },
                Type::Int(bits as u16),
                &[int],
            )
        }
    }

    /// Bitcasts `float` to `ty`. A single-use load is re-emitted as an integer load instead.
    fn bitcast_float_to_int(&mut self, float: Value, ty: Type) -> Value {
        match self.ir.get_op_and_operands(float) {
            (op @ Op::Load(access), &[address])
                if access.is_simple() && self.get_single_user(float).is_some() =>
            {
                let saved_insert_point = std::mem::replace(&mut self.insert_point, float);
                let bits = self.emit(op, ty, &[address]);
                self.insert_point = saved_insert_point;
                bits
            }
            _ => self.emit(Op::Bitcast, ty, &[float]),
        }
    }

    /// The scalar of type `ty` whose bit pattern is `int`, truncated or extended.
    pub(super) fn convert_from_int(&mut self, int: Value, ty: Type, signed: bool) -> Value {
        let int = self.convert_to_int(int, lane_bits(ty), signed);
        match ty {
            Type::Float(_) => self.emit(Op::Bitcast, ty, &[int]),
            Type::Ptr => self.emit(Op::IntToPtr, ty, &[int]),
            _ => int,
        }
    }

    pub(super) fn join_words(&mut self, low: Value, high: Value) -> Value {
        let [low, high] = [low, high].map(|word| self.emit(Op::ZExt, Type::I64, &[word]));
        let high = self.emit_with_constant_rhs(Op::Shl, high, 32);
        self.emit(Op::Or, Type::I64, &[low, high])
    }

    pub(super) fn split_words(&mut self, wide: Value) -> [RegOperand; 2] {
        let high = self.emit_with_constant_rhs(Op::LShr, wide, 32);
        [wide, high].map(|half| RegOperand::from_word(self.emit(Op::Trunc, Type::I32, &[half])))
    }

    /// The register operand and lane index with which an instruction addresses `lane` of `reg`.
    pub(super) fn get_lane_operand(
        &self,
        reg: RegOperand,
        container_bits: u32,
        lane: u32,
    ) -> (RegOperand, i32) {
        let per_half = 64 / container_bits;
        if self.is_helium {
            (reg, lane as i32)
        } else {
            (reg.get_subreg(RegBank::Double, lane / per_half), (lane % per_half) as i32)
        }
    }

    /// Whether the lanes of `ty` are moved as S registers.
    fn uses_s_registers(&self, ty: Type) -> bool {
        ty.scalar_type() == Type::F32 && self.features.contains(crate::isa::Features::VFP2)
    }

    pub(super) fn extract_lane(
        &mut self,
        vector: &RegVector,
        lane: u32,
        ty: Type,
    ) -> Option<Value> {
        let (container_bits, signed) = (vector.container_bits, vector.signed == Some(true));
        if self.is_predicate(vector) {
            let shifted = self.emit_with_constant_rhs(
                Op::LShr,
                vector.regs[0].value,
                (lane * container_bits / 8).into(),
            );
            return Some(self.convert_from_int(shifted, ty, false));
        }
        let per_register = vector.lane_count / vector.regs.len() as u32;
        let (reg, lane) = (vector.regs[(lane / per_register) as usize], lane % per_register);
        let int = match container_bits {
            _ if self.uses_s_registers(ty) => {
                return Some(
                    self.emit_named("vmov.f32", &[reg.get_subreg(RegBank::Single, lane)])?.value,
                );
            }
            64 => {
                let words = self.emit_request_results(
                    InstRequest::new("vmov", &[reg.get_subreg(RegBank::Double, lane)])
                        .with_result_bank(RegBank::Core),
                )?;
                self.join_words(words[0].value, words[1].value)
            }
            _ => self.read_lane(reg, container_bits, lane, signed)?,
        };
        Some(self.convert_from_int(int, ty, signed))
    }

    pub(super) fn read_lane(
        &mut self,
        reg: RegOperand,
        container_bits: u32,
        lane: u32,
        signed: bool,
    ) -> Option<Value> {
        let letter = if container_bits == 32 {
            ""
        } else if signed {
            "s"
        } else {
            "u"
        };
        let (reg, lane) = self.get_lane_operand(reg, container_bits, lane);
        Some(
            self.emit_request(
                InstRequest::new(format!("vmov.{letter}{container_bits}"), &[reg]).with_imm(lane),
            )?
            .value,
        )
    }

    pub(super) fn write_lane(
        &mut self,
        reg: RegOperand,
        container_bits: u32,
        lane: u32,
        word: Value,
    ) -> Option<RegOperand> {
        let reg = self.copy_to_whole_register(reg)?;
        let (lane_reg, lane) = self.get_lane_operand(reg, container_bits, lane);
        self.emit_request(
            InstRequest::new(
                format!("vmov.{container_bits}"),
                &[lane_reg, RegOperand::from_word(word)],
            )
            .with_imm(lane),
        )
    }

    pub(super) fn insert_lane(
        &mut self,
        mut vector: RegVector,
        lane: u32,
        element: Value,
    ) -> Option<RegVector> {
        let (container_bits, per_register) =
            (vector.container_bits, vector.lane_count / vector.regs.len() as u32);
        let (register_index, lane) = ((lane / per_register) as usize, lane % per_register);
        let reg = vector.regs[register_index];
        vector.regs[register_index] = if self.is_predicate(&vector) {
            let field = ((1 << (container_bits / 8)) - 1) << (lane * container_bits / 8);
            let (set, kept) = (
                self.convert_to_int(element, 32, true),
                self.emit_with_constant_rhs(Op::And, reg.value, 0xffff ^ field),
            );
            let set = self.emit_with_constant_rhs(Op::And, set, field);
            RegOperand::from_word(self.emit(Op::Or, Type::I32, &[kept, set]))
        } else if self.uses_s_registers(self.ir.ty(element)) {
            self.emit_request(
                InstRequest::new("vmov.f32", &[RegOperand::new(element, RegBank::Single)])
                    .with_result_subreg(reg.bank, lane, Some(reg)),
            )?
        } else if container_bits == 64 {
            let wide = self.convert_to_int(element, 64, false);
            let request = InstRequest::new("vmov", &self.split_words(wide));
            self.emit_request(request.with_result_subreg(
                reg.bank,
                lane,
                Some(reg).filter(|_| per_register > 1),
            ))?
        } else {
            let word = self.convert_to_int(element, 32, false);
            self.write_lane(reg, container_bits, lane, word)?
        };
        Some(RegVector { signed: None, ..vector })
    }

    /// The vector of `i32` with the size of `ty`, if `ty` has unpadded lanes narrower than a word.
    fn get_word_vector_type(ty: Type, container_bits: u32) -> Option<Type> {
        (container_bits == lane_bits(ty) && container_bits < 32).then(|| {
            Type::Vector(ElementType::Int(32), (lane_count(ty) * container_bits / 32) as u16)
        })
    }

    /// Moves the generic vector `value` into registers.
    pub(super) fn pack_vector(&mut self, value: Value) -> Option<RegVector> {
        let ty = self.ir.ty(value);
        let container_bits = self.get_container_bits(ty)?;
        if let Some(words) = Self::get_word_vector_type(ty, container_bits) {
            let words = self.emit(Op::Bitcast, words, &[value]);
            let words = self.pack_vector(words)?.regs;
            return Some(RegVector::empty(ty, container_bits).with_regs(self.reinterpret_lanes(
                words,
                32,
                container_bits,
            )?));
        }
        let undefined = self.ir.intern_constant(Op::Undef, ty);
        let mut vector = self.materialize_vector(undefined)?;
        if self.is_predicate(&vector) {
            vector.regs[0] = RegOperand::from_word(self.ir.intern_i32_constant(0));
        }
        for lane in 0..vector.lane_count {
            let index = self.ir.intern_i32_constant(lane);
            let element = self.emit(Op::ExtractElement, ty.scalar_type(), &[value, index]);
            vector = self.insert_lane(vector, lane, element)?;
        }
        Some(vector)
    }

    /// Converts `lowered` back to a generic IR value of type `ty`.
    pub(super) fn unpack_value(&mut self, lowered: &LoweredValue, ty: Type) -> Option<Value> {
        let mut result = self.ir.intern_constant(Op::Undef, ty);
        match (lowered, ty) {
            (LoweredValue::Scalar(scalar), _) => return Some(*scalar),
            (LoweredValue::Aggregate(members), Type::Aggregate(id)) => {
                for (member_index, member) in (0..).zip(members) {
                    let member =
                        self.unpack_value(member, self.types.get_member(id, member_index)?.0)?;
                    result = self.emit(Op::InsertValue(member_index as u32), ty, &[result, member]);
                }
            }
            (LoweredValue::Vector(vector), _) => {
                if let Some(words) = Self::get_word_vector_type(ty, vector.container_bits) {
                    let regs =
                        self.reinterpret_lanes(vector.regs.clone(), vector.container_bits, 32)?;
                    let regs = RegVector::empty(words, 32).with_regs(regs);
                    let words = self.unpack_value(&LoweredValue::Vector(regs), words)?;
                    return Some(self.emit(Op::Bitcast, ty, &[words]));
                }
                for lane in 0..vector.lane_count {
                    let (element, index) = (
                        self.extract_lane(vector, lane, ty.scalar_type())?,
                        self.ir.intern_i32_constant(lane),
                    );
                    result = self.emit(Op::InsertElement, ty, &[result, element, index]);
                }
            }
            _ => {}
        }
        Some(result)
    }

    /// Lowers a bitcast of `source` to `ty`. A non-vector type that fills a register counts as
    /// 64-bit lanes.
    pub(super) fn lower_bitcast(&mut self, source: Value, ty: Type) -> Option<LoweredValue> {
        let from = self.ir.ty(source);
        let lane_size = |ty| match ty {
            Type::V128 => Some(64),
            Type::I64 | Type::F64 => (!self.is_helium).then_some(64),
            _ => self
                .get_container_bits(ty)
                .filter(|&container_bits| container_bits == lane_bits(ty)),
        };
        let (from_bits, to_bits) = (lane_size(from)?, lane_size(ty)?);
        let regs = match from {
            Type::Vector(..) => self.get_canonical_vector(source)?.regs,
            Type::V128 => smallvec![RegOperand::new(source, RegBank::Quad)],
            _ => smallvec![RegOperand::new(self.emit_bitcast(source, Type::F64), RegBank::Double)],
        };
        let regs = self.reinterpret_lanes(regs, from_bits, to_bits)?;
        if let Type::Vector(..) = ty {
            return Some(LoweredValue::Vector(RegVector::empty(ty, to_bits).with_regs(regs)));
        }
        let register = self.copy_to_whole_register(regs[0])?.value;
        Some(LoweredValue::Scalar(self.emit_bitcast(register, ty)))
    }
}
