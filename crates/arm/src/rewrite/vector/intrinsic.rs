//! Lowers the intrinsics of `arm_neon.h`, `arm_mve.h` and, for vectors, `arm_cde.h`, by
//! instantiating their [templates](super::templates).

use halfword_ir::{Op, Type, Value};
use smallvec::SmallVec;

use super::instruction_builder::InstRequest;
use super::value::{RegOperand, RegOperands, RegVector, is_float, lane_bits};
use super::{LoweredValue, VectorLowering, templates};
use crate::isa::reg::RegBank;

/// The intrinsic `name` without its overload type suffixes.
fn strip_type_suffixes(name: &str) -> &str {
    let is_type = |token: &str| {
        let letters = token.replace(|c: char| c.is_ascii_digit(), "");
        token.ends_with(|c: char| c.is_ascii_digit())
            && ["i", "f", "bf", "p"].contains(&letters.trim_start_matches('v'))
    };
    match name.rsplit_once('.') {
        Some((prefix, last)) if is_type(last) => strip_type_suffixes(prefix),
        _ => name,
    }
}

/// The operands of an intrinsic, excluding its predicate and its value for inactive lanes.
struct IntrinsicUse<'a> {
    operands: &'a [Value],
    /// The type of the result, or of its first vector.
    result_type: Type,
}

impl VectorLowering<'_> {
    pub(super) fn lower_target_intrinsic(
        &mut self,
        name: &str,
        operands: &[Value],
        ty: Type,
    ) -> Option<LoweredValue> {
        let name = strip_type_suffixes(name.strip_prefix("llvm.arm.")?);
        if let Some(name) = name.strip_prefix("neon.").filter(|_| !self.is_helium) {
            return self.lower_neon_structure(name, operands, ty).or_else(|| {
                self.lower_with_template(templates::get_neon_template(name)?, operands, ty)
            });
        }
        if let Some(name) = name.strip_prefix("cde.").filter(|_| self.is_helium) {
            let template = templates::get_cde_template(name.trim_end_matches(".predicated"))?;
            return self.lower_with_template(template, operands, ty);
        }
        let name = name.strip_prefix("mve.").filter(|_| self.is_helium)?;
        match (name, operands) {
            ("pred.i2v", &[word]) => Some(LoweredValue::Vector(
                RegVector::empty(ty, self.get_container_bits(ty)?)
                    .with_regs([RegOperand::from_word(word)][..].into()),
            )),
            ("vreinterpretq", &[source]) => {
                let regs = [RegOperand {
                    splat: None,
                    ..self.get_canonical_vector(source)?.as_single_register()?
                }][..]
                    .into();
                Some(LoweredValue::Vector(
                    RegVector::empty(ty, self.get_container_bits(ty)?).with_regs(regs),
                ))
            }
            ("pred.v2i", &[mask]) => {
                Some(LoweredValue::Scalar(self.get_vector(mask)?.as_single_register()?.value))
            }
            ("vld2q" | "vld4q" | "vst2q" | "vst4q", _) => {
                self.lower_helium_structure(name, operands, ty)
            }
            _ => self.lower_with_template(
                templates::get_helium_template(name.trim_end_matches(".predicated"))?,
                operands,
                ty,
            ),
        }
    }

    pub(super) fn get_member_types(&self, ty: Type) -> Vec<Type> {
        match ty {
            Type::Aggregate(id) => (0..)
                .map_while(|member_index| self.types.get_member(id, member_index))
                .map(|member| member.0)
                .collect(),
            Type::Void => Vec::new(),
            _ => vec![ty],
        }
    }

    fn lower_with_template(
        &mut self,
        template: &str,
        operands: &[Value],
        ty: Type,
    ) -> Option<LoweredValue> {
        let mut operands: SmallVec<[Value; 8]> = operands.into();
        let (inactive_index, template) = match template.strip_prefix('@') {
            Some(tail) => (Some(usize::from(tail.as_bytes()[0] - b'0')), &tail[2..]),
            None => (None, template),
        };
        let (mut mask, mut prior) = (None, None);
        let is_mask = |operand: &Value| {
            matches!(self.ir.ty(*operand), Type::Vector(halfword_ir::ElementType::Int(1), _))
        };
        if let Some(mask_index) = operands.iter().position(is_mask) {
            mask = Some(self.get_vector(operands.remove(mask_index))?.as_single_register()?.value);
            let inactive =
                Some(inactive_index.unwrap_or(mask_index)).filter(|&index| index < operands.len());
            prior = inactive.map(|index| operands.remove(index));
        }
        let prior = match prior {
            Some(inactive) => Some(self.get_canonical_vector(inactive)?.as_single_register()?),
            None => None,
        };
        let members = self.get_member_types(ty);
        let result_type =
            members.iter().copied().find(|ty| matches!(ty, Type::Vector(..))).unwrap_or(ty);
        let intrinsic_use = IntrinsicUse { operands: &operands, result_type };
        let (results, request) = template.split(" / ").find_map(|alternative| {
            let request = InstRequest {
                mask,
                prior,
                ..self.instantiate_template(alternative, &intrinsic_use)?
            };
            Some((self.emit_intrinsic_request(request.clone(), &intrinsic_use)?, request))
        })?;
        self.assign_results(&results, &members, ty, request)
    }

    /// Emits `request`. `vadc` and `vsbc` read and write their carry in the FPSCR, so they need
    /// moves to and from it.
    fn emit_intrinsic_request(
        &mut self,
        request: InstRequest,
        intrinsic_use: &IntrinsicUse,
    ) -> Option<RegOperands> {
        if !matches!(request.name.as_str(), "vadc.i32" | "vsbc.i32") {
            return self.emit_with_scalar_operand(request);
        }
        let make_fpscr_request = |name, args| InstRequest {
            is_ordered: true,
            ..InstRequest::new(name, args).with_syntax_filter("fpscr")
        };
        let carry = [RegOperand::from_word(*intrinsic_use.operands.last()?)];
        self.emit_request_results(make_fpscr_request("vmsr", &carry))?;
        let sum = self.emit_request(InstRequest { is_ordered: true, ..request })?;
        Some([sum, self.emit_request(make_fpscr_request("vmrs", &[]))?][..].into())
    }

    /// Assigns to each of the result's `members` the next register of its kind in `regs`.
    fn assign_results(
        &mut self,
        regs: &[RegOperand],
        members: &[Type],
        ty: Type,
        request: InstRequest,
    ) -> Option<LoweredValue> {
        let (mut words, mut vectors): (Vec<RegOperand>, Vec<RegOperand>) =
            regs.iter().rev().partition(|reg| matches!(reg.bank, RegBank::Core | RegBank::Single));
        let mut member = |member: &Type| {
            if let Type::Vector(..) = member {
                let reg = vectors.pop().or_else(|| words.pop())?;
                return Some(LoweredValue::Vector(
                    RegVector::empty(*member, self.get_container_bits(*member)?)
                        .with_regs([reg][..].into()),
                ));
            }
            let mut int = match words.pop() {
                Some(word) => word.value,
                None => self.read_lane(vectors.pop()?, 32, 0, false)?,
            };
            if *member == Type::I64 {
                int = self.join_words(int, words.pop()?.value);
                self.requests.insert(int, request.clone());
            }
            Some(LoweredValue::Scalar(self.convert_from_int(int, *member, false)))
        };
        let mut members = members.iter().map(&mut member).collect::<Option<Vec<_>>>()?;
        Some(if let Type::Aggregate(_) = ty {
            LoweredValue::Aggregate(members)
        } else {
            members.pop().unwrap_or(LoweredValue::Void)
        })
    }

    /// Expands the placeholders for choices, values and sizes in one `token` of a template.
    fn expand_placeholders(&self, mut token: &str, intrinsic_use: &IntrinsicUse) -> Option<String> {
        let operand =
            |digit: u8| intrinsic_use.operands.get(usize::from(digit.wrapping_sub(b'0'))).copied();
        let number = |digit: u8| self.ir.as_int(operand(digit)?);
        let mut text = String::new();
        while let Some(start) = token.find(['<', '$', '%', '&', '^']) {
            text += &token[..start];
            let (sigil, digit) = (token.as_bytes()[start], token.as_bytes()[start + 1]);
            token = &token[start + 2..];
            match sigil {
                b'<' => {
                    let (choices, tail) = token.split_once('>')?;
                    text += choices.split('|').nth(1 + number(digit)?.min(8) as usize)?;
                    token = tail;
                }
                b'$' => text.push(if number(digit)? == 0 { 's' } else { 'u' }),
                b'^' => {
                    text +=
                        ["b", "h", "w", "d"].get((number(digit)? / 8).checked_ilog2()? as usize)?
                }
                b'&' => text += &number(digit)?.to_string(),
                _ => {
                    let ty = if digit == b'r' {
                        intrinsic_use.result_type
                    } else {
                        self.ir.ty(operand(digit)?)
                    };
                    if is_float(ty) && text.ends_with(['i', 's', 'u']) {
                        text.replace_range(text.len() - 1.., "f");
                    }
                    text += &lane_bits(ty).to_string();
                }
            }
        }
        Some(text + token)
    }

    fn instantiate_template(
        &mut self,
        template: &str,
        intrinsic_use: &IntrinsicUse,
    ) -> Option<InstRequest> {
        let mut tokens = template.split(' ');
        let mut request =
            InstRequest::new(self.expand_placeholders(tokens.next()?, intrinsic_use)?, &[]);
        for token in tokens {
            if let Some(syntax_filter) = token.strip_prefix('?') {
                request.syntax_filter = self.expand_placeholders(syntax_filter, intrinsic_use)?;
                continue;
            }
            let operand = |index: usize| {
                intrinsic_use.operands.get(usize::from(token.as_bytes()[index] - b'0')).copied()
            };
            let last = operand(token.len() - 1)?;
            match token.as_bytes()[0] {
                b'#' => request.imm = Some(self.get_splat_constant(last)?.try_into().ok()?),
                b'-' => {
                    request.imm =
                        Some(self.get_splat_constant(last)?.checked_neg()?.try_into().ok()?)
                }
                b'=' => (self.get_splat_constant(last)? == 0).then_some(())?,
                b'~' => (self.get_splat_constant(last)?
                    == lane_bits(self.ir.ty(intrinsic_use.operands[0])).into())
                .then_some(())?,
                b'!' => request.args.push(RegOperand::new(last, RegBank::Single)),
                b'*' => request.args.push(self.emit_vdup(last, 32, RegBank::Quad)?),
                _ if token.len() == 2 => {
                    let (low, high) = (
                        self.get_canonical_vector(operand(0)?)?.as_single_register()?,
                        self.get_canonical_vector(last)?.as_single_register()?,
                    );
                    request.args.push(self.concat_d_registers(low, high)?);
                }
                _ if matches!(self.ir.ty(last), Type::Vector(..)) => {
                    request.args.push(self.get_canonical_vector(last)?.as_single_register()?)
                }
                _ if self.ir.op(last) == Op::Undef => {
                    request.args.push(self.get_undef_register(RegBank::Core))
                }
                _ => request.args.push(RegOperand::from_word(self.convert_to_int(last, 32, false))),
            }
        }
        Some(request)
    }
}
