//! The compilation options that the input does not record. The `halfword` crate has public
//! counterparts of most, and documents each value.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;

pub use halfword_mc::Compression;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub level: Level,
    pub output: OutputKind,
    /// Replaces the module's triple.
    pub triple: Option<String>,
    /// The CPU of functions without a `target-cpu` attribute.
    pub cpu: Option<String>,
    /// Such as `+dsp,-fp64`, applied after a function's `target-features`.
    pub features: String,
    /// `None` selects the triple's default.
    pub float_abi: Option<FloatAbi>,
    pub relocation_model: RelocationModel,
    /// Each function gets a section of its own.
    pub function_sections: bool,
    /// Each variable gets a section of its own.
    pub data_sections: bool,
    /// Whether `unreachable` is lowered to a trap.
    pub trap_unreachable: bool,
    /// Whether that trap is omitted after a `noreturn` call.
    pub no_trap_after_noreturn: bool,
    /// For functions that have no `"frame-pointer"` attribute.
    pub frame_pointer: FramePointer,
    /// Whether an outlined function may have callers in different input sections, and identical
    /// functions of different input sections may be merged.
    pub shares_code_across_sections: bool,
    /// Whether variables of different input sections may be merged.
    pub shares_data_across_sections: bool,
    /// Whether the report gets a copy of the object with markers for a placement check.
    pub builds_placement_probe: bool,
    pub object: ObjectOptions,
    pub assembler: AssemblerOptions,
    /// Whether libcalls for memory have the C library's names instead of the EABI's (`-meabi gnu`).
    pub uses_gnu_eabi: bool,
    /// Whether the program is single-threaded, so that atomic operations may be non-atomic.
    pub is_single_threaded: bool,
    /// The alignment of the first block of each loop, in functions that are optimised for speed.
    pub loop_alignment: Option<halfword_ir::Align>,
    /// Unknown attributes, module flags and kinds of metadata that are not to be reported.
    pub ignored_names: Vec<String>,
    /// The passes that are skipped.
    pub disabled_passes: Vec<OptionalPass>,
    pub stress_modes: Vec<StressMode>,
    /// `None` means one for each core.
    pub threads: Option<NonZeroUsize>,
    /// Whether to verify the result of every pass.
    pub verify: bool,
    /// The passes after which each function is printed; `all` selects every pass.
    pub print_after: Vec<String>,
    pub time_passes: bool,
    /// If present, the output is the functions' machine IR text after this pass.
    pub pass_selection: Option<PassSelection>,
}

/// The pass of `-stop-after` or `-run-pass`.
#[derive(Clone, Debug)]
pub struct PassSelection {
    pub name: String,
    /// Which of the pass's runs on a function is meant.
    pub instance: NonZeroU32,
    /// The `.mir` file whose functions are the input of the pass, for `-run-pass`.
    pub input: Option<String>,
}

impl Options {
    pub fn is_pass_enabled(&self, pass: OptionalPass) -> bool {
        !self.disabled_passes.contains(&pass)
    }

    pub fn is_stress_enabled(&self, mode: StressMode) -> bool {
        self.stress_modes.contains(&mode)
    }
}

/// Optional sections of the object, and variations of the others.
#[derive(Clone, Debug, Default)]
pub struct ObjectOptions {
    /// Whether variables that are initialised to zero are in `.data` instead of `.bss`.
    pub keeps_zeros_in_data: bool,
    /// Whether `.llvm_addrsig` lists the symbols whose addresses are significant.
    pub has_address_significance_table: bool,
    /// Whether `.stack_sizes` lists the frame size of each function.
    pub has_stack_sizes: bool,
    /// Whether `.debug_frame` is written for a module without debug information.
    pub forces_debug_frame: bool,
    /// How the `.debug_*` sections are compressed.
    pub debug_compression: Option<Compression>,
    /// The name by which skeleton units refer to the `.dwo` file, if DWARF is split.
    pub split_dwarf_name: Option<String>,
    /// Whether the `.dwo` sections stay in the object (`-gsplit-dwarf=single`). They always stay in
    /// assembly text.
    pub embeds_split_dwarf: bool,
    /// Whether per-global sections omit the symbol from their names (`-fno-unique-section-names`).
    pub omits_section_suffixes: bool,
    /// Whether constructors and destructors are in `.ctors` and `.dtors` (`-fno-use-init-array`).
    pub uses_ctors: bool,
}

/// Options for inline assembly and module assembly.
#[derive(Clone, Debug, Default)]
pub struct AssemblerOptions {
    /// Where `.include` and `.incbin` search after the working directory.
    pub include_directories: Vec<PathBuf>,
    /// Whether a conditional Thumb instruction outside an IT block gets an `it` instruction.
    pub has_implicit_it: bool,
    /// Whether a warning is an error.
    pub has_fatal_warnings: bool,
    /// Whether assembly output is for an external assembler (`-no-integrated-as`), which may
    /// accept text that Halfword's does not.
    pub is_external: bool,
}

/// The names of the target-independent passes that are not an [`OptionalPass`].
#[rustfmt::skip]
pub const REQUIRED_PASSES: &[&str] = &[
    "read", "verify", "legalize", "prepare", "select", "allocate", "frame", "fold-branches",
    "place", "expand", "settle-branches", "delay-slots", "emit", "object",
];

macro_rules! optional_passes {
    ($($pass:ident $name:literal,)*) => {
        /// A pass that is not required for correctness.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum OptionalPass {
            $($pass,)*
            /// A pass that a target defines, with its name.
            Target(&'static str),
        }

        impl OptionalPass {
            /// The passes that no target defines.
            pub const SHARED: &[OptionalPass] = &[$(OptionalPass::$pass,)*];

            pub fn name(self) -> &'static str {
                match self {
                    $(OptionalPass::$pass => $name,)*
                    OptionalPass::Target(name) => name,
                }
            }
        }
    };
}

optional_passes! {
    MergeVariables "merge-variables",
    SplitLargeOffsets "anchors",
    MachineCse "share",
    AllocationSearch "search",
    MergeTails "merge-tails",
    ConvertIfs "convert-ifs",
    Schedule "schedule",
    DuplicateTails "duplicate-tails",
    BranchChaining "relay",
    MergeFunctions "merge-functions",
    Outline "outline",
}

/// A test mode that makes rare code paths common. It degrades the code, which must stay correct.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StressMode {
    /// Restricts the register allocator to a few registers.
    Registers,
    /// Inserts padding between blocks, so that branch targets and literals are out of range.
    Ranges,
    /// If-converts wherever that is legal.
    IfConversion,
    /// In size mode, outlines every legal repeated sequence.
    Outlining,
}

/// The optimisation level that the user requested. With a function's attributes it determines that
/// function's [`OptLevel`](crate::OptLevel).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Level {
    None,
    #[default]
    Speed,
    Size,
    MinSize,
}

/// What a compilation produces.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OutputKind {
    #[default]
    Object,
    Assembly,
}

/// How floating-point arguments and results are passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatAbi {
    Soft,
    Hard,
}

/// Which addresses are known when the program is linked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RelocationModel {
    #[default]
    Static,
    Pic,
    Pie,
    Ropi,
    Rwpi,
    RopiRwpi,
}

/// Which functions keep a frame pointer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum FramePointer {
    /// Only those that require one.
    #[default]
    None,
    /// As `None`, but the register is never allocated.
    Reserved,
    /// Those that make calls.
    NonLeaf,
    /// Every function.
    All,
}
