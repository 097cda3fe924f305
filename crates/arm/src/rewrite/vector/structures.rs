//! The structure load and store intrinsics, which access several registers, interleaved or not.

use halfword_ir::{Align, Type, Value};

use super::instruction_builder::InstRequest;
use super::value::{RegOperand, RegOperands, RegVector, get_bank_bits, lane_bits};
use super::{LoweredValue, VectorLowering};
use crate::isa::reg::RegBank;

impl VectorLowering<'_> {
    fn get_operand_registers(&mut self, operands: &[Value]) -> Option<RegOperands> {
        operands
            .iter()
            .map(|&operand| self.get_canonical_vector(operand)?.as_single_register())
            .collect()
    }

    /// The result of a load into `regs`, or of a store.
    fn make_structure_result(regs: &[RegOperand], vector: Type, ty: Type) -> LoweredValue {
        let member = |&reg| {
            LoweredValue::Vector(
                RegVector::empty(vector, lane_bits(vector)).with_regs([reg][..].into()),
            )
        };
        match ty {
            Type::Void => LoweredValue::Void,
            Type::Aggregate(_) => LoweredValue::Aggregate(regs.iter().map(member).collect()),
            _ => member(&regs[0]),
        }
    }

    /// Helium transfers a structure in one stage per register. Each stage of a store is a separate
    /// intrinsic call.
    pub(super) fn lower_helium_structure(
        &mut self,
        name: &str,
        operands: &[Value],
        ty: Type,
    ) -> Option<LoweredValue> {
        let (mnemonic, address) = (&name[..4], RegOperand::from_word(*operands.first()?));
        let (mut regs, stages, vector): (RegOperands, _, _) =
            match (&self.get_member_types(ty)[..], operands) {
                ([], [_, stored @ .., stage]) => {
                    let stage = self.ir.as_int(*stage)?;
                    (
                        self.get_operand_registers(stored)?,
                        stage..stage + 1,
                        self.ir.ty(*stored.first()?),
                    )
                }
                (members, _) => (
                    members.iter().map(|_| self.get_undef_register(RegBank::Quad)).collect(),
                    0..members.len() as u64,
                    *members.first()?,
                ),
            };
        for stage in stages {
            regs.push(address);
            regs = self.emit_request_results(InstRequest::new(
                format!("{mnemonic}{stage}.{}", lane_bits(vector)),
                &regs,
            ))?;
        }
        Some(Self::make_structure_result(&regs, vector, ty))
    }

    /// Emits `request` on a list of consecutive D registers, which reads `inputs`. Returns any
    /// results.
    fn emit_on_register_list(
        &mut self,
        mut request: InstRequest,
        inputs: &[RegOperand],
        address: RegOperand,
    ) -> Option<RegOperands> {
        request.args = match inputs.len() % 2 {
            0 => inputs
                .chunks(2)
                .map(|pair| self.concat_d_registers(pair[0], pair[1]))
                .collect::<Option<_>>()?,
            _ => inputs.into(),
        };
        request.args.push(address);
        Some(
            RegVector::empty(Type::I64, 64)
                .with_regs(self.emit_request_results(request)?)
                .get_d_registers(),
        )
    }

    /// `vld1`, `vst1x3`, `vld2`, `vst3lane`, `vld4dup` and so on.
    pub(super) fn lower_neon_structure(
        &mut self,
        name: &str,
        operands: &[Value],
        ty: Type,
    ) -> Option<LoweredValue> {
        let (mnemonic, kind) = name
            .split_at_checked(4)
            .filter(|_| name.starts_with("vld") || name.starts_with("vst"))?;
        let is_vector = |operand: &&Value| matches!(self.ir.ty(**operand), Type::Vector(..));
        let inputs: Vec<Value> = operands.iter().filter(is_vector).copied().collect();
        let members = self.get_member_types(ty);
        let vector = inputs.first().map(|&first| self.ir.ty(first)).or(members.first().copied())?;
        let layout = RegVector::empty(
            vector,
            self.get_container_bits(vector).filter(|&size| size == lane_bits(vector))?,
        );
        let (count, size, bank) =
            (inputs.len().max(members.len()), layout.lane_bits, self.get_bank_and_count(&layout).0);
        let (address, regs) = (*operands.first()?, self.get_operand_registers(&inputs)?);
        let make_request = |suffix: &str| {
            InstRequest::new(format!("{mnemonic}.{size}"), &[])
                .with_syntax_filter(format!("*{count}{suffix}"))
        };
        let halves = |half: u32| -> RegOperands {
            regs.iter().map(|reg| reg.get_subreg(RegBank::Double, half)).collect()
        };

        let mut results = RegOperands::new();
        if mnemonic.ends_with('1') || size == 64 {
            for register_index in 0..count {
                let register_address = (
                    self.offset_address(address, register_index as u32 * get_bank_bits(bank) / 8)
                        .value,
                    Align::BYTE,
                );
                match regs.get(register_index) {
                    Some(&reg) => self.emit_vector_store(
                        &layout.with_regs([reg][..].into()),
                        register_address,
                        size,
                        None,
                    )?,
                    None => results.extend(self.emit_vector_load(
                        &layout,
                        register_address,
                        size,
                        None,
                    )?),
                }
            }
        } else if kind == "lane" {
            let lane = self.ir.as_int(*operands.get(1 + count)?)? as u32;
            let (half, lane) = (lane / (64 / size), lane % (64 / size));
            let updated = self.emit_on_register_list(
                make_request("|lane").with_imm(lane as i32),
                &halves(half),
                RegOperand::from_word(address),
            )?;
            for (new, old) in updated.into_iter().zip(regs) {
                let [low, high] = [0, 1].map(|part| {
                    if part == half { new } else { old.get_subreg(RegBank::Double, part) }
                });
                results.push(if bank == RegBank::Quad {
                    self.concat_d_registers(low, high)?
                } else {
                    new
                });
            }
        } else if bank == RegBank::Quad && count == 2 && kind.is_empty() {
            let args: RegOperands =
                regs.into_iter().chain([RegOperand::from_word(address)]).collect();
            results = self.emit_request_results(
                InstRequest::new(format!("{mnemonic}.{size}"), &args).with_syntax_filter("*4,"),
            )?;
        } else {
            let suffix = if kind == "dup" { "|all" } else { "," };
            results = self.emit_on_register_list(
                make_request(suffix),
                &halves(0),
                RegOperand::from_word(address),
            )?;
            if bank == RegBank::Quad {
                let next = self.offset_address(address, 8 * count as u32);
                let high = if kind == "dup" {
                    results.clone()
                } else {
                    self.emit_on_register_list(make_request(suffix), &halves(1), next)?
                };
                results = results
                    .into_iter()
                    .zip(high)
                    .map(|(low, high)| self.concat_d_registers(low, high))
                    .collect::<Option<_>>()?;
            }
        }
        Some(Self::make_structure_result(&results, vector, ty))
    }
}
