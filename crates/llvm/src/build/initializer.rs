//! Flattens an initialiser into bytes and relocations.

use halfword_ir::{DataReloc, GlobalId, Initializer, Op, Type, Types};

use super::constant::{ConstantKind, sign_extend};
use super::module::BlockLabels;
use super::{Constant, types};
use crate::error::{Error, Result};
use crate::limits::ExpansionLimit;

/// A run of zeros that spans many pages.
const LARGE_GAP_BYTES: usize = 1 << 20;

/// Builds one initialiser from constants written in ascending offset order.
pub struct InitializerBuilder<'m> {
    types: &'m Types,
    shared: &'m mut SharedInitializerState,
    initializer: Initializer,
}

/// State shared by all initialisers of a module.
pub(super) struct SharedInitializerState {
    pub labels: BlockLabels,
    pub byte_limit: ExpansionLimit,
    pub member_limit: ExpansionLimit,
}

/// `target - relative_to + addend`, which is all that a linker can compute.
#[derive(Clone, Copy, Default)]
struct RelocatableValue {
    target: Option<GlobalId>,
    relative_to: Option<GlobalId>,
    addend: i64,
}

impl RelocatableValue {
    fn negated(self) -> RelocatableValue {
        RelocatableValue {
            target: self.relative_to,
            relative_to: self.target,
            addend: self.addend.wrapping_neg(),
        }
    }

    fn checked_add(self, other: RelocatableValue) -> Option<RelocatableValue> {
        let merge_symbols =
            |a: Option<GlobalId>, b| if a.and(b).is_some() { None } else { Some(a.or(b)) };
        let target = merge_symbols(self.target, other.target)?;
        let relative_to = merge_symbols(self.relative_to, other.relative_to)?;
        let addend = self.addend.wrapping_add(other.addend);
        let cancels = target == relative_to;
        Some(if cancels {
            RelocatableValue { addend, ..RelocatableValue::default() }
        } else {
            RelocatableValue { target, relative_to, addend }
        })
    }
}

impl<'m> InitializerBuilder<'m> {
    pub(super) fn new(
        types: &'m Types,
        shared: &'m mut SharedInitializerState,
        ty: Type,
    ) -> Result<Self> {
        let initializer =
            Initializer { size: types::get_object_size(types, ty)?, ..Initializer::default() };
        Ok(InitializerBuilder { types, shared, initializer })
    }

    /// Writes `constant` at `offset`. It must lie within the object.
    pub fn write_constant(&mut self, offset: u64, constant: &Constant) -> Result<()> {
        let size = self.types.get_store_size(constant.ty);
        match &constant.kind {
            _ if size == 0 || constant.is_zero() => Ok(()),
            ConstantKind::Undef | ConstantKind::Zero => Ok(()),
            ConstantKind::Bits(bits) => {
                self.write_integer(offset, &bits.to_le_bytes()[..size as usize])
            }
            ConstantKind::Wide(words) => {
                let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
                self.write_integer(offset, &bytes[..size as usize])
            }
            ConstantKind::Bytes(bytes) => {
                self.reserve_bytes(offset, size).map(|field| field.copy_from_slice(bytes))
            }
            ConstantKind::Members(members) => {
                self.shared.member_limit.consume(constant.compute_shallow_size())?;
                match constant.ty {
                    Type::Vector(lane, _) => {
                        self.write_lanes(offset, self.types.get_bit_width(lane.into()), members)
                    }
                    ty => members.iter().zip(0..).try_for_each(|(member, index)| {
                        self.write_constant(
                            offset + types::get_member(self.types, ty, index)?.1,
                            member,
                        )
                    }),
                }
            }
            ConstantKind::Address(..)
            | ConstantKind::BlockAddress(..)
            | ConstantKind::Expression(_) => self.write_relocatable(offset, size, constant),
        }
    }

    pub fn finish(mut self) -> Initializer {
        let nonzero_end =
            self.initializer.bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
        let relocated_end =
            self.initializer.relocs.last().map_or(0, |last| last.offset + u32::from(last.size));
        self.initializer.bytes.truncate(nonzero_end.max(relocated_end as usize));
        self.initializer.bytes.shrink_to_fit();
        self.initializer
    }

    fn reserve_bytes(&mut self, offset: u64, size: u64) -> Result<&mut [u8]> {
        let (start, end) = (offset as usize, (offset + size) as usize);
        let bytes = &mut self.initializer.bytes;
        self.shared.byte_limit.consume(end.saturating_sub(bytes.len()))?;
        if start > 2 * bytes.len() + LARGE_GAP_BYTES {
            // A zeroed allocation uses no physical memory until its pages are written.
            let old = std::mem::replace(bytes, vec![0; end]);
            bytes[..old.len()].copy_from_slice(&old);
        } else if end > bytes.len() {
            bytes.resize(end, 0);
        }
        Ok(&mut bytes[start..end])
    }

    fn write_integer(&mut self, offset: u64, little_endian_bytes: &[u8]) -> Result<()> {
        let big_endian = self.types.layout().big_endian;
        let field = self.reserve_bytes(offset, little_endian_bytes.len() as u64)?;
        field.copy_from_slice(little_endian_bytes);
        if big_endian {
            field.reverse();
        }
        Ok(())
    }

    /// Lanes have no padding between them, even if they are not whole bytes.
    fn write_lanes(&mut self, offset: u64, width: u64, lanes: &[Constant]) -> Result<()> {
        if width.is_multiple_of(8) {
            let mut lane_offsets = lanes.iter().zip((offset..).step_by(width as usize / 8));
            return lane_offsets.try_for_each(|(lane, offset)| self.write_constant(offset, lane));
        }
        if width > 64 {
            return Err(Error::unsupported(format_args!(
                "a vector of `i{width}` in an initialiser"
            )));
        }
        let count = lanes.len() as u64;
        let mut bytes = vec![0; (count * width).div_ceil(8) as usize];
        for (lane, index) in lanes.iter().zip(0..) {
            let bits = match lane.kind {
                ConstantKind::Undef => 0,
                _ => lane.as_int().ok_or_else(unrepresentable_error)?,
            };
            let position = if self.types.layout().big_endian { count - 1 - index } else { index };
            for bit in (0..width).filter(|bit| bits >> bit & 1 != 0) {
                let bit_index = position * width + bit;
                bytes[bit_index as usize / 8] |= 1 << (bit_index % 8);
            }
        }
        self.write_integer(offset, &bytes)
    }

    fn write_relocatable(&mut self, offset: u64, size: u64, constant: &Constant) -> Result<()> {
        match self.evaluate_relocatable(constant).ok_or_else(unrepresentable_error)? {
            RelocatableValue { target: Some(target), relative_to, addend } => {
                self.reserve_bytes(offset, size)?;
                let (offset, size) = (offset as u32, size as u8);
                self.initializer.relocs.push(DataReloc {
                    offset,
                    size,
                    target,
                    relative_to,
                    addend,
                });
                Ok(())
            }
            RelocatableValue { relative_to: None, addend, .. } => {
                self.write_constant(offset, &Constant::scalar(self.types, constant.ty, addend))
            }
            _ => Err(unrepresentable_error()),
        }
    }

    fn evaluate_relocatable(&mut self, constant: &Constant) -> Option<RelocatableValue> {
        let width = self.types.get_bit_width(constant.ty);
        if constant.ty.as_element_type().is_none() || width > 64 {
            return None;
        }
        let address =
            |global, addend| RelocatableValue { target: Some(global), relative_to: None, addend };
        let expression = match &constant.kind {
            &ConstantKind::Bits(bits) => {
                return Some(RelocatableValue {
                    addend: sign_extend(bits, width),
                    ..RelocatableValue::default()
                });
            }
            &ConstantKind::Address(global, offset) => return Some(address(global, offset)),
            &ConstantKind::BlockAddress(function, block) => {
                return Some(address(self.shared.labels.get_or_create_label(function, block), 0));
            }
            ConstantKind::Expression(expression) => expression,
            _ => return None,
        };
        match (expression.op, &*expression.operands) {
            (Op::PtrToInt | Op::Trunc | Op::Bitcast, [value]) => self.evaluate_relocatable(value),
            // A truncated address cannot be extended back to a pointer.
            (Op::IntToPtr, [value]) if self.types.get_bit_width(value.ty) >= width => {
                self.evaluate_relocatable(value)
            }
            (Op::Add | Op::PtrAdd, [left, right]) => {
                self.evaluate_relocatable(left)?.checked_add(self.evaluate_relocatable(right)?)
            }
            (Op::Sub, [left, right]) => self
                .evaluate_relocatable(left)?
                .checked_add(self.evaluate_relocatable(right)?.negated()),
            _ => None,
        }
    }
}

fn unrepresentable_error() -> Box<Error> {
    Error::unsupported("an initialiser that is not a number, an address or a difference of two")
}
