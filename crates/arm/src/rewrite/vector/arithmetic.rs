//! Lane-wise arithmetic, and the folding of operands into widening and accumulating instructions.

use halfword_ir::{FloatType, Intrinsic, Op, Type, Value};
use smallvec::SmallVec;

use super::instruction_builder::InstRequest;
use super::value::{RegOperand, RegOperands, RegVector, get_sign_letter, is_float, lane_bits};
use super::{LoweredValue, VectorLowering};

/// What an operation requires of the padding bits between a lane and the end of its container.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum PaddingRequirement {
    Any,
    Extended {
        signed: bool,
    },
    /// There must be no padding.
    Absent,
}

/// The instruction name without its lane size, the operand count, and the padding requirement for
/// `op`.
pub(super) fn get_lanewise_instruction(
    op: Op,
) -> Option<(&'static str, usize, PaddingRequirement)> {
    use Intrinsic::*;
    use PaddingRequirement::*;
    let [signed, unsigned] = [true, false].map(|signed| Extended { signed });
    Some(match op {
        Op::Add | Op::PtrAdd => ("vadd.i", 2, Any),
        Op::Sub => ("vsub.i", 2, Any),
        Op::Mul => ("vmul.i", 2, Any),
        Op::And => ("vand", 2, Any),
        Op::Or => ("vorr", 2, Any),
        Op::Xor => ("veor", 2, Any),
        Op::FAdd => ("vadd.f", 2, Absent),
        Op::FSub => ("vsub.f", 2, Absent),
        Op::FMul => ("vmul.f", 2, Absent),
        Op::FNeg => ("vneg.f", 1, Absent),
        Op::Intrinsic(intrinsic) => match intrinsic {
            Abs => ("vabs.s", 1, signed),
            SMin => ("vmin.s", 2, signed),
            SMax => ("vmax.s", 2, signed),
            UMin => ("vmin.u", 2, unsigned),
            UMax => ("vmax.u", 2, unsigned),
            SAddSat => ("vqadd.s", 2, Absent),
            UAddSat => ("vqadd.u", 2, Absent),
            SSubSat => ("vqsub.s", 2, Absent),
            USubSat => ("vqsub.u", 2, Absent),
            Ctlz => ("vclz.i", 1, Absent),
            Ctpop => ("vcnt.", 1, Absent),
            FAbs => ("vabs.f", 1, Absent),
            MinNum => ("vminnm.f", 2, Absent),
            MaxNum => ("vmaxnm.f", 2, Absent),
            Minimum => ("vmin.f", 2, Absent),
            Maximum => ("vmax.f", 2, Absent),
            Floor => ("vrintm.f", 1, Absent),
            Ceil => ("vrintp.f", 1, Absent),
            FTrunc => ("vrintz.f", 1, Absent),
            Rint => ("vrintx.f", 1, Absent),
            Round => ("vrinta.f", 1, Absent),
            RoundEven => ("vrintn.f", 1, Absent),
            _ => return None,
        },
        _ => return None,
    })
}

/// Instruction prefixes, each with its variants that add the result to and subtract it from an
/// accumulator.
#[rustfmt::skip]
const ACCUMULATING_VARIANTS: &[(&str, [&str; 2])] = &[
    ("vmul.i", ["vmla.i", "vmls.i"]), ("vmull.s", ["vmlal.s", "vmlsl.s"]), ("vmull.u", ["vmlal.u", "vmlsl.u"]),
    ("vshr.", ["vsra.", ""]), ("vrshr.", ["vrsra.", ""]), ("vabd.", ["vaba.", ""]), ("vpaddl.", ["vpadal.", ""]),
    ("vaddv.", ["vaddva.", ""]), ("vaddlv.", ["vaddlva.", ""]), ("vmladav.", ["vmladava.", ""]), ("vmlaldav.", ["vmlaldava.", ""]),
];

impl VectorLowering<'_> {
    pub(super) fn lower_arithmetic(
        &mut self,
        op: Op,
        operands: &[Value],
        ty: Type,
    ) -> Option<RegVector> {
        let is_bfloat =
            |value: &Value| self.ir.ty(*value).scalar_type() == Type::Float(FloatType::BFloat);
        if operands.iter().any(is_bfloat) || ty.scalar_type() == Type::Float(FloatType::BFloat) {
            return None;
        }
        match (op, operands) {
            (Op::And | Op::Or | Op::Xor, &[left, right]) if lane_bits(ty) == 1 => {
                self.lower_mask_logic(op, left, right)
            }
            (Op::Trunc | Op::ZExt | Op::SExt | Op::PtrToInt | Op::IntToPtr, &[source]) => {
                self.resize_lanes(source, ty, op == Op::SExt)
            }
            _ if lane_bits(ty) == 1 => None,
            (Op::Shl | Op::LShr | Op::AShr, &[shifted, amount]) => {
                self.lower_shift(op, shifted, amount)
            }
            (
                Op::Intrinsic(kind @ (Intrinsic::FunnelShiftLeft | Intrinsic::FunnelShiftRight)),
                &[high, low, amount],
            ) => self.lower_funnel_shift(kind == Intrinsic::FunnelShiftLeft, [high, low], amount),
            (Op::SiToFp | Op::UiToFp, &[source]) => {
                self.lower_int_to_float(source, ty, op == Op::SiToFp)
            }
            (Op::FpToSi | Op::FpToUi, &[source]) => {
                self.lower_float_to_int(source, ty, op == Op::FpToSi)
            }
            (Op::Intrinsic(kind @ (Intrinsic::FpToSiSat | Intrinsic::FpToUiSat)), &[source])
                if lane_bits(self.ir.ty(source)) == lane_bits(ty) =>
            {
                self.lower_float_to_int(source, ty, kind == Intrinsic::FpToSiSat)
            }
            (
                Op::Intrinsic(kind @ (Intrinsic::Fma | Intrinsic::FMulAdd)),
                &[left, right, addend],
            ) => self.lower_multiply_add(
                kind == Intrinsic::Fma || self.is_helium,
                [left, right],
                addend,
            ),
            (Op::Add | Op::Sub, &[left, right])
                if let Some(sum) = self.fold_accumulation(op, left, right) =>
            {
                Some(sum)
            }
            (Op::Add | Op::Sub | Op::Mul, &[left, right])
                if let Some(wide) = self.lower_widening_op(op, left, right) =>
            {
                Some(wide)
            }
            (Op::Xor, &[source, ones]) if self.get_splat_constant(ones) == Some(-1) => {
                self.emit_lanewise("vmvn", &[source], PaddingRequirement::Any)
            }
            _ => {
                let (name, count, padding) = get_lanewise_instruction(op)?;
                match *operands {
                    [left, right] if op.is_commutative() => {
                        let operands = self.move_splat_to_rhs([left, right])?;
                        self.emit_lanewise(name, &operands, padding)
                    }
                    _ => self.emit_lanewise(name, operands.get(..count)?, padding),
                }
            }
        }
    }

    fn lower_multiply_add(
        &mut self,
        is_fused: bool,
        factors: [Value; 2],
        addend: Value,
    ) -> Option<RegVector> {
        let prefix = if is_fused { "vfm" } else { "vml" };
        let [left, right] = self.move_splat_to_rhs(factors)?;
        match (self.ir.get_op_and_operands(left), self.ir.get_op_and_operands(right)) {
            ((Op::FNeg, &[left]), _) => self.emit_lanewise(
                &format!("{prefix}s.f"),
                &[addend, left, right],
                PaddingRequirement::Absent,
            ),
            (_, (Op::FNeg, &[right])) => self.emit_lanewise(
                &format!("{prefix}s.f"),
                &[addend, left, right],
                PaddingRequirement::Absent,
            ),
            _ => self.emit_lanewise(
                &format!("{prefix}a.f"),
                &[addend, left, right],
                PaddingRequirement::Absent,
            ),
        }
    }

    fn move_splat_to_rhs(&mut self, [left, right]: [Value; 2]) -> Option<[Value; 2]> {
        Some(if self.get_vector(left)?.regs[0].splat.is_some() {
            [right, left]
        } else {
            [left, right]
        })
    }

    /// Emits the instruction named `prefix`, followed by the lane size if it takes one, on
    /// `operands`.
    fn emit_lanewise(
        &mut self,
        prefix: &str,
        operands: &[Value],
        padding: PaddingRequirement,
    ) -> Option<RegVector> {
        let mut vectors = SmallVec::<[RegVector; 3]>::new();
        for &operand in operands {
            let vector = self.get_canonical_vector(operand)?;
            vectors.push(match padding {
                PaddingRequirement::Extended { signed } => {
                    self.extend_in_containers(vector, signed)?
                }
                PaddingRequirement::Absent if vector.container_bits != vector.lane_bits => {
                    return None;
                }
                _ => vector,
            });
        }
        let name = if prefix.contains('.') {
            format!("{prefix}{}", vectors[0].container_bits)
        } else {
            prefix.into()
        };
        self.zip_registers(&vectors, |args| InstRequest::new(&name, args))
    }

    /// Emits one instruction per register index, on the corresponding registers of all `vectors`.
    pub(super) fn zip_registers(
        &mut self,
        vectors: &[RegVector],
        make_request: impl Fn(&[RegOperand]) -> InstRequest,
    ) -> Option<RegVector> {
        let regs = (0..vectors[0].regs.len()).map(|register_index| {
            let args: RegOperands =
                vectors.iter().map(|vector| vector.regs[register_index]).collect();
            self.emit_with_scalar_operand(make_request(&args))?.first().copied()
        });
        Some(vectors[0].with_regs(regs.collect::<Option<_>>()?))
    }

    /// Lowers a truncation or extension by changing the lane width alone where possible. Users
    /// resize the containers on demand.
    fn resize_lanes(&mut self, source: Value, ty: Type, signed: bool) -> Option<RegVector> {
        let (mut vector, bits) = (self.get_vector(source)?, lane_bits(ty));
        if self.is_predicate(&vector) || self.is_helium && bits == 1 {
            let (layout, one) =
                (RegVector::empty(ty, vector.container_bits), if signed { u64::MAX } else { 1 });
            let lanes = (bits > 1 && layout.container_bits <= 32).then_some(layout)?;
            let [true_value, false_value] =
                [one, 0].map(|lane| self.ir.intern_i32_constant(lane as u32));
            let args = [
                self.emit_vdup(true_value, lanes.container_bits, crate::isa::reg::RegBank::Quad)?,
                self.emit_vdup(false_value, 32, crate::isa::reg::RegBank::Quad)?,
            ];
            let selected = self.emit_request(
                InstRequest::new("vpsel", &args).with_mask(Some(vector.regs[0].value)),
            )?;
            return Some(RegVector { regs: [selected][..].into(), signed: Some(signed), ..lanes });
        }
        if bits <= vector.lane_bits {
            let signed =
                vector.signed.filter(|_| vector.container_bits < bits || bits == vector.lane_bits);
            return Some(RegVector { lane_bits: bits, signed, ..vector });
        }
        if vector.container_bits < vector.lane_bits && vector.signed == Some(false) {
            return Some(RegVector { lane_bits: bits, ..vector });
        } else if vector.container_bits < vector.lane_bits && !signed {
            vector = self.get_canonical_vector(source)?;
        }
        Some(RegVector {
            lane_bits: bits,
            signed: Some(signed),
            ..self.extend_in_containers(vector, signed)?
        })
    }

    fn lower_shift(&mut self, op: Op, shifted: Value, amount: Value) -> Option<RegVector> {
        let (mut vector, signed) = (self.get_canonical_vector(shifted)?, op == Op::AShr);
        if op != Op::Shl {
            vector = self.extend_in_containers(vector, signed)?;
        }
        let (size, letter) = (vector.container_bits, get_sign_letter(signed));
        if let Some(shift_count) = self
            .get_splat_constant(amount)
            .filter(|&shift_count| shift_count > 0 && shift_count < size.into())
        {
            let name = if op == Op::Shl {
                format!("vshl.i{size}")
            } else {
                format!("vshr.{letter}{size}")
            };
            return self.map_registers(&vector, |reg| {
                InstRequest::new(&name, &[reg]).with_imm(shift_count as i32)
            });
        }
        let mut amounts = self.get_canonical_vector(amount)?;
        if op != Op::Shl {
            // The low byte of a lane is a signed count, and no lower byte can borrow from it.
            let zero = self.ir.intern_i32_constant(0);
            let negated = amounts.regs[0]
                .splat
                .filter(|&word| amounts.regs.iter().all(|reg| reg.splat == Some(word)));
            let splat = negated.map(|word| self.emit(Op::Sub, Type::I32, &[zero, word]));
            amounts = self.map_registers(&amounts, |reg| {
                InstRequest::new(format!("vneg.s{}", size.min(32)), &[reg])
            })?;
            amounts.regs.iter_mut().for_each(|reg| reg.splat = splat);
        }
        self.zip_registers(&[vector, amounts], |args| {
            InstRequest::new(format!("vshl.{letter}{size}"), args)
        })
    }

    /// Lowers a funnel shift by a constant to a left shift of `high` and a `vsri` of `low`.
    fn lower_funnel_shift(
        &mut self,
        is_left: bool,
        [high, low]: [Value; 2],
        amount: Value,
    ) -> Option<RegVector> {
        let high = self
            .get_canonical_vector(high)
            .filter(|vector| vector.container_bits == vector.lane_bits)?;
        let size = high.lane_bits as i32;
        let shift_count = Some(self.get_splat_constant(amount)?.rem_euclid(size.into()) as i32)
            .filter(|&shift_count| shift_count != 0)?;
        let left = if is_left { shift_count } else { size - shift_count };
        let shifted_left = self.map_registers(&high, |reg| {
            InstRequest::new(format!("vshl.i{size}"), &[reg]).with_imm(left)
        })?;
        let operands = [shifted_left, self.get_canonical_vector(low)?];
        self.zip_registers(&operands, |args| {
            InstRequest::new(format!("vsri.{size}"), args).with_imm(size - left)
        })
    }

    fn lower_int_to_float(&mut self, source: Value, ty: Type, signed: bool) -> Option<RegVector> {
        let (size, from) = (lane_bits(ty), self.ir.ty(source));
        if size > 32 || !(8..=size).contains(&lane_bits(from)) {
            return None;
        }
        let ints = self.resize_lanes(source, ty, signed)?;
        let ints = self.resize_containers(ints, size)?;
        self.map_registers(&ints, |reg| {
            InstRequest::new(format!("vcvt.f{size}.{}{size}", get_sign_letter(signed)), &[reg])
        })
    }

    fn lower_float_to_int(&mut self, source: Value, ty: Type, signed: bool) -> Option<RegVector> {
        let floats =
            self.get_canonical_vector(source).filter(|floats| floats.lane_bits >= lane_bits(ty))?;
        let size = floats.lane_bits;
        let ints = self.map_registers(&floats, |reg| {
            InstRequest::new(format!("vcvt.{}{size}.f{size}", get_sign_letter(signed)), &[reg])
        })?;
        Some(RegVector { lane_bits: lane_bits(ty), ..ints })
    }

    /// The narrow lanes and the signedness of `value`, if it has a deferred extension.
    pub(super) fn match_deferred_extension(&self, value: Value) -> Option<(RegVector, bool)> {
        let LoweredValue::Vector(vector) = self.lowered.get(&value)? else { return None };
        Some((vector.clone(), vector.signed.filter(|_| vector.container_bits < vector.lane_bits)?))
    }

    /// Selects Neon's long and wide instructions, which extend both operands or the second.
    fn lower_widening_op(
        &mut self,
        op: Op,
        mut left: Value,
        mut right: Value,
    ) -> Option<RegVector> {
        if op == Op::Add && self.match_deferred_extension(right).is_none() {
            std::mem::swap(&mut left, &mut right);
        }
        let (narrow, signed) = self.match_deferred_extension(right).filter(|_| !self.is_helium)?;
        let size = narrow.lane_bits / 2;
        let (suffix, left_regs) =
            match self.match_deferred_extension(left).filter(|other| other.1 == signed) {
                Some((other, _)) => ('l', self.resize_containers(other, size)?.get_d_registers()),
                None if op == Op::Mul => return None,
                None => ('w', self.get_canonical_vector(left)?.regs),
            };
        let prefix = get_lanewise_instruction(op)?.0.strip_suffix(".i")?;
        let name = format!("{prefix}{suffix}.{}{size}", get_sign_letter(signed));
        let right_regs = self.resize_containers(narrow.clone(), size)?.get_d_registers();
        let regs = left_regs
            .into_iter()
            .zip(right_regs)
            .map(|(first, second)| self.emit_named(&name, &[first, second]));
        Some(RegVector {
            container_bits: narrow.lane_bits,
            ..narrow.with_regs(regs.collect::<Option<_>>()?)
        })
    }

    /// The variant of the instruction that defines `term` which also adds it to, or subtracts it
    /// from, `accumulator`.
    fn get_accumulating_request(
        &self,
        term: Value,
        accumulator: &[RegOperand],
        subtracts: bool,
    ) -> Option<InstRequest> {
        let request = self
            .requests
            .get(&term)
            .filter(|call| call.prior.is_none() && call.result_subreg.is_none())?;
        let (prefix, names) =
            ACCUMULATING_VARIANTS.iter().find(|entry| request.name.starts_with(entry.0))?;
        // Under a predicate, only a reduction leaves its accumulator unaffected by inactive lanes.
        let is_legal =
            request.mask.is_none() || accumulator[0].bank == crate::isa::reg::RegBank::Core;
        let name = request.name.replacen(prefix, names[usize::from(subtracts)], 1);
        is_legal.then(|| InstRequest {
            name,
            args: accumulator.iter().chain(&request.args).copied().collect(),
            ..request.clone()
        })
    }

    fn fold_accumulation(&mut self, op: Op, left: Value, right: Value) -> Option<RegVector> {
        let orders =
            [(left, right), (right, left)].into_iter().take(if op == Op::Add { 2 } else { 1 });
        orders.into_iter().find_map(|(accumulator, term)| {
            let LoweredValue::Vector(terms) = self.lowered.get(&term)?.clone() else { return None };
            let is_direct = !matches!(
                self.ir.op(term),
                Op::Bitcast
                    | Op::Shuffle(_)
                    | Op::ExtractValue(_)
                    | Op::Freeze
                    | Op::Trunc
                    | Op::ZExt
                    | Op::SExt
            );
            self.get_single_user(term).filter(|_| is_direct && !is_float(self.ir.ty(term)))?;
            self.get_accumulating_request(terms.regs[0].value, &terms.regs[..1], false)?;
            let accumulators = self
                .get_canonical_vector(accumulator)
                .filter(|accumulators| accumulators.container_bits == terms.container_bits)?;
            let regs = accumulators.regs.iter().zip(&terms.regs).map(|(&accumulator, term)| {
                let request =
                    self.get_accumulating_request(term.value, &[accumulator], op == Op::Sub)?;
                self.emit_request(request)
            });
            Some(accumulators.with_regs(regs.collect::<Option<_>>()?))
        })
    }

    /// Folds a scalar addition into the add reduction that defines `left` or `right`.
    pub(super) fn fold_scalar_accumulation(
        &mut self,
        left: Value,
        right: Value,
    ) -> Option<LoweredValue> {
        [(left, right), (right, left)].into_iter().find_map(|(accumulator, term)| {
            let &LoweredValue::Scalar(sum) = self.lowered.get(&term)? else { return None };
            self.get_single_user(term).filter(|_| self.requests.contains_key(&sum))?;
            let words: RegOperands = match self.ir.ty(accumulator) {
                Type::I64 => self.split_words(accumulator)[..].into(),
                _ => [RegOperand::from_word(accumulator)][..].into(),
            };
            let request = self.get_accumulating_request(sum, &words, false)?;
            self.emit_scalar_result(request).map(LoweredValue::Scalar)
        })
    }

    /// Emits `request`, and returns its result of one or two words as one integer.
    pub(super) fn emit_scalar_result(&mut self, request: InstRequest) -> Option<Value> {
        match self.emit_request_results(request.clone())?[..] {
            [low, high] => {
                let wide = self.join_words(low.value, high.value);
                self.requests.remove(&low.value);
                self.requests.insert(wide, request);
                Some(wide)
            }
            ref words => Some(words.first()?.value),
        }
    }
}
