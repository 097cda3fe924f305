//! The context in which one function is compiled: module, subtarget and optimisation level.

use halfword_codegen::SubtargetInfo;
use halfword_codegen::legalize::{ActionTable, LegalityInfo, LegalizeAction, Operation};
use halfword_codegen::{Error, FloatAbi, Options};
use halfword_ir::{Attributes, FloatType, FunctionDecl, Type};

use crate::features::{Feature, Features};

/// Properties of the whole object.
#[derive(Clone, Copy, Debug)]
pub struct Platform {
    pub big_endian: bool,
    /// Addresses come from the global offset table.
    pub is_pic: bool,
    /// Some function needs an unwind table.
    pub has_unwind_tables: bool,
}

/// The properties that a CPU name and feature list select.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Subtarget {
    pub hard_float: bool,
    /// The code must work with both 32-bit and 64-bit floating-point registers.
    pub fpxx: bool,
    /// Floating-point registers have 64 bits.
    pub fp64: bool,
    pub odd_singles: bool,
    /// Quiet NaNs have the top bit of their fraction set.
    pub nan_2008: bool,
    /// `abs.fmt` changes nothing but the sign, even of a NaN.
    pub abs_2008: bool,
    pub multiply_add: bool,
    /// The object follows the conventions of shared libraries, so that it may call them.
    pub abi_calls: bool,
    pub long_calls: bool,
}

impl Subtarget {
    /// The CPU in `attributes` overrides that in `options`, but the features in `options` override
    /// those in `attributes`.
    pub fn new(attributes: &Attributes, options: &Options) -> Result<Subtarget, Error> {
        let cpu = attributes.get("target-cpu").or(options.cpu.as_deref()).unwrap_or("");
        if !matches!(cpu, "" | "generic" | "mips32r2" | "mips32r3" | "mips32r5" | "p5600") {
            return Err(Error::unsupported(format!("the CPU `{cpu}`")));
        }
        let lists = [attributes.get("target-features").unwrap_or(""), &options.features];
        let features = Features::parse(&lists)?;
        let has_feature = |feature| features.contains(feature);
        if let Some(name) =
            ["mips16", "micromips"].iter().find(|name| attributes.get(name).is_some())
        {
            return Err(Error::unsupported(format!("the feature `{name}`")));
        }
        let is_soft = has_feature(Feature::SoftFloat)
            || attributes.get("use-soft-float") == Some("true")
            || options.float_abi == Some(FloatAbi::Soft);
        Ok(Subtarget {
            hard_float: !is_soft,
            fpxx: has_feature(Feature::Fpxx),
            fp64: has_feature(Feature::Fp64),
            odd_singles: !has_feature(Feature::NoOddSingles),
            nan_2008: has_feature(Feature::Nan2008),
            abs_2008: has_feature(Feature::Abs2008),
            multiply_add: !has_feature(Feature::NoMadd4),
            abi_calls: !has_feature(Feature::NoAbiCalls),
            long_calls: has_feature(Feature::LongCalls),
        })
    }
}

impl SubtargetInfo for Subtarget {
    type Platform = Platform;

    fn get_legality(self, _: Platform, _: &FunctionDecl) -> LegalityInfo {
        use LegalizeAction::{Expand, Legal};
        use Operation::*;
        let floats = [Type::F32, Type::F64, Type::Float(FloatType::Quad)];
        let actions = ActionTable::BASELINE
            .with_action(
                Legal,
                &[Divide, WideningMultiply, CountLeadingZeros, ByteSwap],
                &[Type::I32],
            )
            .with_action_if(self.hard_float, Legal, FloatArithmetic, &[Type::F32, Type::F64])
            // Without `nan2008`, `fmin` and `fmax` treat LLVM's quiet NaN as signalling and return it.
            .with_action_if(!self.nan_2008, Expand, FloatMinMax, &floats);
        LegalityInfo {
            actions,
            cheap_select: true,
            unaligned_access: true,
            atomic_update_bytes: 4,
            inline_stores_for_speed: 16,
            ..LegalityInfo::MINIMAL
        }
    }
}

pub type FunctionContext<'a> = halfword_codegen::FunctionContext<'a, Subtarget>;
