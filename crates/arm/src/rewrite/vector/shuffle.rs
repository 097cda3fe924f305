//! Lowers shuffles one result register at a time: with a single permute instruction if one matches,
//! else lane by lane.

use halfword_ir::{Op, Type, Value};

use super::VectorLowering;
use super::instruction_builder::InstRequest;
use super::value::{RegOperand, RegOperands, RegVector, get_bank_bits, lane_count};
use crate::isa::reg::RegBank;

/// For each result lane, the index of its source lane, or `None` if it is undefined.
type ShuffleMask = [Option<u32>];

fn matches_pattern(mask: &ShuffleMask, source_of: impl Fn(u32) -> u32) -> bool {
    (0..).zip(mask).all(|(lane, from)| from.is_none_or(|from| from == source_of(lane)))
}

impl VectorLowering<'_> {
    pub(super) fn lower_shuffle(
        &mut self,
        mask: &ShuffleMask,
        sources: [Value; 2],
        ty: Type,
    ) -> Option<RegVector> {
        let mut result = RegVector::empty(ty, self.get_container_bits(ty)?);
        let width = lane_count(self.ir.ty(sources[0]));
        let mask: Vec<Option<u32>> =
            mask.iter().map(|from| from.filter(|&from| from < 2 * width)).collect();
        let first = mask.iter().flatten().copied().next()?;
        if matches_pattern(&mask, |_| first)
            && let Some(vector) =
                self.lower_splat(sources[(first / width) as usize], first % width, &result)
        {
            return Some(vector);
        }
        if self.is_predicate(&result) {
            return None;
        }
        let [left, right] =
            [self.get_canonical_vector(sources[0])?, self.get_canonical_vector(sources[1])?];
        // A result smaller than a register gets wider containers, padded with undefined lanes.
        let (size, stride) = (
            left.container_bits,
            (self.get_min_register_bits() / (result.lane_count * left.container_bits)).max(1),
        );
        result.container_bits = size * stride;
        let gaps = || std::iter::repeat_n(None, stride as usize - 1);
        let mask: Vec<Option<u32>> =
            mask.into_iter().flat_map(|from| [from].into_iter().chain(gaps())).collect();
        let (bank, count) = self.get_bank_and_count(&result);
        let halves: RegOperands = [left.get_d_registers(), right.get_d_registers()].concat().into();
        for mask in mask.chunks(mask.len() / count as usize) {
            result.regs.push(self.shuffle_register(mask, &halves, size, bank)?);
        }
        Some(result)
    }

    fn lower_splat(&mut self, source: Value, lane: u32, result: &RegVector) -> Option<RegVector> {
        let (bank, count) = self.get_bank_and_count(result);
        let element = match self.ir.get_op_and_operands(source) {
            (Op::InsertElement, &[_, element, index])
                if self.ir.as_int(index) == Some(lane.into()) =>
            {
                element
            }
            _ => {
                let vector = self.get_canonical_vector(source)?;
                if !self.is_helium
                    && vector.container_bits == result.container_bits
                    && vector.container_bits < 64
                {
                    let (halves, per_half) = (vector.get_d_registers(), 64 / vector.container_bits);
                    let request = InstRequest::new(
                        format!("vdup.{}", vector.container_bits),
                        &[halves[(lane / per_half) as usize]],
                    );
                    let reg = self.emit_request(
                        request.with_imm((lane % per_half) as i32).with_result_bank(bank),
                    )?;
                    return Some(result.with_regs(RegOperands::from_elem(reg, count as usize)));
                }
                self.extract_lane(&vector, lane, self.ir.ty(source).scalar_type())?
            }
        };
        let word = self.convert_to_int(element, 32, result.lane_bits == 1);
        let reg = match bank {
            RegBank::Core => {
                RegOperand::from_word(self.emit_with_constant_rhs(Op::And, word, 0xffff))
            }
            _ => self.emit_vdup(word, result.container_bits, bank)?,
        };
        Some(result.with_regs(RegOperands::from_elem(reg, count as usize)))
    }

    /// Builds one register of `size`-bit lanes, which `mask` selects from the D registers `halves`.
    fn shuffle_register(
        &mut self,
        mask: &ShuffleMask,
        halves: &[RegOperand],
        size: u32,
        bank: RegBank,
    ) -> Option<RegOperand> {
        let lanes = mask.len() as u32;
        let mut used: Vec<u32> = mask.iter().flatten().map(|from| from / lanes).collect();
        used.sort_unstable();
        used.dedup();
        let register = |this: &mut Self, register_index: u32| match bank {
            RegBank::Double => Some(RegOperand { splat: None, ..halves[register_index as usize] }),
            _ => this.concat_d_registers(
                halves[2 * register_index as usize],
                halves[2 * register_index as usize + 1],
            ),
        };
        let Some((&first, &last)) = used.first().zip(used.last()) else {
            return Some(self.get_undef_register(bank));
        };
        if used.len() <= 2 {
            for pair in [[first, last], [last, first]] {
                let regs = [register(self, pair[0])?, register(self, pair[1])?];
                let source = |lane: u32| pair[(lane / lanes) as usize] * lanes + lane % lanes;
                if let Some(result) = self.select_permute_instruction(regs, size, |pattern| {
                    matches_pattern(mask, |lane| source(pattern(lane)))
                }) {
                    return Some(result);
                }
            }
        }
        if bank == RegBank::Quad && !self.is_helium && size != 32 {
            let (low, high) = mask.split_at(mask.len() / 2);
            let low = self.shuffle_register(low, halves, size, RegBank::Double)?;
            let high = self.shuffle_register(high, halves, size, RegBank::Double)?;
            return self.concat_d_registers(low, high);
        }
        let count_identity_lanes = |register_index: u32| {
            (0..)
                .zip(mask)
                .filter(|&(lane, &from)| from == Some(register_index * lanes + lane))
                .count()
        };
        let base = used
            .iter()
            .copied()
            .max_by_key(|&register_index| count_identity_lanes(register_index))
            .filter(|&register_index| count_identity_lanes(register_index) > 0);
        let mut result = match base {
            Some(register_index) => register(self, register_index)?,
            None => self.get_undef_register(bank),
        };
        for (lane, from) in (0..).zip(mask).filter_map(|(lane, from)| Some((lane, (*from)?))) {
            if base.is_none_or(|register_index| from != register_index * lanes + lane) {
                result = self.move_lane(result, lane, halves, from, size)?;
            }
        }
        Some(result)
    }

    fn move_lane(
        &mut self,
        mut destination: RegOperand,
        lane: u32,
        halves: &[RegOperand],
        from: u32,
        size: u32,
    ) -> Option<RegOperand> {
        let (half, lane_in_half) = (halves[(from * size / 64) as usize], from % (64 / size));
        if size < 32 {
            let word = match self.is_helium {
                true => self.read_lane(
                    RegOperand::new(half.value, RegBank::Quad),
                    size,
                    from % (128 / size),
                    false,
                )?,
                false => self.read_lane(half, size, lane_in_half, false)?,
            };
            return self.write_lane(destination, size, lane, word);
        }
        for word in 0..size / 32 {
            let copy = InstRequest::new(
                "vmov.f32",
                &[half.get_subreg(RegBank::Single, lane_in_half + word)],
            );
            destination = self.emit_request(copy.with_result_subreg(
                destination.bank,
                lane * size / 32 + word,
                Some(destination),
            ))?;
        }
        Some(destination)
    }

    /// Emits the first permute instruction that `matches_mask` accepts. The predicate receives the
    /// instruction's mapping from a result lane to a lane of `left` and `right`.
    fn select_permute_instruction(
        &mut self,
        [left, right]: [RegOperand; 2],
        size: u32,
        matches_mask: impl Fn(&dyn Fn(u32) -> u32) -> bool,
    ) -> Option<RegOperand> {
        let lanes = get_bank_bits(left.bank) / size;
        if matches_mask(&|lane| lane) {
            return Some(left);
        }
        if let Some(group) = [16, 32, 64]
            .into_iter()
            .find(|&group| group > size && matches_mask(&|lane| lane ^ (group / size - 1)))
        {
            return self.emit_named(format!("vrev{group}.{size}"), &[left]);
        }
        if self.is_helium {
            let name = |half: char| format!("vmovn{half}.i{}", 2 * size);
            return if matches_mask(&|lane| if lane % 2 == 0 { lane } else { lanes + lane - 1 }) {
                self.emit_named(name('t'), &[left, right])
            } else if matches_mask(&|lane| if lane % 2 == 0 { lanes + lane } else { lane }) {
                self.emit_named(name('b'), &[left, right])
            } else {
                None
            };
        }
        if let Some(start) = (1..lanes).find(|start| matches_mask(&|lane| lane + start)) {
            return self.emit_request(
                InstRequest::new("vext.8", &[left, right]).with_imm((start * size / 8) as i32),
            );
        }
        (0..2).find_map(|result_index| {
            let name = if matches_mask(&|lane| lane % 2 * lanes + (lane & !1) + result_index) {
                "vtrn"
            } else if matches_mask(&|lane| lane % 2 * lanes + lane / 2 + result_index * lanes / 2) {
                "vzip"
            } else {
                matches_mask(&|lane| 2 * lane + result_index).then_some("vuzp")?
            };
            Some(
                self.emit_request_results(InstRequest::new(
                    format!("{name}.{size}"),
                    &[left, right],
                ))?[result_index as usize],
            )
        })
    }
}
