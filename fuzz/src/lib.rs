//! The bodies of the fuzz targets. Any result is acceptable except a panic, a hang or an excessive
//! allocation. The input length selects the target and optimisation level, so the input file alone
//! reproduces a failure.

use std::num::NonZeroUsize;

use halfword::{Level, Options, OutputKind};
use libfuzzer_sys::Corpus;

/// Triples, each with a CPU.
const TARGETS: [(&str, &str); 7] = [
    ("thumbv6m-none-eabi", "cortex-m0"),
    ("thumbv7em-none-eabihf", "cortex-m4"),
    ("thumbv8.1m.main-none-eabihf", "cortex-m55"),
    ("armv7-unknown-linux-gnueabihf", "cortex-a9"),
    ("armv8-unknown-linux-gnueabihf", "cortex-a53"),
    ("armv4t-none-eabi", "arm7tdmi"),
    ("mipsel-unknown-linux-gnu", "mips32r2"),
];
const LEVELS: [Level; 3] = [Level::None, Level::Speed, Level::MinSize];

pub fn is_bitcode(input: &[u8]) -> bool {
    input.starts_with(b"BC")
}

/// Compiles `input` for its own triple or for one of `TARGETS`.
pub fn compile(input: &[u8]) -> Corpus {
    if includes_files(input) {
        return Corpus::Reject;
    }
    // The length of bitcode is a multiple of four bytes.
    let selector = input.len() / 4;
    let target = TARGETS.get(selector % (TARGETS.len() + 1));
    let mut options = Options::default();
    (options.triple, options.cpu) =
        target.map(|&(triple, cpu)| (triple.into(), cpu.into())).unzip();
    options.level = LEVELS[selector % LEVELS.len()];
    options.output =
        if selector.is_multiple_of(5) { OutputKind::Assembly } else { OutputKind::Object };
    options.threads = Some(NonZeroUsize::MIN);
    if let Err(error) = halfword::compile(input, &options) {
        assert!(error.render("input").starts_with("error"));
    }
    Corpus::Keep
}

pub fn assemble(input: &[u8]) -> Corpus {
    if includes_files(input) {
        return Corpus::Reject;
    }
    let (triple, cpu) = TARGETS[input.len() % TARGETS.len()];
    let (triple, cpu) = (triple.into(), Some(cpu.to_owned()));
    let _ = if halfword_mips::Mips::get_data_layout(&triple).is_some() {
        let options = halfword_mips::AssemblyOptions { triple, cpu, ..Default::default() };
        halfword_mips::assemble(input, &options)
    } else {
        let triple = Some(triple);
        let options = halfword_arm::AssemblyOptions { triple, cpu, ..Default::default() };
        halfword_arm::assemble(input, &options)
    };
    Corpus::Keep
}

/// Whether `input` may contain `.include` or `.incbin`, which would read arbitrary files.
fn includes_files(input: &[u8]) -> bool {
    input.windows(4).any(|window| window.eq_ignore_ascii_case(b".inc"))
}
