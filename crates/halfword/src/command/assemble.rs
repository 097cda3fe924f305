//! `halfword as`: assembles one file. It takes the options of `llvm-mc` and of GNU as.

use std::ffi::OsString;
use std::path::PathBuf;

use annotate_snippets::Level;
use clap::{CommandFactory, FromArgMatches, Parser, ValueEnum};

use super::files::Stream;
use super::{Failure, arguments, print_to_stderr, read_input, write_output};
use crate::Error;
use crate::targets::{self, AssemblyOptions};

const DEFAULT_TRIPLE: &str = "arm-none-eabi";

const PREPROCESSOR_DIRECTIVES: [&str; 7] =
    ["include", "define", "if", "ifdef", "ifndef", "else", "endif"];

/// Assembles GNU syntax to an ELF object for 32-bit Arm or MIPS.
#[derive(Parser)]
#[command(name = "halfword as", version, args_override_self = true)]
#[command(after_help = "Every option may be written with one dash.")]
pub struct AssembleArguments {
    /// The text; `-` is standard input
    #[arg(default_value = "-")]
    input: Stream,
    /// Where to write; `-` is standard output [default: INPUT as .o]
    #[arg(short, value_name = "FILE")]
    output: Option<Stream>,
    /// The target, such as thumbv7em-none-eabi [default: arm-none-eabi, which is Armv4T]
    #[arg(long, alias = "triple", value_name = "TRIPLE")]
    mtriple: Option<String>,
    /// The architecture until the text names one, such as armv8-m.main+dsp
    #[arg(long, value_name = "ARCH")]
    march: Option<String>,
    /// The CPU until the text names one, such as cortex-m4
    #[arg(long, value_name = "CPU")]
    mcpu: Option<String>,
    /// The floating-point unit until the text names one, such as fpv4-sp-d16
    #[arg(long, value_name = "FPU")]
    mfpu: Option<String>,
    /// Features to add or remove, such as +dsp,-fp64
    #[arg(long, value_name = "FEATURES", allow_hyphen_values = true)]
    mattr: Vec<String>,
    /// Start in Thumb, also on a CPU that has A32
    #[arg(long)]
    mthumb: bool,
    /// Make a big-endian object
    #[arg(long = "EB", alias = "mbig-endian")]
    big_endian: bool,
    /// Where a conditional instruction needs no `it`; in A32 it never does
    #[arg(long, default_value = "arm", value_name = "WHERE")]
    mimplicit_it: ImplicitIt,
    /// Also search this directory for the files of .include and .incbin
    #[arg(short = 'I', value_name = "DIRECTORY")]
    include: Vec<PathBuf>,
    /// Give a name an integer value
    #[arg(long, value_name = "NAME=VALUE", value_parser = parse_symbol_definition)]
    defsym: Vec<(String, i64)>,
    /// Tell the linker that the stack need not be executable
    #[arg(long)]
    noexecstack: bool,
    /// Fail if the text asks for a warning
    #[arg(long)]
    fatal_warnings: bool,
    /// Compiler drivers pass these, which do not change the object.
    #[arg(long, aliases = ["float-abi", "meabi"], hide = true)]
    mfloat_abi: Option<String>,
    #[arg(long = "EL", aliases = ["mlittle-endian", "mthumb-interwork"], hide = true)]
    little_endian: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum ImplicitIt {
    Never,
    Arm,
    Thumb,
    Always,
}

fn parse_symbol_definition(text: &str) -> Result<(String, i64), String> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    let parsed = value.strip_prefix("0x").map_or(value.parse(), |hex| i64::from_str_radix(hex, 16));
    Ok((name.into(), parsed.map_err(|error| error.to_string())?))
}

/// `command_line` starts with `as`.
pub fn parse(
    command_line: impl Iterator<Item = OsString>,
) -> Result<AssembleArguments, clap::Error> {
    let command = AssembleArguments::command().bin_name("halfword as");
    AssembleArguments::from_arg_matches(&arguments::get_matches(command, command_line)?)
}

pub(super) fn run(arguments: AssembleArguments) -> Result<(), Failure> {
    let (text, name) = (read_input(&arguments.input)?, arguments.input.get_display_name("<stdin>"));
    // Preprocessor directives would parse as comments, so both branches of a conditional would be
    // assembled.
    if name.ends_with(".S") && text.split(|&byte| byte == b'\n').any(is_preprocessor_directive) {
        return Err(
            format!("error: {name} needs the C preprocessor; run `clang -E` on it first").into()
        );
    }
    let render = |error, level| Error::from_assembler(error).render_as(level, &name);
    let triple = arguments.mtriple.as_deref().unwrap_or(DEFAULT_TRIPLE).into();
    let (object, warnings) = targets::assemble(&triple, &text, arguments.to_options())
        .map_err(|error| render(error, Level::ERROR))?;
    for warning in warnings {
        if arguments.fatal_warnings {
            return Err(render(warning, Level::ERROR).into());
        }
        print_to_stderr(format_args!("{}\n", render(warning, Level::WARNING)));
    }
    write_output(
        &arguments.output.clone().unwrap_or_else(|| arguments.input.get_default_output("o")),
        &object,
    )
}

fn is_preprocessor_directive(line: &[u8]) -> bool {
    line.trim_ascii_start().strip_prefix(b"#").is_some_and(|directive| {
        let word = directive.trim_ascii_start().split(|byte| !byte.is_ascii_alphabetic()).next();
        PREPROCESSOR_DIRECTIVES.iter().any(|known| Some(known.as_bytes()) == word)
    })
}

impl AssembleArguments {
    fn to_options(&self) -> AssemblyOptions {
        AssemblyOptions {
            architecture: self.march.clone(),
            cpu: self.mcpu.clone(),
            float_unit: self.mfpu.clone(),
            features: self.mattr.join(","),
            thumb: self.mthumb,
            big_endian: self.big_endian,
            little_endian: self.little_endian,
            soft_float: self.mfloat_abi.as_deref() == Some("soft"),
            implicit_it: matches!(self.mimplicit_it, ImplicitIt::Thumb | ImplicitIt::Always),
            no_executable_stack: self.noexecstack,
            include_directories: self.include.clone(),
            constants: self.defsym.clone(),
        }
    }
}
