//! Calls each intrinsic of `arm_neon.h` and `arm_mve.h`, and random vector functions, with seeded
//! random inputs. The output must equal that of llc's build.

use std::fmt::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::runner::{Test, TestContext};
use crate::command::Command;
use crate::cpu::Cpu;
use crate::toolchain::{self, Assembler, IrFormat, LinkOptions, OptLevel, SourceFile};
use crate::{cache, paths, random_ir};

struct VectorUnit {
    name: &'static str,
    header: &'static str,
    cpu: &'static str,
    /// Options for clang and for QEMU that enable every extension.
    flags: &'static str,
    qemu_flags: &'static str,
    is_excluded: fn(&str) -> bool,
    parse: fn(&str) -> Option<Intrinsic>,
    /// The shards that `cargo xtask test` runs by default.
    shards: &'static [Shard],
}

/// `(remainder, divisor, level)`: tests the intrinsics with `index % divisor == remainder` at
/// `level`.
type Shard = (usize, usize, OptLevel);

const ALL_SHARDS: &[Shard] =
    &[(0, 2, OptLevel::O2), (1, 2, OptLevel::O2), (0, 7, OptLevel::O0), (1, 7, OptLevel::Oz)];
const SAMPLE_SHARDS: &[Shard] = &[(0, 11, OptLevel::O2)];

const HELIUM: VectorUnit = VectorUnit {
    name: "mve",
    header: "arm_mve.h",
    cpu: "cortex-m55",
    flags: "",
    qemu_flags: "",
    is_excluded: |name| name.contains("vuninitialized"),
    parse: parse_helium_intrinsic,
    shards: ALL_SHARDS,
};

const NEON: VectorUnit = VectorUnit {
    name: "neon",
    header: "arm_neon.h",
    cpu: "cortex-a9-neon",
    flags: "-mcpu=neoverse-v1+crypto+fp16+i8mm -mfpu=crypto-neon-fp-armv8",
    qemu_flags: "-cpu max",
    // Exclude the header's internal functions, intrinsics that clang cannot compile, and those that
    // crash llc.
    is_excluded: |name| {
        !name.starts_with('v')
            || name.contains("vcmla")
            || name.contains("q_dup_") && name.ends_with("64") && !name.starts_with("vld1")
    },
    parse: parse_neon_intrinsic,
    shards: ALL_SHARDS,
};

const UNITS: &[VectorUnit] = &[
    HELIUM,
    NEON,
    // The QEMU of Debian 12 cannot run it.
    VectorUnit { name: "mve-big", cpu: "cortex-m55-big", shards: &[], ..HELIUM },
    VectorUnit {
        name: "neon-big",
        cpu: "cortex-a53-big-neon",
        // llc miscompiles these: it omits the byte reversal in a cast from words to bytes.
        is_excluded: |name| (NEON.is_excluded)(name) || name.contains("dotq_lane"),
        shards: SAMPLE_SHARDS,
        ..NEON
    },
];

struct Intrinsic {
    name: String,
    result: String,
    /// The parameter types. `int` denotes an immediate.
    params: Vec<String>,
}

/// Returns the default shards of every unit if `cpus` is empty, or else all shards of the units of
/// `cpus`.
pub fn create_tests(cpus: &[&Cpu]) -> Vec<Test> {
    let create_shard_test = |unit: &'static VectorUnit, shard @ (remainder, _, level)| {
        let name = format!("intrinsics/{}/{level}-{remainder}", unit.name);
        Test::new(name, move |context| check_shard(context, unit, shard))
    };
    let create_random_test = |unit: &'static VectorUnit, seed| {
        Test::new(format!("vectors/{}/seed{seed}", unit.name), move |context| {
            check_random_vectors(context, unit, seed)
        })
    };
    let effort = std::env::var("HALFWORD_EFFORT").map_or(Ok(1), |value| value.parse()).unwrap_or(1);
    let create_unit_tests = |unit: &'static VectorUnit| {
        let shards = if cpus.is_empty() { unit.shards } else { ALL_SHARDS };
        let seeds = 0..effort * shards.len() as u64;
        shards
            .iter()
            .map(move |&shard| create_shard_test(unit, shard))
            .chain(seeds.map(move |seed| create_random_test(unit, seed)))
    };
    let is_selected =
        |unit: &&VectorUnit| cpus.is_empty() || cpus.iter().any(|cpu| cpu.name == unit.cpu);
    UNITS.iter().filter(is_selected).flat_map(create_unit_tests).collect()
}

/// Parses a `declaration` such as `int8x16_t __arm_vabsq_s8(int8x16_t);`. Returns `None` for an
/// overload.
fn parse_helium_intrinsic(declaration: &str) -> Option<Intrinsic> {
    let (attributes, prototype) =
        declaration.split_once(")))\n").filter(|(head, _)| !head.contains("overloadable"))?;
    let name = attributes.rsplit_once("__builtin_arm_mve_")?.1;
    let (result, params) = prototype.split_once(&format!("__arm_{name}("))?;
    let params = params.split_once(')')?.0.split(", ").filter(|param| !param.is_empty());
    Some(Intrinsic {
        name: name.into(),
        result: result.trim().into(),
        params: params.map(String::from).collect(),
    })
}

/// Parses the `definition` of a function, or of a macro that copies each argument except pointers
/// and immediates to a typed variable.
fn parse_neon_intrinsic(definition: &str) -> Option<Intrinsic> {
    let (head, body) = definition.split_once('{')?;
    let Some(head) = head.strip_prefix("#define ") else {
        let (signature, params) = head.rsplit_once(")) ")?.1.split_once('(')?;
        let (result, name) = signature.rsplit_once(' ')?;
        let params = params
            .split(')')
            .next()?
            .split(',')
            .map(|param| Some(param.rsplit_once(' ')?.0.trim().into()));
        let params = params.take(head.matches("__p").count()).collect::<Option<_>>()?;
        return Some(Intrinsic { name: name.into(), result: result.into(), params });
    };
    let (name, params) =
        head.split_once(')')?.0.split_once('(').filter(|(name, _)| name.starts_with('v'))?;
    let find_type = |predicate: &dyn Fn(&str) -> bool| {
        body.split(';')
            .find(|statement| predicate(statement))?
            .split_whitespace()
            .next()
            .map(String::from)
    };
    let param = |(index, param): (usize, &str)| {
        let is_pointer = index == 0 && (name.starts_with("vld") || name.starts_with("vst"));
        find_type(&|statement| statement.ends_with(&format!("= {}", param.trim())))
            .unwrap_or(if is_pointer { "void *" } else { "int" }.into())
    };
    let result = find_type(&|statement| {
        statement.split_whitespace().nth(1).is_some_and(|word| word.starts_with("__ret"))
    });
    Some(Intrinsic {
        name: name.into(),
        result: result.unwrap_or("void".into()),
        params: params.split(',').enumerate().map(param).collect(),
    })
}

impl Intrinsic {
    /// Returns a value that is in range for the intrinsic's immediate operand.
    fn pick_immediate(&self) -> u32 {
        let name_contains = |substring: &str| self.name.contains(substring);
        let lanes = self
            .params
            .iter()
            .rev()
            .find_map(|ty| ty.split(['x', '_']).nth(1)?.parse::<u32>().ok());
        match lanes {
            _ if name_contains("dot") || name_contains("dup") && !name_contains("lane") => 1,
            Some(lanes) if name_contains("lane") || name_contains("vext") => lanes - 1,
            _ if name_contains("base") => 8,
            _ => 3,
        }
    }

    /// Returns a C function that calls the intrinsic on `input` and `memory`, and stores its result
    /// in `output`.
    fn format_caller(&self) -> String {
        let Intrinsic { name, result, params } = self;
        let is_vector = |ty: &str| ty.contains('x');
        let first_vector = params.iter().position(|ty| is_vector(ty));
        let takes_pattern =
            ["vbicq", "vmvnq", "vorrq"].iter().any(|prefix| name.starts_with(prefix))
                && name.contains("_n_");
        let (mut setup, mut epilogue, mut args) = (String::new(), String::new(), Vec::new());
        for (index, ty) in params.iter().enumerate() {
            let (variable, base_type) = (format!("a{index}"), ty.trim_end_matches([' ', '*']));
            args.push(match ty.as_str() {
                "int" => self.pick_immediate().to_string(),
                // Inactive lanes would be undefined; and for `vctp64q_m`, llc reads only one
                // predicate bit per lane.
                "mve_pred16_t" if name.contains("_x_") || name == "vctp64q_m" => {
                    "every_lane".into()
                }
                _ if takes_pattern && !is_vector(ty) && ty != "mve_pred16_t" => "0x1200".into(),
                _ if name.contains("_base") && index == 0 => {
                    setup += &format!("{base_type} {variable}; INDICES({variable}, (uintptr_t)memory); ");
                    epilogue += &format!("KEEP({variable} - (uintptr_t)memory, 64); ");
                    if base_type == ty { variable } else { format!("&{variable}") }
                }
                _ if name.contains("_offset") && Some(index) == first_vector => {
                    setup += &format!("{ty} {variable}; INDICES({variable}, 0); ");
                    variable
                }
                _ if base_type != ty => "(void *)memory".into(),
                _ => {
                    setup += &format!(
                        "{ty} {variable}; __builtin_memcpy(&{variable}, input[{index}], sizeof {variable}); "
                    );
                    variable
                }
            });
        }
        let call = format!("{name}({})", args.join(", "));
        let call = if result == "void" { call } else { format!("KEEP({call}, 0)") };
        format!("static void call_{name}(void) {{ {setup}{call}; {epilogue}}}\n")
    }
}

fn generate_program(
    unit: &VectorUnit,
    cpu: &Cpu,
    flags: &[String],
    (remainder, divisor, _): Shard,
) -> Result<String> {
    let header = unit.header;
    let clang =
        Command::new("clang-22").arg(format!("--target={}", cpu.triple)).args(cpu.flags.split(' '));
    let clang = clang.args(flags).args([
        "-ffreestanding",
        "-E",
        "-dD",
        "-P",
        "-include",
        header,
        "-xc",
        "/dev/null",
    ]);
    let text = paths::read_text(&cache::get_command_output("header.i", clang, &[])?)?
        .replace("\n#define", "\nstatic #define");
    let intrinsics = text.split("\nstatic ").filter_map(unit.parse);
    let intrinsics: Vec<_> =
        intrinsics.filter(|intrinsic| !(unit.is_excluded)(&intrinsic.name)).collect();
    ensure!(intrinsics.len() > 2000, "only {} intrinsics were found", intrinsics.len());
    let selected = || intrinsics.iter().skip(remainder).step_by(divisor);
    let mut program = format!(
        "// {} intrinsics in all\n#include <{header}>\n#include \"intrinsics.h\"\n",
        intrinsics.len()
    );
    program.extend(selected().map(Intrinsic::format_caller));
    program += "const struct Case cases[] = {\n";
    selected()
        .try_for_each(|intrinsic| writeln!(program, "{{\"{0}\", call_{0}}},", intrinsic.name))?;
    Ok(program + "{0}};\n")
}

fn check_shard(context: &TestContext, unit: &VectorUnit, shard: Shard) -> Result<()> {
    let (cpu, level) = (Cpu::from_name(unit.cpu)?, shard.2);
    let flags = split_words(&format!("{} -Itests/include", unit.flags));
    let path = context.directory.join("calls.c");
    std::fs::write(&path, generate_program(unit, cpu, &flags, shard)?)?;
    let source =
        SourceFile { path: &path, flags: &flags, headers: &["tests/include/intrinsics.h".into()] };
    let ir = source.compile_to_ir(cpu, level, IrFormat::Text)?;
    let halfword_object = context.directory.join("calls.o");
    toolchain::create_codegen_command(context.backend, &ir, level)
        .arg("-verify-machineinstrs")
        .run_to_file(&halfword_object)?;
    if level == OptLevel::Oz {
        let text = halfword_object.with_extension("s");
        toolchain::create_codegen_command(context.backend, &ir, level)
            .arg("-filetype=asm")
            .run_to_file(&text)?;
        for assembler in [Assembler::Gnu, Assembler::Llvm] {
            assembler
                .create_command(cpu.triple, &text)
                .run_to_file(&text.with_extension("assembled"))?;
        }
    }
    compare_outputs(context, unit, [halfword_object, toolchain::compile_with_llc(&ir, level)?], &[])
}

/// Random vector operations must give the same results as llc's code without a vector unit.
fn check_random_vectors(context: &TestContext, unit: &VectorUnit, seed: u64) -> Result<()> {
    let (cpu, text) = (Cpu::from_name(unit.cpu)?, context.directory.join("random.ll"));
    std::fs::write(&text, random_ir::vectors::generate_module(seed)?)?;
    let [ir, halfword_object, llc_object] =
        ["random.bc", "halfword.o", "llc.o"].map(|name| context.directory.join(name));
    // `llvm-as` adds the missing intrinsic declarations.
    Command::new("llvm-as-22").arg(&text).run_to_file(&ir)?;
    let level = if seed % 4 == 3 { OptLevel::O0 } else { OptLevel::O2 };
    toolchain::create_codegen_command(context.backend, &ir, level)
        .args(cpu.get_backend_flags())
        .arg("-verify-machineinstrs")
        .run_to_file(&halfword_object)?;
    toolchain::create_codegen_command(toolchain::LLC, &ir, OptLevel::O0)
        .args(cpu.get_backend_flags())
        .arg("-mattr=-neon,-mve")
        .run_to_file(&llc_object)?;
    compare_outputs(context, unit, [halfword_object, llc_object], &[build_driver(cpu)?])
}

/// Builds the object that calls a module's cases and prints their checksums.
pub fn build_driver(cpu: &Cpu) -> Result<PathBuf> {
    let (path, flags) = ("tests/include/intrinsics.h".as_ref(), &["-xc".into()]);
    SourceFile { path, flags, headers: &[] }.compile_with_gcc(cpu, OptLevel::O2)
}

/// Links Halfword's and llc's objects each with `support_objects`, runs both and compares their
/// output.
fn compare_outputs(
    context: &TestContext,
    unit: &VectorUnit,
    [halfword_object, llc_object]: [PathBuf; 2],
    support_objects: &[PathBuf],
) -> Result<()> {
    let cpu = Cpu::from_name(unit.cpu)?;
    let run = |object: PathBuf, name: &str| {
        let image = context.directory.join(name);
        LinkOptions::default().link(cpu, &[&[object], support_objects].concat(), &image)?;
        let output =
            toolchain::create_emulator_command(cpu, &image, &split_words(unit.qemu_flags))?
                .with_timeout(120)
                .run()?;
        String::from_utf8(output.stdout).context("the output is not valid UTF-8")
    };
    let (actual, expected) = (run(halfword_object, "halfword.elf")?, run(llc_object, "llc.elf")?);
    let mismatches = actual
        .lines()
        .zip(expected.lines())
        .filter(|(actual_line, expected_line)| actual_line != expected_line);
    let mismatches: Vec<_> = mismatches.filter_map(|(line, _)| line.split(' ').next()).collect();
    ensure!(
        actual == expected && !actual.is_empty(),
        "these differ from llc's: {}",
        mismatches.join(" ")
    );
    Ok(())
}

fn split_words(text: &str) -> Vec<String> {
    text.split_whitespace().map(String::from).collect()
}
