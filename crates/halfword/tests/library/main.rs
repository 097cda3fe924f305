//! Tests of the library's public API. Compiled modules are linked for Linux and run under QEMU.

mod building;
mod c_calls;
mod editing;
#[path = "../../examples/tiny/language/mod.rs"]
mod language;
mod misuse;
mod queries;

use std::fs;
use std::process::Command;

use halfword::{Level, Location, Module, Options, Result, Value};

const TRIPLE: &str = "armv7-unknown-linux-gnueabihf";

/// Runs `module` and returns its output, which must be the same with and without optimisation.
fn compile_and_run(module: &Module) -> String {
    let directory = tempfile::tempdir().unwrap();
    let (object, program) = (directory.path().join("main.o"), directory.path().join("main"));
    let [unoptimized, optimized] = [Level::None, Level::Speed].map(|level| {
        let mut options = Options::default();
        options.level = level;
        fs::write(&object, module.compile(&options).unwrap()).unwrap();
        let mut gcc = Command::new("arm-linux-gnueabihf-gcc");
        run_command(gcc.args(["-no-pie", "-o"]).args([&program, &object]).arg("-lm"));
        run_command(Command::new("qemu-arm").args(["-L", "/usr/arm-linux-gnueabihf"]).arg(&program))
    });
    assert_eq!(unoptimized, optimized);
    optimized
}

fn run_command(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}\n{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn read_module(text: &str) -> Module {
    Module::read(format!("target triple = \"{TRIPLE}\"\n{text}").as_bytes()).unwrap()
}

/// Returns all instructions of `function`, in layout order.
fn list_instructions(module: &Module, function: &str) -> Vec<Value> {
    let blocks = module.blocks(module.global(function).unwrap()).unwrap();
    blocks.into_iter().flat_map(|block| module.instructions(block).unwrap()).collect()
}

#[track_caller]
fn assert_rejected<T>(result: Result<T>, message: &str) {
    let error = result.err().expect("expected an error").to_string();
    assert!(error.contains(message), "{error}");
}

fn translate_primes() -> Module {
    language::translate("primes.tiny", include_str!("../../examples/tiny/primes.tiny")).unwrap()
}

#[test]
fn the_tiny_language_runs() {
    assert_eq!(
        compile_and_run(&translate_primes()).replace('\n', " "),
        "2 3 5 7 11 13 17 19 23 29 6765 "
    );
    let error = language::translate("a", "(define (f a)\n (f a a))").unwrap_err();
    assert!(error.to_string().starts_with("line 2: "), "{error}");
}

#[test]
fn locations_become_a_line_table() -> Result<()> {
    let mut module = translate_primes();
    let last = list_instructions(&module, "fibonacci").pop().unwrap();
    module.edit(last)?.set_location(Some(&Location::new("prelude.tiny", 99, 4)))?;
    let object = tempfile::NamedTempFile::new().unwrap();
    fs::write(&object, module.compile(&Options::default())?).unwrap();

    run_command(Command::new("llvm-dwarfdump-22").arg("--verify").arg(object.path()));
    let listing =
        run_command(Command::new("llvm-objdump-22").args(["-d", "-l"]).arg(object.path()));
    let (_, fibonacci) = listing.split_once("<fibonacci>:").unwrap();
    for location in ["primes.tiny:19\n", "prelude.tiny:99\n"] {
        assert!(fibonacci.contains(location), "{location}{listing}");
    }
    Ok(())
}

#[test]
fn a_module_that_is_read_compiles_as_its_input_does() -> Result<()> {
    let (ir, options) = (include_bytes!("../../../../examples/crc32.ll"), Options::default());
    assert_eq!(Module::read(ir)?.compile(&options)?, halfword::compile(ir, &options)?);
    Ok(())
}

#[test]
fn the_byte_order_comes_from_the_triple() -> Result<()> {
    let triple = "armebv7r-none-eabi";
    let text = format!("target triple = \"{triple}\"\n@word = global i32 u0x61626364");
    for module in [Module::read(text.as_bytes())?, Module::new(triple)] {
        let object = module.compile(&Options::default())?;
        assert!(object.starts_with(b"\x7fELF\x01\x02"));
        let has_word = object.windows(4).any(|bytes| bytes == b"abcd");
        assert_eq!(has_word, module.global("word").is_some());
    }
    Ok(())
}
