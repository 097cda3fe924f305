//! Materialisation of constant vectors and splats.

use halfword_ir::{Op, Type, Value};

use super::VectorLowering;
use super::instruction_builder::InstRequest;
use super::value::{RegOperand, RegVector, get_bank_bits, lane_bits, lane_count};
use crate::isa::reg::RegBank;

/// Replicates the low `bits` bits of `pattern` to fill 128 bits.
fn replicate_bits(pattern: u128, bits: u32) -> u128 {
    (0..128)
        .step_by(bits as usize)
        .map(|start| (pattern & u128::MAX >> (128 - bits)) << start)
        .sum()
}

impl VectorLowering<'_> {
    /// The bits of each lane of the constant `value`. An `undef` lane copies the first defined
    /// lane.
    fn get_constant_lanes(&self, value: Value) -> Option<Vec<u64>> {
        let get_lane_bits = |&lane: &Value| match self.ir.op(lane) {
            Op::Int(bits) | Op::Float(bits) => Some(bits),
            _ => None,
        };
        match self.ir.get_op_and_operands(value) {
            (Op::Zero, _) => Some(vec![0; lane_count(self.ir.ty(value)) as usize]),
            (Op::Composite, lanes) => {
                let first_defined = lanes.iter().find_map(get_lane_bits);
                lanes
                    .iter()
                    .map(|lane| {
                        if self.ir.op(*lane) == Op::Undef {
                            first_defined
                        } else {
                            get_lane_bits(lane)
                        }
                    })
                    .collect()
            }
            _ => None,
        }
    }

    /// The sign-extended value of an integer constant or a constant splat.
    pub(super) fn get_splat_constant(&self, value: Value) -> Option<i64> {
        let bits = self.ir.as_int(value).or_else(|| {
            let lanes = self.get_constant_lanes(value)?;
            lanes.iter().all(|&lane| lane == lanes[0]).then_some(lanes[0])
        })?;
        let padding_bits = 64u32.checked_sub(lane_bits(self.ir.ty(value)))?;
        Some((bits as i64) << padding_bits >> padding_bits)
    }

    pub(super) fn materialize_vector(&mut self, value: Value) -> Option<RegVector> {
        let ty = self.ir.ty(value);
        let mut vector = RegVector::empty(ty, self.get_container_bits(ty)?);
        let (bank, count) = self.get_bank_and_count(&vector);
        if self.ir.op(value) == Op::Undef {
            vector.regs = (0..count).map(|_| self.get_undef_register(bank)).collect();
            return Some(vector);
        }
        let width =
            if bank == RegBank::Core { vector.container_bits / 8 } else { vector.container_bits };
        let is_mask = vector.lane_bits == 1;
        let lanes = self.get_constant_lanes(value)?;
        for lanes in lanes.chunks(lanes.len() / count as usize) {
            let extend_lane = |lane: u64| {
                u128::from(if is_mask { lane * (u64::MAX >> (64 - width)) } else { lane })
            };
            let bits = lanes.iter().rev().fold(0, |bits, &lane| bits << width | extend_lane(lane));
            let is_splat =
                width <= 32 && bank != RegBank::Core && lanes.iter().all(|&lane| lane == lanes[0]);
            let splat = is_splat.then(|| self.ir.intern_i32_constant(extend_lane(lanes[0]) as u32));
            vector.regs.push(RegOperand { splat, ..self.materialize_register(bits, bank)? });
        }
        Some(RegVector { signed: Some(is_mask), ..vector })
    }

    fn materialize_register(&mut self, bits: u128, bank: RegBank) -> Option<RegOperand> {
        if bank == RegBank::Core {
            return Some(RegOperand::from_word(self.ir.intern_i32_constant(bits as u32)));
        }
        let bits = replicate_bits(bits, get_bank_bits(bank));
        let has_period = |size: u32| replicate_bits(bits, size) == bits;
        let (word, bytes) = (bits as i32, (bits as u64).to_be_bytes());
        let byte_mask = bytes.iter().try_fold(0, |mask, &byte| {
            matches!(byte, 0 | 0xff).then_some(mask << 1 | i32::from(byte & 1))
        });
        let immediates = [
            ("vmov.i32", 32, Some(word)),
            ("vmov.i8", 8, Some(word & 0xff)),
            ("vmov.i16", 16, Some(word & 0xffff)),
            ("vmvn.i16", 16, Some(!word & 0xffff)),
            ("vmvn.i32", 32, Some(!word)),
            ("vmov.f32", 32, Some(word)),
            ("vmov.i64", 64, byte_mask),
        ];
        for (name, _, imm) in immediates.into_iter().filter(|&(_, size, _)| has_period(size)) {
            if let Some(reg) = imm.and_then(|imm| {
                self.emit_request(InstRequest::new(name, &[]).with_imm(imm).with_result_bank(bank))
            }) {
                return Some(reg);
            }
        }
        let words =
            [0, 32, 64, 96].map(|start| self.ir.intern_i32_constant((bits >> start) as u32));
        if has_period(32) {
            return self.emit_vdup(words[0], 32, bank);
        }
        let [low, high] = [0, 2].map(|word_index| match self.is_helium {
            true => InstRequest::new(
                "vmov",
                &[words[word_index], words[word_index + 1]].map(RegOperand::from_word),
            ),
            false => {
                let half = self
                    .ir
                    .intern_constant(Op::Float((bits >> (32 * word_index)) as u64), Type::F64);
                InstRequest::new("vmov", &[RegOperand::new(half, RegBank::Double)])
            }
        });
        if bank == RegBank::Double {
            Some(low.args[0])
        } else {
            self.emit_halves([low, high].map(|half| half.with_result_bank(RegBank::Double)))
        }
    }

    /// A register with the low bits of `word` in each lane.
    pub(super) fn emit_vdup(
        &mut self,
        word: Value,
        container_bits: u32,
        bank: RegBank,
    ) -> Option<RegOperand> {
        let reg = self.emit_request(
            InstRequest::new(format!("vdup.{container_bits}"), &[RegOperand::from_word(word)])
                .with_result_bank(bank),
        )?;
        Some(RegOperand { splat: Some(word), ..reg })
    }
}
