//! The ABI description of an object: the ELF header flags and `.MIPS.abiflags`.

use halfword_mc::{EncodedFragment, Error, Object, Section, SectionFlags, SectionType};
use object::elf::*;

use crate::function_context::{Platform, Subtarget};

const SHT_MIPS_ABIFLAGS: SectionType = SectionType(0x7000_002a);
const ABIFLAGS_BYTES: u32 = 24;

/// The values of `fp_abi`.
#[derive(Clone, Copy, PartialEq)]
enum FloatAbi {
    /// The object has no code that depends on the floating-point ABI.
    Any = 0,
    Fp32 = 1,
    Soft = 3,
    Fpxx = 5,
    Fp64 = 6,
    Fp64NoOddSingles = 7,
}

/// Records the ABI in `object`. If `has_code` is false, the object links with others of any
/// floating-point ABI.
pub fn emit_abi_flags(
    object: &mut Object,
    platform: Platform,
    subtarget: Subtarget,
    has_code: bool,
) -> Result<(), Error> {
    let Subtarget { odd_singles, nan_2008, .. } = subtarget;
    let abi_calls = subtarget.abi_calls || platform.is_pic;
    let float_abi = match subtarget {
        Subtarget { hard_float: false, .. } => FloatAbi::Soft,
        _ if !has_code => FloatAbi::Any,
        Subtarget { fpxx: true, .. } => FloatAbi::Fpxx,
        Subtarget { fp64: true, odd_singles: true, .. } => FloatAbi::Fp64,
        Subtarget { fp64: true, .. } => FloatAbi::Fp64NoOddSingles,
        _ => FloatAbi::Fp32,
    };
    let is_fp64 = matches!(float_abi, FloatAbi::Fp64 | FloatAbi::Fp64NoOddSingles);
    if let Some(printer) = object.printer() {
        let directives = [
            (float_abi == FloatAbi::Soft, ".module\tsoftfloat"),
            (float_abi == FloatAbi::Fp32, ".module\tfp=32"),
            (matches!(float_abi, FloatAbi::Fpxx | FloatAbi::Any), ".module\tfp=xx"),
            (is_fp64, ".module\tfp=64"),
            (!odd_singles, ".module\tnooddspreg"),
            (nan_2008, ".nan\t2008"),
            (abi_calls, ".abicalls"),
            (!platform.is_pic, ".option\tpic0"),
            (true, ".set\tmips32r2"),
            (true, ".set\tnoreorder"),
            (true, ".set\tnomacro"),
            (true, ".set\tnoat"),
        ];
        for (_, directive) in directives.into_iter().filter(|&(applies, _)| applies) {
            printer.print_str("\t").print_str(directive).end_line();
        }
        return Ok(());
    }
    let optional_flags =
        [(abi_calls, EF_MIPS_CPIC), (platform.is_pic, EF_MIPS_PIC), (nan_2008, EF_MIPS_NAN2008)];
    let optional_flags: u32 =
        optional_flags.into_iter().filter_map(|(applies, flag)| applies.then_some(flag)).sum();
    object.set_elf_flags(EF_MIPS_ARCH_32R2 | EF_MIPS_ABI_O32 | EF_MIPS_NOREORDER | optional_flags);

    // A version, the level and release, then the sizes of each bank's registers: none, 32 or 64 bits.
    let float_size =
        if matches!(float_abi, FloatAbi::Soft | FloatAbi::Any) { 0 } else { 1 + u8::from(is_fp64) };
    let mut bytes = vec![0, 0, 32, 2, 1, float_size, 0, float_abi as u8];
    bytes.resize(ABIFLAGS_BYTES as usize, 0);
    object.output().endian.write(&mut bytes[16..20], (odd_singles && float_size > 0).into());
    let header = Section::new(".MIPS.abiflags", SHT_MIPS_ABIFLAGS, SectionFlags::ALLOC);
    let section = object.get_or_add_section(Section { entry_size: ABIFLAGS_BYTES, ..header });
    object.append_fragment(section, 8, EncodedFragment::from_data(bytes, ABIFLAGS_BYTES.into())?)
}
