//! The o32 calling convention.
//!
//! Arguments are laid out like the members of a structure, each at least a word. The first four
//! words are passed in `$a0` to `$a3`, and the caller reserves stack space for them. If the first
//! argument, or the first two, are floats and the function is not variadic, they are passed in
//! `$f12` and `$f14`.

use halfword_codegen::Error;
use halfword_codegen::abi::{
    ArgumentLayout, ByValue, CallingConvention, IndirectResult, Location, Locations,
};
use halfword_codegen::c_abi::{AbiClassifier, PassMode, is_composite, pass_in_words};
use halfword_codegen::legalize::{FlattenedField, LegalityInfo, flatten_type};
use halfword_ir::{Align, CallConv, ElementType, Signature, Type, Types};
use halfword_mc::{PhysReg, RegUnitSet};

use crate::Mips;
use crate::isa::reg::{self, RegBank};

pub const STACK_ALIGN: Align = Align::DOUBLEWORD;
/// The stack space that the caller reserves for `$a0` to `$a3`.
const ARGUMENT_AREA_BYTES: u32 = 16;

/// `$s0` to `$s7`, `$fp`, and `$f20` to `$f31`.
pub const CALLEE_SAVED: RegUnitSet = RegUnitSet(0xfc00_40ff_0000);
/// `$at` to `$t9`, `$gp`, `$ra`, and `$f0` to `$f19`.
pub const CALL_CLOBBERED: RegUnitSet = RegUnitSet(0x03ff_9300_fffe);

pub static O32: CallingConvention = CallingConvention {
    argument_registers: &[reg::A0, reg::A1, reg::A2, reg::A3],
    result_registers: &[reg::V0, reg::V1, reg::A0, reg::A1],
    exception_registers: [reg::A0, reg::A1],
    return_address: reg::RA,
    stack_pointer: reg::SP,
    clobbers: CALL_CLOBBERED,
    shadow_area_bytes: ARGUMENT_AREA_BYTES,
    stack_align: STACK_ALIGN,
    argument_area_align: STACK_ALIGN,
    indirect_result: IndirectResult {
        pointer: reg::A0,
        returned_pointer: Some(reg::V0),
        min_slot_align: STACK_ALIGN,
        assumed_align: Align::WORD,
    },
};

fn get_float_register(field: FlattenedField, number: u8) -> Option<PhysReg> {
    match field.part_type {
        Type::F32 => Some(RegBank::Single.register(number)),
        Type::F64 => Some(RegBank::Double.register(number)),
        _ => None,
    }
}

/// Assigns a location to each argument and result of `signature`.
pub fn compute_argument_layout(
    types: &Types,
    legality: &LegalityInfo,
    signature: &Signature,
) -> Result<ArgumentLayout, Error> {
    if !matches!(signature.conv, CallConv::C | CallConv::Fast | CallConv::Cold) {
        return Err(Error::unsupported(format!("the calling convention {:?}", signature.conv)));
    }
    let big_endian = types.layout().big_endian;
    let results =
        assign_result_locations(&flatten_type(types, legality, signature.result.ty), big_endian);
    let (mut arguments, mut padded_arguments) = (Locations::new(), Vec::new());
    // An indirect result's address takes the first word.
    let mut end: u64 = if results.is_none() { 4 } else { 0 };
    let mut float_numbers = [12, 14]
        .into_iter()
        .take(if end == 0 && signature.fixed_param_count.is_none() { 2 } else { 0 });
    let mut allocate = |bytes: u64, align: Align| {
        let start = align.clamp(Align::WORD, STACK_ALIGN).round_up(end);
        end = Align::WORD.round_up(start + bytes);
        start as u32
    };
    for param in &signature.params {
        if let Some(size) = param.by_value {
            float_numbers.by_ref().for_each(drop);
            let align = param.pointee_align.unwrap_or(Align::WORD);
            let start = allocate(size.into(), align);
            let stack_offset = start.max(ARGUMENT_AREA_BYTES);
            let reg_count = size.min(stack_offset - start).div_ceil(4) as u8;
            let first_reg = if reg_count == 0 { 4 } else { (start / 4) as u8 };
            arguments.push(Location::ByValue(ByValue {
                first_reg,
                reg_count,
                stack_offset,
                size,
                align,
            }));
            continue;
        }
        // In big-endian code the trailing bytes of a structure keep their addresses in their word.
        if let Type::Int(bits @ ..32) = param.ty
            && param.in_register
            && big_endian
        {
            padded_arguments.push((arguments.len(), 32 - bits as u8));
        }
        for field in flatten_type(types, legality, param.ty) {
            let start = allocate(4 * u64::from(field.word_count()), types.get_abi_align(field.ty));
            let word_offset = |index: u32| {
                start + 4 * if big_endian { field.word_count() - 1 - index } else { index }
            };
            match float_numbers.next().and_then(|number| get_float_register(field, number)) {
                Some(float) => arguments.push(Location::Reg(float)),
                None => {
                    float_numbers.by_ref().for_each(drop);
                    assign_word_locations(&mut arguments, field, start, word_offset);
                }
            }
        }
    }
    let too_large_error = || Error::unsupported("a call with more than 512 MiB of arguments");
    let end = u32::try_from(end).ok().filter(|&end| end <= 1 << 29).ok_or_else(too_large_error)?;
    let (core_reg_count, stack_bytes) =
        ((end.min(ARGUMENT_AREA_BYTES) / 4) as u8, end.max(ARGUMENT_AREA_BYTES));
    Ok(ArgumentLayout { arguments, results, core_reg_count, stack_bytes, padded_arguments })
}

/// Appends the integer register or stack locations of `field`. `word_offset` gives the offset of
/// each of its words, counted from the least significant.
fn assign_word_locations(
    locations: &mut Locations,
    field: FlattenedField,
    start: u32,
    word_offset: impl Fn(u32) -> u32,
) {
    let register = |index| O32.argument_registers[word_offset(index) as usize / 4];
    match field.part_type {
        Type::F64 if start < ARGUMENT_AREA_BYTES => {
            locations.push(Location::Pair(register(0), register(1)))
        }
        Type::F64 => locations.push(Location::Stack(start)),
        _ => locations.extend((0..field.part_count).map(|index| match word_offset(index) {
            ..ARGUMENT_AREA_BYTES => Location::Reg(register(index)),
            offset => Location::Stack(offset),
        })),
    }
}

/// Assigns result registers: up to four words and two floats. Returns `None` if `fields` must be
/// returned in memory.
fn assign_result_locations(fields: &[FlattenedField], big_endian: bool) -> Option<Locations> {
    let mut words = O32.result_registers.iter().copied();
    let (mut float_numbers, mut locations) = ([0, 2].into_iter(), Locations::new());
    for &field in fields {
        let first = locations.len();
        for _ in 0..field.part_count {
            locations.push(Location::Reg(match field.part_type {
                Type::I32 => words.next()?,
                _ => get_float_register(field, float_numbers.next()?)?,
            }));
        }
        if big_endian {
            locations[first..].reverse();
        }
    }
    Some(locations)
}

/// Aggregates and vectors never use floating-point registers. Of them, only integer vectors of up to
/// 16 bytes are returned in registers.
impl AbiClassifier for Mips {
    fn classify_argument(&self, types: &Types, ty: Type, _is_variadic: bool) -> PassMode {
        match is_composite(ty) || matches!(ty, Type::Vector(..)) {
            true => pass_in_words(types, ty),
            false => PassMode::Direct,
        }
    }

    fn classify_result(&self, types: &Types, ty: Type, _is_variadic: bool) -> PassMode {
        match ty {
            Type::Vector(..) if types.get_alloc_size(ty) > 16 => PassMode::Indirect,
            Type::Vector(ElementType::Float(_), _) => PassMode::Indirect,
            Type::Vector(..) => pass_in_words(types, ty),
            _ if is_composite(ty) => PassMode::Indirect,
            _ => PassMode::Direct,
        }
    }
}
