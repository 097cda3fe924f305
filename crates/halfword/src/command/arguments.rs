//! The command line, in `llc`'s syntax: one dash or two, and `-name=value` or `-name value`.

use crate::targets::{list_optional_passes, list_pass_names};
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::{BoolishValueParser, PossibleValuesParser, TypedValueParser};
use clap::{Arg, ArgAction, CommandFactory, FromArgMatches, Parser, ValueEnum};
use halfword_codegen::{
    AssemblerOptions, Compression, FloatAbi, FramePointer, Level, ObjectOptions, OptionalPass,
    Options, OutputKind, RelocationModel, StressMode,
};

use super::files::Stream;
use super::machine_ir::MachineIrArguments;
use super::target_defaults::TargetDefaults;

const LEVELS: &[(&str, Level)] = &[
    ("0", Level::None),
    ("1", Level::Speed),
    ("2", Level::Speed),
    ("3", Level::Speed),
    ("s", Level::Size),
    ("z", Level::MinSize),
];

/// An alias, because clap would treat a plain `Option` as an option that may be absent.
type FloatAbiChoice = Option<FloatAbi>;

const FLOAT_ABIS: &[(&str, FloatAbiChoice)] = &[
    ("default", None),
    ("soft", Some(FloatAbi::Soft)),
    ("softfp", Some(FloatAbi::Soft)),
    ("hard", Some(FloatAbi::Hard)),
];

const RELOCATION_MODELS: &[(&str, RelocationModel)] = &[
    ("static", RelocationModel::Static),
    ("pic", RelocationModel::Pic),
    ("pie", RelocationModel::Pie),
    ("ropi", RelocationModel::Ropi),
    ("rwpi", RelocationModel::Rwpi),
    ("ropi-rwpi", RelocationModel::RopiRwpi),
];

const FRAME_POINTERS: &[(&str, FramePointer)] = &[
    ("none", FramePointer::None),
    ("reserved", FramePointer::Reserved),
    ("non-leaf", FramePointer::NonLeaf),
    ("all", FramePointer::All),
];

const STRESSES: &[(&str, StressMode)] = &[
    ("registers", StressMode::Registers),
    ("ranges", StressMode::Ranges),
    ("if-conversion", StressMode::IfConversion),
    ("outlining", StressMode::Outlining),
];

/// Whether each version of the EABI has GNU's names for libcalls, whatever the triple.
const EABI_VERSIONS: &[(&str, bool)] =
    &[("default", false), ("4", false), ("5", false), ("gnu", true)];

/// Whether each thread model has only one thread.
const THREAD_MODELS: &[(&str, bool)] = &[("posix", false), ("single", true)];

const OUTLINING: &[(&str, bool)] = &[("always", true), ("never", false)];

type CompressionChoice = Option<Compression>;

const COMPRESSIONS: &[(&str, CompressionChoice)] =
    &[("none", None), ("zlib", Some(Compression::Zlib)), ("zstd", Some(Compression::Zstd))];

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum FileType {
    Asm,
    Obj,
    Null,
}

/// Compiles LLVM IR to an ELF object or to assembly for 32-bit Arm or MIPS.
#[derive(Parser)]
#[command(name = "halfword", version, args_override_self = true)]
#[command(after_help = "Every option may be written with one dash, as for llc.\n\
    `halfword cc clang ARGS...` runs clang with Halfword as its code generator.\n\
    `halfword as FILE.s` assembles a file.")]
pub struct CompileArguments {
    /// The IR; `-` is standard input
    #[arg(default_value = "-")]
    pub input: Stream,
    /// Where to write; `-` is standard output [default: INPUT as .s or .o]
    #[arg(short, value_name = "FILE")]
    pub output: Option<Stream>,
    /// Optimise not at all, for speed (1 to 3), or for size (s, z)
    #[arg(short = 'O', default_value = "2", value_parser = parse_choice(LEVELS))]
    level: Level,
    /// What to write
    #[arg(long, default_value = "asm", value_name = "TYPE")]
    pub filetype: FileType,
    #[command(flatten)]
    machine: TargetArguments,
    #[command(flatten)]
    pub target_defaults: TargetDefaults,
    /// Which addresses are known at link time
    #[arg(long, default_value = "static", value_name = "MODEL")]
    #[arg(value_parser = parse_choice(RELOCATION_MODELS))]
    relocation_model: RelocationModel,
    /// Which functions keep a frame pointer, among those that do not say
    #[arg(long, default_value = "none", value_name = "WHICH", value_parser = parse_choice(FRAME_POINTERS))]
    frame_pointer: FramePointer,
    /// Give each function its own section
    #[arg(long)]
    function_sections: bool,
    /// Give each variable its own section
    #[arg(long)]
    data_sections: bool,
    /// Also search this directory for the files of .include and .incbin
    #[arg(short = 'I', value_name = "DIRECTORY")]
    include_directories: Vec<PathBuf>,
    #[command(flatten)]
    pub object: ObjectArguments,
    /// Make `unreachable` trap
    #[arg(long)]
    trap_unreachable: bool,
    /// Leave that trap out after a call that never returns
    #[arg(long)]
    no_trap_after_noreturn: bool,
    /// Outline and merge functions across sections, or not at all [default: within each section]
    #[arg(long, value_name = "WHEN", value_parser = parse_choice(OUTLINING))]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "always")]
    enable_machine_outliner: Option<bool>,
    /// Merge variables across sections, or not at all [default: within each section]
    #[arg(long, value_name = "BOOL", value_parser = BoolishValueParser::new())]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(hide_possible_values = true)]
    arm_global_merge: Option<bool>,
    /// Where `cargo halfword` gets the placement probe; empty if nothing is shared across sections
    #[arg(long, value_name = "FILE", hide = true)]
    pub placement_probe: Option<Stream>,
    /// Ignore these unknown attributes, module flags and kinds of metadata
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    ignore_unknown: Vec<String>,
    /// The most threads to use; the output is the same for any number [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,

    /// Print each function after these stages, which --time-passes lists
    #[arg(long, value_name = "STAGES", value_delimiter = ',', help_heading = "Debugging")]
    #[arg(value_parser = PossibleValuesParser::new(list_pass_names().chain(["all"])), hide_possible_values = true)]
    print_after: Vec<String>,
    /// Print each function after every stage
    #[arg(long, help_heading = "Debugging")]
    print_after_all: bool,
    /// Leave out these optional stages
    #[arg(long, value_name = "STAGES", value_delimiter = ',', help_heading = "Debugging")]
    #[arg(value_parser = parse_optional_pass())]
    disable_stages: Vec<OptionalPass>,
    /// Exercise rare code paths of the compiler, at the cost of worse code
    #[arg(long, value_name = "KINDS", value_delimiter = ',', help_heading = "Debugging")]
    #[arg(value_parser = parse_choice(STRESSES))]
    stress: Vec<StressMode>,
    /// Print the time that each stage takes
    #[arg(long, help_heading = "Debugging")]
    time_passes: bool,
    /// Check the result of every stage
    #[arg(long, help_heading = "Debugging")]
    verify_machineinstrs: bool,
    #[command(flatten)]
    pub machine_ir: MachineIrArguments,
}

/// The options that choose the target.
#[derive(clap::Args)]
struct TargetArguments {
    /// The target, such as thumbv7em-none-eabihf [default: the module's]
    #[arg(long, value_name = "TRIPLE")]
    mtriple: Option<String>,
    /// The CPU of functions that name none, such as cortex-m4
    #[arg(long, value_name = "CPU")]
    mcpu: Option<String>,
    /// Features to add or remove, such as +dsp,-fp64
    #[arg(long, value_name = "FEATURES", allow_hyphen_values = true)]
    mattr: Vec<String>,
    /// How floating-point arguments are passed
    #[arg(long, default_value = "default", value_name = "ABI", value_parser = parse_choice(FLOAT_ABIS))]
    float_abi: FloatAbiChoice,
    /// With `gnu`, call `memcpy` instead of `__aeabi_memcpy`, as on GNU and musl triples
    #[arg(long, default_value = "default", value_name = "VERSION", action = ArgAction::Set)]
    #[arg(value_parser = parse_choice(EABI_VERSIONS))]
    meabi: bool,
    /// With `single`, compile atomic operations as plain ones
    #[arg(long, default_value = "posix", value_name = "MODEL", action = ArgAction::Set)]
    #[arg(value_parser = parse_choice(THREAD_MODELS))]
    thread_model: bool,
    /// Limit each IT block to one 16-bit instruction
    #[arg(long, overrides_with = "arm_default_it")]
    arm_restrict_it: bool,
    /// Allow any IT block [default]
    #[arg(long)]
    arm_default_it: bool,
}

/// The options for optional sections, and for variations of the others.
#[derive(clap::Args)]
pub struct ObjectArguments {
    /// Whether the name of a function's or variable's own section ends in its symbol
    #[arg(long, value_name = "BOOL", value_parser = BoolishValueParser::new())]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(hide_possible_values = true)]
    unique_section_names: Option<bool>,
    /// Put variables that are initialised to zero in .data instead of .bss
    #[arg(long)]
    nozero_initialized_in_bss: bool,
    /// Use .ctors and .dtors instead of .init_array and .fini_array, except on Arm
    #[arg(long)]
    use_ctors: bool,
    /// Write .llvm_addrsig, for a linker's --icf=safe
    #[arg(long)]
    addrsig: bool,
    /// Write each function's frame size to .stack_sizes
    #[arg(long)]
    stack_size_section: bool,
    /// Write .debug_frame even without debug information
    #[arg(long)]
    force_dwarf_frame_section: bool,
    /// Compress the .debug_* sections of an object
    #[arg(long, default_value = "none", value_name = "FORMAT", value_parser = parse_choice(COMPRESSIONS))]
    compress_debug_sections: CompressionChoice,
    /// Split DWARF, with this name for the .dwo file in the skeleton unit
    #[arg(long, value_name = "NAME")]
    split_dwarf_file: Option<String>,
    /// Where to write the .dwo sections of an object [default: the object itself]
    #[arg(long, value_name = "FILE", requires = "split_dwarf_file")]
    pub split_dwarf_output: Option<Stream>,
}

impl ObjectArguments {
    fn to_options(&self) -> ObjectOptions {
        ObjectOptions {
            keeps_zeros_in_data: self.nozero_initialized_in_bss,
            has_address_significance_table: self.addrsig,
            has_stack_sizes: self.stack_size_section,
            forces_debug_frame: self.force_dwarf_frame_section,
            debug_compression: self.compress_debug_sections,
            split_dwarf_name: self.split_dwarf_file.clone().filter(|name| !name.is_empty()),
            embeds_split_dwarf: self.split_dwarf_output.is_none(),
            omits_section_suffixes: self.unique_section_names == Some(false),
            uses_ctors: self.use_ctors,
        }
    }
}

impl CompileArguments {
    pub fn to_options(&self) -> Options {
        let mut disabled_passes = self.disable_stages.clone();
        if self.enable_machine_outliner == Some(false) {
            disabled_passes.extend([OptionalPass::Outline, OptionalPass::MergeFunctions]);
        }
        if self.arm_global_merge == Some(false) {
            disabled_passes.push(OptionalPass::MergeVariables);
        }
        let all = self.print_after_all.then(|| "all".into());
        Options {
            level: self.level,
            output: match self.filetype {
                FileType::Asm => OutputKind::Assembly,
                FileType::Obj | FileType::Null => OutputKind::Object,
            },
            relocation_model: self.relocation_model,
            function_sections: self.function_sections,
            data_sections: self.data_sections,
            object: self.object.to_options(),
            trap_unreachable: self.trap_unreachable,
            no_trap_after_noreturn: self.no_trap_after_noreturn,
            frame_pointer: self.frame_pointer,
            shares_code_across_sections: self.enable_machine_outliner == Some(true),
            shares_data_across_sections: self.arm_global_merge == Some(true),
            builds_placement_probe: self.placement_probe.is_some(),
            ignored_names: self.ignore_unknown.clone(),
            assembler: AssemblerOptions {
                include_directories: self.include_directories.clone(),
                ..AssemblerOptions::default()
            },
            disabled_passes,
            stress_modes: self.stress.clone(),
            threads: self.threads,
            verify: self.verify_machineinstrs,
            print_after: self.print_after.iter().cloned().chain(all).collect(),
            time_passes: self.time_passes,
            ..self.machine.to_options()
        }
    }
}

impl TargetArguments {
    fn to_options(&self) -> Options {
        let restriction = self.arm_restrict_it.then(|| "+restrict-it".to_owned());
        let features: Vec<String> = self.mattr.iter().cloned().chain(restriction).collect();
        Options {
            triple: self.mtriple.clone().filter(|triple| !triple.is_empty()),
            cpu: self.mcpu.clone().filter(|cpu| !cpu.is_empty()),
            features: features.join(","),
            uses_gnu_eabi: self.meabi,
            is_single_threaded: self.thread_model,
            float_abi: self.float_abi,
            ..Options::default()
        }
    }
}

/// `arguments` starts with the name of the program. Requests for help or the version are returned
/// as errors.
pub fn parse(arguments: impl Iterator<Item = OsString>) -> Result<CompileArguments, clap::Error> {
    CompileArguments::from_arg_matches(&get_matches(CompileArguments::command(), arguments)?)
}

pub fn get_matches(
    command: clap::Command,
    arguments: impl Iterator<Item = OsString>,
) -> Result<clap::ArgMatches, clap::Error> {
    let command = command.mut_args(accept_boolean_value);
    let arguments = normalize_dashes(&command, arguments);
    command.try_get_matches_from(arguments)
}

fn parse_optional_pass() -> impl TypedValueParser<Value = OptionalPass> {
    PossibleValuesParser::new(list_optional_passes().map(OptionalPass::name))
        .try_map(|name| list_optional_passes().find(|pass| pass.name() == name).ok_or(name))
}

fn parse_choice<T>(choices: &'static [(&str, T)]) -> impl TypedValueParser<Value = T>
where
    T: Copy + Send + Sync + 'static,
{
    PossibleValuesParser::new(choices.iter().map(|(name, _)| name)).try_map(|argument| {
        choices.iter().find(|(name, _)| *name == argument).map(|&(_, value)| value).ok_or(argument)
    })
}

/// Lets a switch also be written `-name=true`, `-name=0` and so on.
fn accept_boolean_value(arg: Arg) -> Arg {
    if !matches!(arg.get_action(), ArgAction::SetTrue) {
        return arg;
    }
    let arg = arg.num_args(0..=1).require_equals(true).value_name("BOOL");
    arg.value_parser(BoolishValueParser::new()).hide_possible_values(true)
}

/// Gives each option the number of dashes that clap expects, and leaves values as they are.
fn normalize_dashes(
    command: &clap::Command,
    mut arguments: impl Iterator<Item = OsString>,
) -> Vec<OsString> {
    let mut normalized = Vec::from_iter(arguments.next());
    while let Some(argument) = arguments.next() {
        let text = argument.to_str().unwrap_or_default();
        let option = text.strip_prefix("--").or(text.strip_prefix('-')).unwrap_or_default();
        if text == "--" {
            normalized.extend([argument].into_iter().chain(arguments));
            break;
        } else if option.is_empty() {
            normalized.push(argument);
            continue;
        }
        let is_short = matches!(option.as_bytes(), [_] | [_, b'=', ..] | [b'O' | b'I', ..]);
        normalized.push([if is_short { "-" } else { "--" }, option].concat().into());
        let is_named = |arg: &&Arg| arg.get_long() == Some(option);
        if command.get_arguments().find(is_named).is_some_and(|arg| !arg.is_require_equals_set()) {
            normalized.extend(arguments.next());
        }
    }
    normalized
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_options(line: &str) -> Result<Options, clap::Error> {
        parse(["halfword"].into_iter().chain(line.split(' ')).map(Into::into))
            .map(|arguments| arguments.to_options())
    }

    #[test]
    fn option_syntaxes_are_equivalent() {
        let lines = [
            "-Oz -mcpu=cortex-m4 -mattr=-dsp,+fp64 -float-abi=hard -function-sections",
            "--Oz --mcpu cortex-m4 --mattr -dsp --mattr +fp64 --float-abi hard --function-sections=1",
            "-O0 -O=z -mcpu x -mcpu cortex-m4 -mattr -dsp,+fp64 -float-abi hard -data-sections \
             -data-sections=false -function-sections -- -in.ll",
        ];
        for line in lines {
            let options = parse_options(line).unwrap();
            assert_eq!(options.level, Level::MinSize);
            assert_eq!(options.cpu.as_deref(), Some("cortex-m4"));
            assert_eq!(options.features, "-dsp,+fp64");
            assert_eq!(options.float_abi, Some(FloatAbi::Hard));
            assert!(options.function_sections && !options.data_sections);
        }
    }

    #[test]
    fn defaults_match_llc() {
        let options = parse_options("in.ll").unwrap();
        assert_eq!((options.level, options.output), (Level::Speed, OutputKind::Assembly));
        assert_eq!((options.relocation_model, options.float_abi), (RelocationModel::Static, None));
    }

    #[test]
    fn sharing_options_have_three_states() {
        let get_sharing = |line| {
            let options = parse_options(line).unwrap();
            let passes =
                [OptionalPass::Outline, OptionalPass::MergeFunctions, OptionalPass::MergeVariables];
            let across = [options.shares_code_across_sections, options.shares_data_across_sections];
            (passes.map(|pass| options.is_pass_enabled(pass)), across)
        };
        assert_eq!(get_sharing("in.ll"), ([true; 3], [false; 2]));
        assert_eq!(get_sharing("-enable-machine-outliner in.ll"), ([true; 3], [true, false]));
        assert_eq!(get_sharing("-arm-global-merge in.ll"), ([true; 3], [false, true]));
        let line =
            "-enable-machine-outliner -enable-machine-outliner=never -arm-global-merge=false";
        assert_eq!(get_sharing(line), ([false; 3], [false; 2]));
    }

    #[test]
    fn unknown_long_option_is_not_parsed_as_short() {
        let error = parse_options("-outline in.ll").unwrap_err();
        assert!(error.to_string().contains("'--outline'"), "{error}");
    }
}
