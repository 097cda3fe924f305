//! The intrinsics that lower to libm calls.

use halfword_ir::{FloatType, Intrinsic, Op, Type};

use super::{FloatValue, IntValue, MemoryLocation};
use crate::legalize::Libcall;
use crate::legalize::builder::Builder;

/// The libm function for `intrinsic`, if its operands and result all have the same format.
pub fn get_function_name(intrinsic: Intrinsic) -> Option<&'static str> {
    use Intrinsic::*;
    Some(match intrinsic {
        Sqrt => "sqrt",
        Fma => "fma",
        MinNum => "fmin",
        MaxNum => "fmax",
        Floor => "floor",
        Ceil => "ceil",
        FTrunc => "trunc",
        Rint => "rint",
        NearbyInt => "nearbyint",
        Round => "round",
        RoundEven => "roundeven",
        Sin => "sin",
        Cos => "cos",
        Tan => "tan",
        Asin => "asin",
        Acos => "acos",
        Atan => "atan",
        Atan2 => "atan2",
        Sinh => "sinh",
        Cosh => "cosh",
        Tanh => "tanh",
        Exp => "exp",
        Exp2 => "exp2",
        Exp10 => "exp10",
        Log => "log",
        Log2 => "log2",
        Log10 => "log10",
        Pow => "pow",
        _ => return None,
    })
}

/// Intrinsics that mix types or have two results.
impl Builder<'_> {
    /// Extends a 16-bit `float` to single precision, the narrowest format that libm supports.
    pub fn promote_float(&mut self, float: &FloatValue) -> FloatValue {
        if float.format.bits() == 16 {
            self.convert_float(float, FloatType::Single)
        } else {
            float.clone()
        }
    }

    /// `PowI` or `Ldexp`.
    pub fn expand_powi_or_ldexp(
        &mut self,
        intrinsic: Intrinsic,
        float: &FloatValue,
        exponent: &IntValue,
    ) -> FloatValue {
        let FloatValue { format, parts } = self.promote_float(float);
        let libcall = match intrinsic {
            Intrinsic::PowI => Libcall::IntegerPower(format),
            _ => Libcall::Math("ldexp", format),
        };
        let (ty, exponent) = (Type::Float(format), self.saturate(exponent, 32, true));
        let parts =
            self.emit_pure_libcall(libcall, ty, &[(ty, &parts), (Type::I32, &exponent.words)]);
        self.convert_float(&FloatValue { format, parts }, float.format)
    }

    /// `LRound` or `LRint`.
    pub fn round_to_int(
        &mut self,
        intrinsic: Intrinsic,
        float: &FloatValue,
        bits: u32,
    ) -> IntValue {
        let FloatValue { format, parts } = self.promote_float(float);
        let name = match (intrinsic, bits) {
            (Intrinsic::LRound, ..=32) => "lround",
            (Intrinsic::LRound, _) => "llround",
            (_, ..=32) => "lrint",
            _ => "llrint",
        };
        let ty = if bits <= 32 { Type::I32 } else { Type::I64 };
        let words = self.emit_pure_libcall(
            Libcall::Math(name, format),
            ty,
            &[(Type::Float(format), &parts)],
        );
        self.resize_int(&IntValue::new(self.get_bit_width(ty), words), bits, true)
    }

    pub fn expand_sincos(&mut self, float: &FloatValue) -> [FloatValue; 2] {
        let operands = std::slice::from_ref(float);
        [Intrinsic::Sin, Intrinsic::Cos]
            .map(|function| self.expand_float_op(Op::Intrinsic(function), operands))
    }

    /// The significand and the exponent.
    pub fn expand_frexp(&mut self, float: &FloatValue, bits: u32) -> (FloatValue, IntValue) {
        let (significand, location) = self.call_with_output_pointer("frexp", float, Type::I32);
        let exponent = self.load_int(location, 32, true);
        (significand, self.resize_int(&exponent, bits, true))
    }

    /// The fractional and the integral part.
    pub fn expand_modf(&mut self, float: &FloatValue) -> [FloatValue; 2] {
        let format = if float.format.bits() == 16 { FloatType::Single } else { float.format };
        let (fraction, location) =
            self.call_with_output_pointer("modf", float, Type::Float(format));
        let integral = FloatValue { format, parts: self.load_value(location, Type::Float(format)) };
        [fraction, self.convert_float(&integral, float.format)]
    }

    fn call_with_output_pointer(
        &mut self,
        name: &'static str,
        float: &FloatValue,
        output_type: Type,
    ) -> (FloatValue, MemoryLocation) {
        let FloatValue { format, parts } = self.promote_float(float);
        let (ty, location) = (Type::Float(format), self.create_stack_temporary(output_type));
        let arguments = [(ty, &parts[..]), (Type::Ptr, &[location.address])];
        let parts = self.emit_memory_libcall(Libcall::Math(name, format), ty, &arguments);
        (self.convert_float(&FloatValue { format, parts }, float.format), location)
    }
}
