//! The libcalls of the Run-time ABI for the Arm Architecture that both libgcc and Rust's
//! `compiler_builtins` provide. They take floats in core registers, regardless of the float ABI.

mod half_conversions;

use halfword_codegen::legalize::{Libcall, LibcallInfo};
use halfword_ir::{Align, CallConv, FloatType};

pub use self::half_conversions::define_half_conversions;

/// The implementation of `libcall` on bare-metal targets, for
/// [`LegalityInfo`](halfword_codegen::legalize::LegalityInfo).
pub fn get_bare_metal_libcall(libcall: Libcall) -> Option<LibcallInfo> {
    get_memory_libcall_name(libcall)
        .map(make_aeabi_libcall)
        .or_else(|| get_gnu_eabi_libcall(libcall))
}

/// The implementation of `libcall` on bare-metal targets under `-meabi gnu`, where the memory
/// functions have only their C library names.
pub fn get_gnu_eabi_libcall(libcall: Libcall) -> Option<LibcallInfo> {
    use FloatType::{Half, Single};
    let name = match libcall {
        Libcall::ConvertFloat { from: Half, to: Single } => half_conversions::HALF_TO_SINGLE,
        Libcall::ConvertFloat { from: Single, to: Half } => half_conversions::SINGLE_TO_HALF,
        _ => return get_hosted_libcall(libcall),
    };
    Some(LibcallInfo { name: name.into(), conv: CallConv::SoftFloat })
}

/// The implementation of `libcall` on GNU/Linux, where the C library's memory functions are the
/// fastest.
pub fn get_hosted_libcall(libcall: Libcall) -> Option<LibcallInfo> {
    use FloatType::{Double, Half, Single};
    let named =
        |name: &'static str| Some(LibcallInfo { name: name.into(), conv: CallConv::SoftFloat });
    match libcall {
        Libcall::ConvertFloat { from: Half, to: Single } => named("__gnu_h2f_ieee"),
        Libcall::ConvertFloat { from: Single, to: Half } => named("__gnu_f2h_ieee"),
        // The libraries share no name for this conversion, so legalisation converts via single
        // precision.
        Libcall::ConvertFloat { from: Double, to: Half } => None,
        Libcall::EndCleanup => named("__cxa_end_cleanup"),
        Libcall::Remainder { .. } | Libcall::Divide { bits: 64, .. } => None,
        _ => get_arithmetic_libcall_name(libcall)
            .map(make_aeabi_libcall)
            .or_else(|| libcall.get_generic_info()),
    }
}

/// Whether the function `name` resumes unwinding. It assumes that the stack pointer at its call is
/// that of the function with the landing pad, so no other frame may come between them.
pub fn resumes_unwinding(name: &[u8]) -> bool {
    matches!(name, b"_Unwind_Resume" | b"__cxa_end_cleanup")
}

fn make_aeabi_libcall(name: String) -> LibcallInfo {
    LibcallInfo { name: format!("__aeabi_{name}").into(), conv: CallConv::SoftFloat }
}

fn get_memory_libcall_name(libcall: Libcall) -> Option<String> {
    let (name, align) = match libcall {
        Libcall::MemCopy(align) => ("memcpy", align),
        Libcall::MemMove(align) => ("memmove", align),
        Libcall::MemFill(align) => ("memset", align),
        Libcall::MemClear(align) => ("memclr", align),
        _ => return None,
    };
    Some(match align.min(Align::DOUBLEWORD) {
        align if align < Align::WORD => name.into(),
        align => format!("{name}{}", align.bytes()),
    })
}

fn get_arithmetic_libcall_name(libcall: Libcall) -> Option<String> {
    let letter = |float| match float {
        FloatType::Single => Some('f'),
        FloatType::Double => Some('d'),
        _ => None,
    };
    let int = |bits, signed| match (bits, signed) {
        (32, true) => "i",
        (32, false) => "ui",
        (_, true) => "l",
        (_, false) => "ul",
    };
    Some(match libcall {
        Libcall::Divide { bits, signed } => format!("{}div", int(bits, signed)),
        Libcall::DivideWithRemainder { bits, signed } => format!("{}divmod", int(bits, signed)),
        Libcall::Multiply64 => "lmul".into(),
        Libcall::ShiftLeft64 => "llsl".into(),
        Libcall::ShiftRight64 { signed: false } => "llsr".into(),
        Libcall::ShiftRight64 { signed: true } => "lasr".into(),
        Libcall::Arithmetic(operation, float) => format!("{}{}", letter(float)?, operation.name()),
        Libcall::Test(relation, float) => format!("{}cmp{}", letter(float)?, relation.name()),
        Libcall::ConvertFloat { from, to } => format!("{}2{}", letter(from)?, letter(to)?),
        Libcall::FloatToInt { from, bits, signed } => {
            format!("{}2{}z", letter(from)?, int(bits, signed))
        }
        Libcall::IntToFloat { bits, signed, to } => {
            format!("{}2{}", int(bits, signed), letter(to)?)
        }
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use halfword_codegen::legalize::{FloatArithmeticOp, FloatRelation};

    use super::*;

    #[test]
    fn libcall_names_match_run_time_abi() {
        use FloatType::{Double, Quad, Single};
        let names = [
            (Libcall::Divide { bits: 32, signed: false }, "__aeabi_uidiv"),
            (Libcall::DivideWithRemainder { bits: 64, signed: true }, "__aeabi_ldivmod"),
            (Libcall::Arithmetic(FloatArithmeticOp::Div, Double), "__aeabi_ddiv"),
            (Libcall::Arithmetic(FloatArithmeticOp::Div, Quad), "__divtf3"),
            (Libcall::Test(FloatRelation::Unordered, Single), "__aeabi_fcmpun"),
            (Libcall::FloatToInt { from: Double, bits: 64, signed: false }, "__aeabi_d2ulz"),
            (Libcall::IntToFloat { bits: 32, signed: true, to: Single }, "__aeabi_i2f"),
            (Libcall::MemClear(Align::DOUBLEWORD), "__aeabi_memclr8"),
            (Libcall::MemCopy(Align::HALFWORD), "__aeabi_memcpy"),
        ];
        for (libcall, name) in names {
            assert_eq!(get_bare_metal_libcall(libcall).unwrap().name, name);
        }
        assert_eq!(get_hosted_libcall(Libcall::MemCopy(Align::WORD)).unwrap().name, "memcpy");
        assert_eq!(get_hosted_libcall(Libcall::MemFill(Align::WORD)), None);
    }
}
