//! The back-end options of a clang job that its IR does not record.
//!
//! clang passes its back end a fixed set of options, and the `-mllvm` ones. Each of those is
//! translated by [`translate_options`], or is in [`OPTIONS`] or [`LLVM_OPTIONS`] as ignored or
//! unsupported.

use std::ffi::OsStr;
use std::path::PathBuf;

use halfword_codegen::{
    AssemblerOptions, Compression, FloatAbi, Level, ObjectOptions, OptionalPass, Options,
    RelocationModel,
};
use halfword_ir::{Align, Attributes};

use self::OptionSupport::{Ignored, Unsupported};
use super::job::{ClangJob, JobKind};

#[derive(Clone, Copy)]
enum OptionSupport {
    /// Ignoring the option changes neither what the program does nor what tools can rely on.
    Ignored,
    /// With the driver's spellings of the option, of which the first is the usual one.
    Unsupported(&'static str),
}

/// Matched by prefix against each argument of the job. The first match applies.
const OPTIONS: &[(&str, OptionSupport)] = &[
    ("--compress-debug-sections=none", Ignored),
    ("--crel", Unsupported("-Wa,--crel")),
    ("--defsym", Ignored), // clang applies it to assembly files only
    ("--gsframe", Unsupported("-Wa,--gsframe")),
    ("-debugger-tuning=", Ignored),
    ("-enable-tlsdesc", Unsupported("-mtls-dialect=")),
    ("-exception-model", Unsupported("-fsjlj-exceptions -fdwarf-exceptions -fseh-exceptions")),
    ("-fbasic-block-address-map", Unsupported("-fbasic-block-address-map")),
    ("-fbasic-block-sections=none", Ignored),
    ("-fbasic-block-sections", Unsupported("-fbasic-block-sections")),
    ("-fbinutils-version=", Ignored),
    ("-fdwarf2-cfi-asm", Ignored),
    ("-fembed-bitcode=off", Ignored),
    ("-fembed-bitcode", Unsupported("-fembed-bitcode")),
    ("-femit-dwarf-unwind=", Ignored), // Mach-O only
    ("-femulated-tls", Unsupported("-femulated-tls")),
    ("-fexperimental-call-graph-section", Unsupported("-fexperimental-call-graph-section")),
    ("-ffat-lto-objects", Unsupported("-ffat-lto-objects")),
    ("-ffp-contract=", Ignored), // a permission to fuse
    ("-finstrument-function-entry-bare", Unsupported("-finstrument-function-entry-bare")),
    ("-finstrument-functions-after-inlining", Unsupported("-finstrument-functions-after-inlining")),
    ("-fjmc", Unsupported("-fjmc")),
    ("-flto=", Unsupported("-flto")),
    ("-fms-hotpatch", Unsupported("-fms-hotpatch")),
    ("-fno-dwarf-directory-asm", Ignored),
    ("-fno-preserve-as-comments", Ignored),
    ("-fno-verbose-asm", Ignored),
    ("-fpartition-static-data-sections", Unsupported("-fpartition-static-data-sections")),
    ("-fpatchable-function-entry", Unsupported("-fpatchable-function-entry")),
    ("-fpseudo-probe-for-profiling", Unsupported("-fpseudo-probe-for-profiling")),
    ("-fseparate-named-sections", Unsupported("-fseparate-named-sections")),
    ("-fsplit-machine-functions", Unsupported("-fsplit-machine-functions")),
    ("-fsplit-stack", Unsupported("-fsplit-stack")),
    ("-funique-basic-block-section-names", Ignored), // needs -fbasic-block-sections
    ("-fveclib=", Ignored),
    ("-fxray-instrument", Unsupported("-fxray-instrument")),
    ("-fzero-call-used-regs=skip", Ignored),
    ("-fzero-call-used-regs", Unsupported("-fzero-call-used-regs")),
    ("-gcodeview", Unsupported("-gcodeview")),
    ("-gdwarf64", Unsupported("-gdwarf64")),
    ("-gstrict-dwarf", Ignored),
    ("-mcmodel=small", Ignored),
    ("-mcmodel", Unsupported("-mcmodel")),
    ("-mdebug-pass", Ignored),
    ("-mincremental-linker-compatible", Ignored), // COFF only
    ("-mlimit-float-precision", Ignored),         // a permission to approximate
    ("-mnoexecstack", Ignored),                   // always so
    ("-mrelax-all", Ignored),
    ("-msave-temp-labels", Unsupported("-Wa,-L -Wa,--keep-locals")),
    ("-pg", Unsupported("-pg")),
];

/// The `-mllvm` options of LLVM's code generator that [`translate_options`] does not read, by prefix.
const LLVM_OPTIONS: &[(&str, OptionSupport)] = &[
    ("arm-add-build-attributes", Ignored),
    ("arm-default-it", Ignored),
    ("crash-diagnostics-dir=", Ignored),
    ("fast-isel", Ignored),
    ("generate-arange-section", Ignored), // an index of `.debug_info`
    ("generate-type-units", Ignored),     // types stay in their compilation unit
    ("global-isel", Ignored),
    ("machine-sink-split=", Ignored),
    // These allow small data, which Halfword does not use.
    ("membedded-data=", Ignored),
    ("mextern-sdata=", Ignored),
    ("mgpopt", Ignored),
    ("mips-ssection-threshold=", Ignored),
    ("mlocal-sdata=", Ignored),
    ("mfix4300", Unsupported("-mfix4300")),
    ("mips-compact-branches=", Ignored), // Release 6 only
    ("mips-jalr-reloc=", Ignored),
    ("mno-check-zero-division", Ignored), // the check only affects undefined behaviour
    ("mno-ldc1-sdc1", Unsupported("-mno-ldc1-sdc1")),
    ("verify-machineinstrs", Ignored),
];

/// The `-mllvm` options that [`translate_options`] reads.
const TRANSLATED_LLVM_OPTIONS: [&str; 4] =
    ["arm-global-merge", "arm-implicit-it", "arm-restrict-it", "enable-machine-outliner"];

/// The `-mllvm` options that only clang's own passes read, so that they have had their effect on
/// the IR. Each entry matches itself and every name that continues it after a hyphen.
const OPTIMIZER_OPTIONS: &str = include_str!("optimizer_options.txt");

/// Options of which only some values are supported: the job's spelling, the driver's, and those.
const RESTRICTED_OPTIONS: &[(&str, &str, &[&str])] = &[
    ("-meabi", "-meabi ", &["default", "4", "5", "gnu"]),
    ("-target-abi", "-mabi=", &["aapcs", "aapcs-linux", "aapcs-vfp", "o32"]),
];

/// Fails if `job` asks for something that Halfword cannot do, or would have LLVM generate code.
/// `user_arguments` supply the spelling of the option.
pub fn check_options(job: &ClangJob, user_arguments: &[impl AsRef<OsStr>]) -> Result<(), String> {
    let has_prefix = |prefix| job.find_joined_value(prefix).is_some();
    let get_user_spelling = |spellings: &str| find_spelling(spellings, user_arguments);
    let unsupported = match job.get_kind() {
        JobKind::Generate(_) => find_unsupported_option(job, &get_user_spelling),
        JobKind::FrontEnd if job.has_argument("-emit-llvm-bc") && has_prefix("-flto=") => {
            Some(get_user_spelling("-flto"))
        }
        JobKind::External if has_prefix("-plugin-opt=mcpu=") => Some(get_user_spelling("-flto")),
        JobKind::FrontEnd | JobKind::Assemble | JobKind::External => None,
    };
    unsupported.map_or(Ok(()), |option| Err(format!("error: Halfword does not support {option}")))
}

/// The last of `user_arguments` that starts with one of `spellings`, or else the first spelling.
fn find_spelling(spellings: &str, user_arguments: &[impl AsRef<OsStr>]) -> String {
    let mut arguments =
        user_arguments.iter().rev().filter_map(|argument| argument.as_ref().to_str());
    let written =
        arguments.find(|argument| spellings.split(' ').any(|prefix| argument.starts_with(prefix)));
    written.or(spellings.split(' ').next()).unwrap_or_default().into()
}

fn find_support(table: &[(&str, OptionSupport)], argument: &str) -> Option<OptionSupport> {
    table.iter().find(|(prefix, _)| argument.starts_with(prefix)).map(|&(_, support)| support)
}

fn find_unsupported_option(
    job: &ClangJob,
    get_user_spelling: &dyn Fn(&str) -> String,
) -> Option<String> {
    let unsupported =
        job.utf8_arguments().filter_map(|argument| match find_support(OPTIONS, argument)? {
            Unsupported(spellings) => Some(get_user_spelling(spellings)),
            Ignored => None,
        });
    let restricted = RESTRICTED_OPTIONS.iter().filter_map(|(option, spelling, values)| {
        let value = job.get_value(option)?.to_string_lossy();
        (!values.contains(&&*value)).then(|| format!("{spelling}{value}"))
    });
    let for_llvm = job.get_values("-mllvm").map(OsStr::to_string_lossy).filter_map(|argument| {
        let option = argument.trim_start_matches('-');
        let name = option.split_once('=').map_or(option, |(name, _)| name);
        match find_support(LLVM_OPTIONS, option) {
            Some(Unsupported(spellings)) => Some(get_user_spelling(spellings)),
            None if !TRANSLATED_LLVM_OPTIONS.contains(&name) && !is_optimizer_option(name) => {
                Some(format!("-mllvm {argument}"))
            }
            _ => None,
        }
    });
    unsupported.chain(restricted).chain(for_llvm).next()
}

fn is_optimizer_option(name: &str) -> bool {
    let mut remainders =
        OPTIMIZER_OPTIONS.split_whitespace().filter_map(|prefix| name.strip_prefix(prefix));
    remainders.any(|remainder| remainder.is_empty() || remainder.starts_with('-'))
}

/// The value of the last `-mllvm -NAME[=VALUE]`, which is empty if it has none.
fn find_llvm_option<'a>(job: &'a ClangJob, name: &str) -> Option<&'a str> {
    let values = job.get_values("-mllvm").filter_map(|argument| {
        let remainder = argument.to_str()?.trim_start_matches('-').strip_prefix(name)?;
        remainder.strip_prefix('=').or(remainder.is_empty().then_some(""))
    });
    values.last()
}

/// Whether the last `-mllvm -NAME` turns its feature on.
fn find_llvm_switch(job: &ClangJob, name: &str) -> Option<bool> {
    let is_on = |value| !matches!(value, "never" | "false" | "False" | "FALSE" | "0");
    find_llvm_option(job, name).map(is_on)
}

pub fn translate_options(job: &ClangJob) -> Result<Options, String> {
    let get_text = |option| job.get_value(option).map(OsStr::to_string_lossy);
    let outlining = find_llvm_switch(job, "enable-machine-outliner");
    let global_merge = find_llvm_switch(job, "arm-global-merge");
    let disabled_passes = [
        (outlining, OptionalPass::Outline),
        (outlining, OptionalPass::MergeFunctions),
        (global_merge, OptionalPass::MergeVariables),
    ];
    let disabled_passes = disabled_passes.into_iter().filter(|(switch, _)| *switch == Some(false));
    Ok(Options {
        // Optimisation for size is an attribute, which each function can override.
        level: match job.utf8_arguments().rfind(|argument| argument.starts_with("-O")) {
            None | Some("-O0") => Level::None,
            Some(_) => Level::Speed,
        },
        cpu: get_text("-target-cpu").map(String::from),
        features: match find_llvm_switch(job, "arm-restrict-it") {
            Some(true) => "+restrict-it".into(),
            _ => String::new(),
        },
        float_abi: get_text("-mfloat-abi")
            .map(|abi| if abi == "hard" { FloatAbi::Hard } else { FloatAbi::Soft }),
        relocation_model: match get_text("-mrelocation-model").as_deref() {
            Some("static") => RelocationModel::Static,
            Some("pic") | None => RelocationModel::Pic,
            Some("ropi") => RelocationModel::Ropi,
            Some("rwpi") => RelocationModel::Rwpi,
            Some("ropi-rwpi") => RelocationModel::RopiRwpi,
            Some(other) => {
                return Err(format!("error: Halfword does not support relocation model {other}"));
            }
        },
        function_sections: job.has_argument("-ffunction-sections"),
        data_sections: job.has_argument("-fdata-sections"),
        shares_code_across_sections: outlining == Some(true),
        shares_data_across_sections: global_merge == Some(true),
        disabled_passes: disabled_passes.map(|(_, pass)| pass).collect(),
        uses_gnu_eabi: get_text("-meabi").is_some_and(|version| version == "gnu"),
        is_single_threaded: get_text("-mthread-model").is_some_and(|model| model == "single"),
        loop_alignment: job
            .find_joined_value("-falign-loops=")
            .and_then(|value| Align::new(value.parse().ok()?)),
        object: translate_object_options(job),
        assembler: translate_assembler_options(job),
        ..Options::default()
    })
}

fn translate_object_options(job: &ClangJob) -> ObjectOptions {
    ObjectOptions {
        keeps_zeros_in_data: job.has_argument("-fno-zero-initialized-in-bss"),
        has_address_significance_table: job.has_argument("-faddrsig"),
        has_stack_sizes: job.has_argument("-fstack-size-section"),
        forces_debug_frame: job.has_argument("-fforce-dwarf-frame"),
        debug_compression: match job.find_joined_value("--compress-debug-sections=") {
            Some("zlib") => Some(Compression::Zlib),
            Some("zstd") => Some(Compression::Zstd),
            _ => None,
        },
        split_dwarf_name: job
            .get_value("-split-dwarf-file")
            .map(|name| name.to_string_lossy().into()),
        embeds_split_dwarf: !job.has_argument("-split-dwarf-output"),
        omits_section_suffixes: job.has_argument("-fno-unique-section-names"),
        uses_ctors: job.has_argument("-fno-use-init-array"),
    }
}

fn translate_assembler_options(job: &ClangJob) -> AssemblerOptions {
    // `-Wa,-Idir` stays one argument.
    let joined = job
        .utf8_arguments()
        .filter_map(|argument| argument.strip_prefix("-I").filter(|path| !path.is_empty()));
    let separate =
        ["-iquote", "-I", "-isystem"].into_iter().flat_map(|option| job.get_values(option));
    AssemblerOptions {
        include_directories: separate.chain(joined.map(OsStr::new)).map(PathBuf::from).collect(),
        has_implicit_it: matches!(
            find_llvm_option(job, "arm-implicit-it"),
            Some("always" | "thumb")
        ),
        has_fatal_warnings: job.has_argument("-massembler-fatal-warnings"),
        is_external: job.has_argument("-no-integrated-as"),
    }
}

/// The CPU and its features, for module assembly and build attributes. Each function has its own.
pub fn get_cpu_attributes(job: &ClangJob) -> Attributes {
    let list =
        |option| Vec::from_iter(job.get_values(option).map(OsStr::to_string_lossy)).join(",");
    let strings =
        [("target-cpu", list("-target-cpu")), ("target-features", list("-target-feature"))];
    let strings = strings.map(|(key, value)| (key.into(), value.into())).into();
    Attributes { strings, ..Attributes::default() }
}
