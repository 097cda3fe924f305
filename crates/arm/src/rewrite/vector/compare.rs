//! Vector masks: comparisons, mask logic and selects.

use halfword_ir::{FloatCond, IntCond, Intrinsic, Op, Type, Value};

use super::VectorLowering;
use super::instruction_builder::InstRequest;
use super::value::{RegOperand, RegVector};

/// A predicate has a bit for each byte of a Q register.
const ALL_TRUE_PREDICATE: u64 = 0xffff;

impl VectorLowering<'_> {
    /// Emits a comparison. `name` is Neon's name for the condition, and `letter` is the data-type
    /// letter of the lanes.
    fn emit_compare(
        &mut self,
        name: &str,
        letter: char,
        operands: [RegVector; 2],
    ) -> Option<RegVector> {
        let size = operands[0].container_bits;
        let mask = if self.is_helium {
            operands[0].as_single_register()?;
            let name = match (name, letter) {
                ("gt", 'u') => "hi",
                ("ge", 'u') => "cs",
                _ => name,
            };
            self.zip_registers(&operands, |args| {
                InstRequest::new(format!("vcmp.{letter}{size}"), args)
                    .with_syntax_filter(format!(" {name},"))
            })?
        } else {
            self.zip_registers(&operands, |args| {
                InstRequest::new(format!("vc{name}.{letter}{size}"), args)
            })?
        };
        Some(RegVector { lane_bits: 1, signed: Some(true), ..mask })
    }

    pub(super) fn lower_icmp(
        &mut self,
        cond: IntCond,
        left: Value,
        right: Value,
    ) -> Option<RegVector> {
        use IntCond::*;
        let mut operand = |value| {
            let vector = self.get_canonical_vector(value).filter(|vector| vector.lane_bits > 1)?;
            self.extend_in_containers(vector, cond.is_signed())
        };
        let (left, right) = (operand(left)?, operand(right)?);
        let letter = if cond.is_signed() { 's' } else { 'u' };
        match cond {
            Eq => self.emit_compare("eq", 'i', [left, right]),
            Ne if self.is_helium => self.emit_compare("ne", 'i', [left, right]),
            Ne => self
                .emit_compare("eq", 'i', [left, right])
                .and_then(|equal| self.invert_mask(equal)),
            Slt | Sle if self.is_helium => {
                self.emit_compare(if cond == Slt { "lt" } else { "le" }, letter, [left, right])
            }
            Ugt | Sgt => self.emit_compare("gt", letter, [left, right]),
            Uge | Sge => self.emit_compare("ge", letter, [left, right]),
            Ult | Slt => self.emit_compare("gt", letter, [right, left]),
            Ule | Sle => self.emit_compare("ge", letter, [right, left]),
        }
    }

    pub(super) fn lower_fcmp(
        &mut self,
        cond: FloatCond,
        left: Value,
        right: Value,
    ) -> Option<RegVector> {
        if cond.contains(FloatCond::UNORDERED) {
            return self
                .lower_fcmp(!cond, left, right)
                .and_then(|inverse| self.invert_mask(inverse));
        }
        if cond.contains(FloatCond::LESS | FloatCond::GREATER) {
            let less = self.lower_fcmp(FloatCond::LESS, left, right)?;
            let greater = self.lower_fcmp(cond - FloatCond::LESS, left, right)?;
            return self.emit_mask_logic(Op::Or, less, greater);
        }
        if cond.contains(FloatCond::LESS) {
            return self.lower_fcmp(cond.swapped(), right, left);
        }
        let name = match (cond.contains(FloatCond::GREATER), cond.contains(FloatCond::EQUAL)) {
            _ if self.ir.ty(left).scalar_type() == Type::Float(halfword_ir::FloatType::BFloat) => {
                return None;
            }
            (true, true) => "ge",
            (true, false) => "gt",
            (false, equal) => equal.then_some("eq")?,
        };
        let operands = [self.get_canonical_vector(left)?, self.get_canonical_vector(right)?];
        self.emit_compare(name, 'f', operands)
    }

    fn invert_mask(&mut self, mask: RegVector) -> Option<RegVector> {
        if self.is_helium {
            let word = self.emit_with_constant_rhs(Op::Xor, mask.regs[0].value, ALL_TRUE_PREDICATE);
            return Some(mask.with_regs([RegOperand::from_word(word)][..].into()));
        }
        Some(RegVector {
            signed: mask.signed.filter(|&signed| signed),
            ..self.map_registers(&mask, |reg| InstRequest::new("vmvn", &[reg]))?
        })
    }

    pub(super) fn lower_mask_logic(
        &mut self,
        op: Op,
        left: Value,
        right: Value,
    ) -> Option<RegVector> {
        let left = self.get_vector(left)?;
        if op == Op::Xor && self.get_splat_constant(right) == Some(-1) {
            return self.invert_mask(left);
        }
        let right = self.get_vector(right)?;
        self.emit_mask_logic(op, left, right)
    }

    fn emit_mask_logic(&mut self, op: Op, left: RegVector, right: RegVector) -> Option<RegVector> {
        if !self.is_helium {
            let signed = (left.signed == Some(true) && right.signed == Some(true)).then_some(true);
            let right = self.resize_containers(right, left.container_bits)?;
            let name = if op == Op::And {
                "vand"
            } else if op == Op::Or {
                "vorr"
            } else {
                "veor"
            };
            return Some(RegVector {
                signed,
                ..self.zip_registers(&[left, right], |args| InstRequest::new(name, args))?
            });
        }
        let words = [left.regs[0].value, right.regs[0].value];
        // A predicated comparison yields the AND of its result and its predicate.
        let predicated_compare =
            [words, [words[1], words[0]]].into_iter().filter(|_| op == Op::And).find_map(
                |[test, mask]| {
                    let request = self.requests.get(&test).filter(|request| {
                        request.mask.is_none() && request.name.starts_with("vcmp")
                    })?;
                    self.emit_request(request.clone().with_mask(Some(mask)))
                },
            );
        let word = predicated_compare
            .unwrap_or_else(|| RegOperand::from_word(self.emit(op, Type::I32, &words)));
        Some(left.with_regs([word][..].into()))
    }

    pub(super) fn lower_select(
        &mut self,
        condition: Value,
        true_value: Value,
        false_value: Value,
    ) -> Option<RegVector> {
        let has_single_user = self.get_single_user(true_value).is_some();
        let (true_value, false_value) =
            (self.get_canonical_vector(true_value)?, self.get_canonical_vector(false_value)?);
        let mask = if self.ir.ty(condition) == Type::I1 {
            let word = self.convert_to_int(condition, 32, true);
            let reg = match self.is_helium {
                true => RegOperand::from_word(self.emit_with_constant_rhs(
                    Op::And,
                    word,
                    ALL_TRUE_PREDICATE,
                )),
                false => self.emit_vdup(word, 32, true_value.regs[0].bank)?,
            };
            true_value.with_regs(true_value.regs.iter().map(|_| reg).collect())
        } else if self.is_helium {
            true_value.as_single_register().and(self.get_vector(condition))?
        } else {
            let mask = self.get_vector(condition)?;
            let mask = self.extend_in_containers(mask, true)?;
            self.resize_containers(mask, true_value.container_bits)?
        };
        if self.is_predicate(&true_value) {
            let (true_lanes, false_lanes) = (
                self.emit_mask_logic(Op::And, mask.clone(), true_value.clone())?,
                self.invert_mask(mask)?,
            );
            let false_lanes = self.emit_mask_logic(Op::And, false_lanes, false_value)?;
            return Some(
                true_value.with_regs(self.emit_mask_logic(Op::Or, true_lanes, false_lanes)?.regs),
            );
        }
        if self.is_helium
            && has_single_user
            && let Some(merged) =
                self.reemit_predicated(true_value.regs[0], mask.regs[0].value, false_value.regs[0])
            && true_value.regs.len() == 1
        {
            return Some(true_value.with_regs([merged][..].into()));
        }
        let regs = match self.is_helium {
            true => self.zip_registers(&[true_value.clone(), false_value], |args| {
                InstRequest::new("vpsel", args).with_mask(Some(mask.regs[0].value))
            }),
            false => self.zip_registers(&[mask, true_value.clone(), false_value], |args| {
                InstRequest::new("vbsl", args)
            }),
        };
        Some(true_value.with_regs(regs?.regs))
    }

    pub(super) fn lower_active_lane_mask(
        &mut self,
        base: Value,
        limit: Value,
        ty: Type,
    ) -> Option<RegVector> {
        let size = self
            .get_container_bits(ty)
            .filter(|_| self.is_helium && self.ir.ty(base) == Type::I32)?;
        let remaining = self.emit(Op::Intrinsic(Intrinsic::USubSat), Type::I32, &[limit, base]);
        let mask = self.emit_named(format!("vctp.{size}"), &[RegOperand::from_word(remaining)])?;
        Some(RegVector::empty(ty, size).with_regs([mask][..].into()))
    }
}
