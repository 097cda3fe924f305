//! Add, minimum and maximum reductions of integer vectors.

use halfword_ir::{Intrinsic, Op, ReductionOp, Type, Value};

use super::instruction_builder::InstRequest;
use super::value::{RegOperand, RegVector, get_sign_letter, lane_bits};
use super::{LoweredValue, VectorLowering};
use crate::isa::reg::RegBank;

impl VectorLowering<'_> {
    pub(super) fn lower_reduction(
        &mut self,
        reduction: ReductionOp,
        source: Value,
        ty: Type,
    ) -> Option<Value> {
        let (operation, signed) = match reduction {
            _ if lane_bits(ty) == 1 => return None,
            ReductionOp::Add => ("add", None),
            ReductionOp::SMin => ("min", Some(true)),
            ReductionOp::SMax => ("max", Some(true)),
            ReductionOp::UMin => ("min", Some(false)),
            ReductionOp::UMax => ("max", Some(false)),
            _ => return None,
        };
        if self.is_helium
            && signed.is_none()
            && let Some(sum) = self.lower_extending_reduction(source, ty)
        {
            return Some(sum);
        }
        let mut vector = self.get_canonical_vector(source)?;
        if let Some(signed) = signed {
            vector = self.extend_in_containers(vector, signed)?;
        }
        let (size, letter) = (vector.container_bits, signed.map_or('i', get_sign_letter));
        let name = format!("v{operation}.{letter}{size}");
        let mut reg = vector.regs[1..].iter().try_fold(vector.regs[0], |accumulator, &reg| {
            self.emit_named(&name, &[accumulator, reg])
        })?;
        if self.is_helium {
            let request = match signed {
                None => InstRequest::new(format!("vaddv.u{size}"), &[reg]),
                Some(signed) => {
                    let start = self.read_lane(reg, size, 0, signed)?;
                    InstRequest::new(
                        format!("v{operation}v.{letter}{size}"),
                        &[RegOperand::from_word(start), reg],
                    )
                }
            };
            let word = self.emit_scalar_result(request)?;
            return Some(self.convert_from_int(word, ty, false));
        }
        if reg.bank == RegBank::Quad {
            reg =
                self.emit_named(&name, &[0, 1].map(|half| reg.get_subreg(RegBank::Double, half)))?;
        }
        for _ in 0..(64 / size).ilog2() {
            reg = self.emit_named(format!("vp{operation}.{letter}{size}"), &[reg, reg])?;
        }
        self.extract_lane(
            &RegVector { lane_count: 64 / size, ..vector.with_regs([reg][..].into()) },
            0,
            ty,
        )
    }

    fn lower_extending_reduction(&mut self, source: Value, ty: Type) -> Option<Value> {
        let (narrow, signed) = self.match_deferred_extension(source)?;
        let long_infix = if ty == Type::I64 && narrow.container_bits == 32 { "l" } else { "" };
        let sum = self.emit_scalar_result(InstRequest::new(
            format!("vadd{long_infix}v.{}{}", get_sign_letter(signed), narrow.container_bits),
            &[narrow.as_single_register()?],
        ))?;
        Some(self.convert_from_int(sum, ty, signed))
    }

    /// Lowers `product` together with its only user, if that is an add reduction and Helium has an
    /// instruction for both.
    pub(super) fn lower_dot_product(
        &mut self,
        product: Value,
        left: Value,
        right: Value,
    ) -> Option<()> {
        let user = self.get_single_user(product).filter(|_| self.is_helium)?;
        let ty = (self.ir.op(user) == Op::Intrinsic(Intrinsic::Reduce(ReductionOp::Add)))
            .then(|| self.ir.ty(user))?;
        let ([left, right], signed) =
            match self.match_deferred_extension(left).zip(self.match_deferred_extension(right)) {
                Some(((left, signed), (right, right_signed)))
                    if signed == right_signed && left.container_bits == right.container_bits =>
                {
                    ([left, right], signed)
                }
                _ if (8..=32).contains(&lane_bits(ty)) => {
                    ([self.get_canonical_vector(left)?, self.get_canonical_vector(right)?], false)
                }
                _ => return None,
            };
        let long_infix = if ty == Type::I64 && left.container_bits > 8 { "l" } else { "" };
        let name =
            format!("vmla{long_infix}dav.{}{}", get_sign_letter(signed), left.container_bits);
        let sum = self.emit_scalar_result(InstRequest::new(
            name,
            &[left.as_single_register()?, right.as_single_register()?],
        ))?;
        let sum = self.convert_from_int(sum, ty, signed);
        self.lowered.insert(user, LoweredValue::Scalar(sum));
        Some(())
    }
}
