//! The procedure call standard (AAPCS): argument and result locations, and callee-saved registers.
//!
//! Values are classified by their source types; the result has one location per legalised part.

mod c_types;
pub mod libcalls;

use halfword_codegen::Error;
pub use halfword_codegen::abi::{ArgumentLayout, ByValue, Location, Locations};
use halfword_codegen::abi::{CallingConvention, IndirectResult};
use halfword_codegen::legalize::{FlattenedField, LegalityInfo, flatten_type};
use halfword_ir::{Align, CallConv, FloatType, Param, Signature, Type, Types};
use halfword_mc::RegUnitSet;
use smallvec::SmallVec;

use crate::isa::reg;

/// `r4` to `r11`, and `d8` to `d15`.
pub const CALLEE_SAVED: RegUnitSet = RegUnitSet(0x0000_ffff_0000_0ff0);
/// Caller-saved registers: all that are not callee-saved, except `sp` and `pc`.
pub const CALL_CLOBBERED: RegUnitSet = RegUnitSet(!CALLEE_SAVED.0 & !0xa000);
/// `r0` to `r3`.
pub const CORE_ARGUMENT_REGS: RegUnitSet = RegUnitSet(0xf);
/// The alignment of the stack at a call.
pub const STACK_ALIGN: Align = Align::DOUBLEWORD;

pub static AAPCS: CallingConvention = CallingConvention {
    argument_registers: &[reg::R0, reg::R1, reg::R2, reg::R3],
    result_registers: &[reg::R0, reg::R1, reg::R2, reg::R3],
    exception_registers: [reg::R0, reg::R1],
    return_address: reg::LR,
    stack_pointer: reg::SP,
    clobbers: CALL_CLOBBERED,
    shadow_area_bytes: 0,
    stack_align: STACK_ALIGN,
    argument_area_align: Align::WORD,
    indirect_result: IndirectResult {
        pointer: reg::R0,
        returned_pointer: None,
        min_slot_align: Align::WORD,
        assumed_align: Align::BYTE,
    },
};

/// The AAPCS variant that a function's calls follow.
#[derive(Clone, Copy)]
pub struct Abi<'a> {
    pub types: &'a Types,
    pub legality: &'a LegalityInfo,
    /// Floats are passed in floating-point registers unless the calling convention overrides it.
    pub hard_float: bool,
    pub has_float_registers: bool,
}

impl Abi<'_> {
    /// Whether `signature` passes floats and vectors in floating-point registers while any are
    /// free.
    pub fn uses_float_registers(&self, signature: &Signature) -> bool {
        let is_requested = match signature.conv {
            CallConv::C | CallConv::Source | CallConv::Fast | CallConv::Cold => self.hard_float,
            CallConv::SoftFloat | CallConv::Other(_) => false,
            CallConv::HardFloat => true,
        };
        is_requested && self.has_float_registers && signature.fixed_param_count.is_none()
    }

    /// Assigns a location to every legalised part of the parameters and the result of `signature`.
    pub fn compute_layout(&self, signature: &Signature) -> Result<ArgumentLayout, Error> {
        if let CallConv::Other(number) = signature.conv {
            return Err(Error::unsupported(format!("calling convention {number}")));
        }
        let hard_float = self.uses_float_registers(signature);
        let new_assigner = || ArgumentAssigner {
            abi: self,
            hard_float,
            used_core_regs: 0,
            free_singles: 0xffff,
            stack_size: 0,
            has_split_double: false,
            locations: Locations::new(),
        };

        let mut result = new_assigner();
        result.assign_param(&signature.result);
        let results = (result.stack_size == 0).then_some(result.locations);
        if results.is_none()
            && !self.flatten_type(signature.result.ty).iter().all(|field| self.is_accessible(field))
        {
            return Err(Error::unsupported("a result in memory with a misaligned member"));
        }

        let mut arguments = new_assigner();
        // A result in memory takes `r0` for its address.
        arguments.used_core_regs = results.is_none().into();
        signature.params.iter().for_each(|param| arguments.assign_param(param));
        if arguments.stack_size > 1 << 29 {
            return Err(Error::unsupported("a call with more than 512 MiB of arguments"));
        }
        if arguments.has_split_double {
            return Err(Error::unsupported("a `double` argument split between `r3` and the stack"));
        }
        let ArgumentAssigner { locations, used_core_regs, stack_size, .. } = arguments;
        Ok(ArgumentLayout {
            arguments: locations,
            results,
            core_reg_count: used_core_regs,
            stack_bytes: stack_size,
            padded_arguments: Vec::new(),
        })
    }

    /// Whether plain loads and stores can access the parts of `field` in a word-aligned aggregate.
    fn is_accessible(&self, field: &FlattenedField) -> bool {
        let required_align = self.types.get_alloc_size(field.ty).clamp(1, 4) as u32;
        field.offset.is_multiple_of(required_align)
            || field.part_type == Type::I32 && self.legality.unaligned_access
    }

    pub fn flatten_type(&self, ty: Type) -> SmallVec<[FlattenedField; 2]> {
        flatten_type(self.types, self.legality, ty)
    }
}

/// Assigns locations to arguments in order, tracking the remaining registers and the stack size.
struct ArgumentAssigner<'a> {
    abi: &'a Abi<'a>,
    hard_float: bool,
    used_core_regs: u8,
    /// Bit `n` is set while `sn` is free, for `s0` to `s15`.
    free_singles: u32,
    stack_size: u32,
    /// An `f64` part is split between `r3` and the stack, which no [`Location`] can describe.
    has_split_double: bool,
    locations: Locations,
}

impl ArgumentAssigner<'_> {
    fn assign_param(&mut self, param: &Param) {
        let types = self.abi.types;
        if let Some(size) = param.by_value {
            return self.assign_by_value(
                size,
                param.stack_align.or(param.pointee_align).unwrap_or(Align::WORD),
            );
        }
        if param.nest {
            return self.locations.push(Location::Reg(reg::R12));
        }
        let fields = self.abi.flatten_type(param.ty);
        let Some(first) = fields.first() else { return };
        let is_homogeneous = fields.iter().all(|field| self.is_same_base_type(field.ty, first.ty));
        let align = param.stack_align.unwrap_or(types.get_abi_align(first.ty));
        match self.count_single_regs(first.ty) {
            Some(singles) if is_homogeneous && fields.len() <= 4 => {
                self.assign_float_regs(&fields, singles, align)
            }
            None if is_homogeneous && matches!(param.ty, Type::Aggregate(_)) => {
                self.assign_words(&fields, align)
            }
            _ => {
                for field in fields.chunks(1) {
                    let align = types.get_abi_align(field[0].ty);
                    match self.count_single_regs(field[0].ty) {
                        Some(singles) => self.assign_float_regs(field, singles, align),
                        None => self.assign_words(field, align),
                    }
                }
            }
        }
    }

    /// In a homogeneous aggregate, vectors of one size count as one type, and so do floats.
    fn is_same_base_type(&self, first: Type, second: Type) -> bool {
        use Type::{Float, V128, Vector};
        match (first, second) {
            (Vector(..) | V128, Vector(..) | V128) | (Float(_), Float(_)) => {
                self.abi.types.get_bit_width(first) == self.abi.types.get_bit_width(second)
            }
            _ => first == second,
        }
    }

    /// The number of S registers that `ty` occupies, if it is passed in floating-point registers.
    fn count_single_regs(&self, ty: Type) -> Option<u32> {
        let bits = self.abi.types.get_bit_width(ty) as u32;
        match ty {
            _ if !self.hard_float => None,
            Type::Float(FloatType::Quad) => None,
            Type::Float(_) => Some(bits.div_ceil(32)),
            Type::Vector(..) | Type::V128 if bits == 64 || bits == 128 => Some(bits / 32),
            _ => None,
        }
    }

    /// Assigns the homogeneous `fields`, of `singles` S registers each, to the lowest free range of
    /// registers, or else all of them to the stack.
    fn assign_float_regs(&mut self, fields: &[FlattenedField], singles: u32, align: Align) {
        let mask = (1 << (singles * fields.len() as u32)) - 1;
        let fits = |first: &u32| self.free_singles >> first & mask == mask;
        let Some(first) = (0..16).step_by(singles as usize).find(fits) else {
            self.free_singles = 0;
            self.align_stack(align);
            return fields
                .iter()
                .for_each(|field| self.assign_field(field, Self::allocate_stack_word));
        };
        self.free_singles &= !(mask << first);
        for (field, first) in fields.iter().zip((first as u8..).step_by(singles as usize)) {
            match field.part_type {
                Type::F64 => self.locations.push(Location::Reg(reg::d(first / 2))),
                Type::V128 => self.locations.push(Location::Reg(reg::q(first / 4))),
                // The words of a D register are least significant first in either byte order, but
                // the first of two D registers holds the lower address.
                _ => {
                    let swap =
                        if singles == 4 && self.abi.types.layout().big_endian { 2 } else { 0 };
                    let words =
                        (0..singles as u8).map(|word| Location::Reg(reg::s(first + (word ^ swap))));
                    self.locations.extend(words);
                }
            }
        }
    }

    fn assign_words(&mut self, fields: &[FlattenedField], align: Align) {
        let words = fields.iter().map(count_words).sum();
        self.align_for_words(words, align);
        fields.iter().for_each(|field| self.assign_field(field, Self::allocate_word));
    }

    fn assign_by_value(&mut self, size: u32, align: Align) {
        let words = size.div_ceil(4);
        self.align_for_words(words, align);
        let reg_count = words.min(4 - u32::from(self.used_core_regs)) as u8;
        let object = ByValue {
            first_reg: self.used_core_regs,
            reg_count,
            stack_offset: self.stack_size,
            size,
            align,
        };
        self.used_core_regs += reg_count;
        self.stack_size =
            self.stack_size.saturating_add((words - u32::from(reg_count)).saturating_mul(4));
        self.locations.push(Location::ByValue(object));
    }

    /// Skips the registers and stack padding that a value of `words` words cannot use. The value
    /// may be split between `r3` and the stack only while the stack is unused.
    fn align_for_words(&mut self, words: u32, align: Align) {
        if align >= Align::DOUBLEWORD {
            self.used_core_regs = self.used_core_regs.next_multiple_of(2);
        }
        if words > 4 - u32::from(self.used_core_regs) && self.stack_size != 0 {
            self.used_core_regs = 4;
        }
        if self.used_core_regs == 4 {
            self.align_stack(align);
        }
    }

    fn align_stack(&mut self, align: Align) {
        self.stack_size =
            align.min(STACK_ALIGN).round_up(self.stack_size.into()).try_into().unwrap_or(u32::MAX);
    }

    fn allocate_word(&mut self) -> Location {
        if self.used_core_regs == 4 {
            return self.allocate_stack_word();
        }
        self.used_core_regs += 1;
        Location::Reg(reg::r(self.used_core_regs - 1))
    }

    fn allocate_stack_word(&mut self) -> Location {
        let offset = self.stack_size;
        self.stack_size = offset.saturating_add(4);
        Location::Stack(offset)
    }

    /// Assigns `field` consecutive words from `allocate`, in memory order.
    fn assign_field(&mut self, field: &FlattenedField, allocate: fn(&mut Self) -> Location) {
        let mut words: Locations = (0..count_words(field)).map(|_| allocate(self)).collect();
        let first_in_memory = words[0];
        if self.abi.types.layout().big_endian {
            words.reverse();
        }
        match (field.part_type, &words[..]) {
            (Type::F64, &[Location::Reg(low), Location::Reg(high)]) => {
                self.locations.push(Location::Pair(low, high))
            }
            (Type::F64, _) => {
                self.has_split_double |= !first_in_memory.is_in_memory();
                self.locations.push(first_in_memory)
            }
            _ => self.locations.extend(words),
        }
    }
}

fn count_words(field: &FlattenedField) -> u32 {
    if field.part_type == Type::F64 { 2 } else { field.part_count }
}
