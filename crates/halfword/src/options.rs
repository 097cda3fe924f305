//! The library's compilation options. The command has additional ones, for debugging Halfword.

use std::num::NonZeroUsize;

use halfword_codegen as internal;

/// The output kind and the target. Start from [`Options::default`], which produces an object that
/// is optimised for speed, with static relocation, for the module's target.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The optimisation level.
    pub level: Level,
    /// An object or assembly text.
    pub output: OutputKind,
    /// A triple such as `thumbv7em-none-eabihf`, which overrides the module's.
    pub triple: Option<String>,
    /// A CPU such as `cortex-m4`, for functions without a `target-cpu` attribute.
    pub cpu: Option<String>,
    /// Features to add or remove, such as `+dsp,-fp64`.
    pub features: String,
    /// How floating-point arguments are passed. `None` selects the triple's default.
    pub float_abi: Option<FloatAbi>,
    /// Which addresses are known when the program is linked.
    pub relocation_model: RelocationModel,
    /// Whether each function gets a section of its own.
    pub function_sections: bool,
    /// Whether each variable gets a section of its own.
    pub data_sections: bool,
    /// Whether functions of different input sections may call one outlined function, or be merged.
    /// The linker script must then keep these sections together.
    pub shares_code_across_sections: bool,
    /// Whether variables of different input sections may be merged into one of those sections.
    pub shares_data_across_sections: bool,
    /// The maximum number of threads. `None` allows one for each core.
    pub threads: Option<NonZeroUsize>,
}

/// The optimisation level.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Level {
    /// `-O0`: compile quickly, to code that follows its source.
    None,
    /// `-O1` to `-O3`: fast code, except in functions marked `optsize` or `minsize`.
    #[default]
    Speed,
    /// `-Os`: small code, unless that slows down loops.
    Size,
    /// `-Oz`: the smallest code.
    MinSize,
}

/// What a compilation produces.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum OutputKind {
    /// A relocatable ELF file.
    #[default]
    Object,
    /// Text for a GNU-compatible assembler.
    Assembly,
}

/// How floating-point arguments and results are passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FloatAbi {
    /// In integer registers. Arithmetic still uses the FPU, if there is one.
    Soft,
    /// In floating-point registers.
    Hard,
}

/// Which addresses are known when the program is linked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum RelocationModel {
    /// All of them.
    #[default]
    Static,
    /// None, and the object may become part of a shared library.
    Pic,
    /// None, and the object becomes part of an executable.
    Pie,
    /// Code and constants are position-independent, and are addressed relative to the program
    /// counter.
    Ropi,
    /// Writable data is position-independent, and is addressed relative to a base register.
    Rwpi,
    /// Both are position-independent, and may be loaded separately.
    RopiRwpi,
}

impl Options {
    pub(crate) fn to_internal(&self) -> internal::Options {
        internal::Options {
            level: match self.level {
                Level::None => internal::Level::None,
                Level::Speed => internal::Level::Speed,
                Level::Size => internal::Level::Size,
                Level::MinSize => internal::Level::MinSize,
            },
            output: match self.output {
                OutputKind::Object => internal::OutputKind::Object,
                OutputKind::Assembly => internal::OutputKind::Assembly,
            },
            triple: self.triple.clone(),
            cpu: self.cpu.clone(),
            features: self.features.clone(),
            float_abi: self.float_abi.map(|abi| match abi {
                FloatAbi::Soft => internal::FloatAbi::Soft,
                FloatAbi::Hard => internal::FloatAbi::Hard,
            }),
            relocation_model: match self.relocation_model {
                RelocationModel::Static => internal::RelocationModel::Static,
                RelocationModel::Pic => internal::RelocationModel::Pic,
                RelocationModel::Pie => internal::RelocationModel::Pie,
                RelocationModel::Ropi => internal::RelocationModel::Ropi,
                RelocationModel::Rwpi => internal::RelocationModel::Rwpi,
                RelocationModel::RopiRwpi => internal::RelocationModel::RopiRwpi,
            },
            function_sections: self.function_sections,
            data_sections: self.data_sections,
            shares_code_across_sections: self.shares_code_across_sections,
            shares_data_across_sections: self.shares_data_across_sections,
            threads: self.threads,
            ..Default::default()
        }
    }
}
