//! `cargo halfword`, on the Rust example and the packages in `tests/builds`.

use std::fs;
use std::path::{self, Path};

use anyhow::{Context, Result, ensure};
use object::{Object, ObjectSection, ObjectSymbol};

use super::{
    EXAMPLE_OUTPUT, LINUX_TRIPLE, RUN_TIMEOUT_SECONDS, Test, TestContext, expect_built_by_halfword,
    expect_error, expect_text,
};
use crate::command::Command;
use crate::project::CargoProject;
use crate::{paths, sysroot};

const M0: &str = "thumbv6m-none-eabi";
const M4F: &str = "thumbv7em-none-eabihf";

/// The test's name, the linker, and its extra arguments.
const PLACEMENT_LINKERS: [(&str, &str, &str); 4] = [
    ("lld", "rust-lld", ""),
    ("gnu-ld", "arm-none-eabi-ld", ""),
    ("gcc", "arm-none-eabi-gcc", "-nostartfiles"),
    ("chained", "../bare/chained-linker", ""),
];

pub fn create_tests() -> Vec<Test> {
    let format_name = |case: &str| format!("builds/cargo/{case}");
    let mut tests = Vec::new();
    for profile in ["dev", "release"] {
        for target in [M0, M4F] {
            let check = move |context: &TestContext| check_firmware(context, target, profile);
            tests.push(Test::new(format_name(&format!("firmware/{target}/{profile}")), check));
        }
        let check = move |context: &TestContext| check_hosted(context, profile);
        tests.push(Test::new(format_name(&format!("hosted/{profile}")), check));
    }
    for (linker_name, linker, arguments) in PLACEMENT_LINKERS {
        let check = move |context: &TestContext| check_placement(context, linker, arguments);
        tests.push(Test::new(format_name(&format!("placement/{linker_name}")), check));
    }
    tests.extend([
        Test::new(format_name("placement/unchecked"), check_unchecked_sharing),
        Test::new(format_name("example"), check_example),
        Test::new(format_name("crate-types"), check_crate_types),
        Test::new(format_name("switching"), check_backend_switching),
        Test::new(format_name("linkers"), check_linkers),
        Test::new(format_name("rejections"), check_rejections),
    ]);
    tests
}

/// Returns a project in the `dev` profile with an empty target directory.
fn create_clean_project<'a>(
    context: &'a TestContext,
    source: &'a str,
    target: &'a str,
) -> Result<CargoProject<'a>> {
    let (directory, backend_flags) = (path::absolute(&context.directory)?, "-verify-machineinstrs");
    Ok(CargoProject {
        source_directory: source,
        target,
        profile: "dev",
        backend: context.backend,
        backend_flags,
        target_directory: directory,
    })
}

/// Switches `project` to `profile` and to a target directory that persists between runs.
fn use_shared_target_directory<'a>(
    project: CargoProject<'a>,
    profile: &'a str,
) -> Result<CargoProject<'a>> {
    Ok(CargoProject {
        profile,
        target_directory: path::absolute(paths::create_output_directory("cargo")?)?,
        ..project
    })
}

fn check_example(context: &TestContext) -> Result<()> {
    let project = use_shared_target_directory(
        create_clean_project(context, "examples/rust-firmware", M4F)?,
        "release",
    )?;
    expect_text(&project.create_cargo_command("halfword run")?.run()?.stdout, EXAMPLE_OUTPUT)?;
    expect_built_by_halfword(&project.get_artifact_path("rust-firmware"))
}

fn check_firmware(context: &TestContext, target: &str, profile: &str) -> Result<()> {
    let project = use_shared_target_directory(
        create_clean_project(context, "tests/builds/firmware", target)?,
        profile,
    )?;
    let frame = project.create_cargo_command("halfword run")?.run()?.stdout;
    expect_built_by_halfword(&project.get_artifact_path("firmware"))?;

    // A defmt frame starts with the address of a symbol whose name holds the format, in JSON.
    let format = r#""data":"{=u8} \"fields\", first {=f32}""#;
    let index =
        u16::try_from(find_symbol_address(&project.get_artifact_path("firmware"), format)?)?;
    let expected = [&index.to_le_bytes()[..], &[4], &0.825_f32.to_le_bytes()].concat();
    ensure!(frame == expected, "the defmt frame is {frame:?}, not {expected:?}");
    Ok(())
}

/// Returns the address of the first symbol in `image` whose name contains `substring`.
fn find_symbol_address(image: &Path, substring: &str) -> Result<u64> {
    let elf = fs::read(image)?;
    let elf = object::File::parse(&*elf)?;
    let symbol =
        elf.symbols().find(|symbol| symbol.name().is_ok_and(|name| name.contains(substring)));
    Ok(symbol.with_context(|| format!("{} has no symbol {substring}", image.display()))?.address())
}

fn check_hosted(context: &TestContext, profile: &str) -> Result<()> {
    let project = use_shared_target_directory(
        create_clean_project(context, "tests/builds/hosted", LINUX_TRIPLE)?,
        profile,
    )?;
    let output =
        project.create_cargo_command("halfword run")?.args(["--", "--profile", "a $b"]).run()?;
    expect_text(&output.stdout, "[\"--profile\", \"a $b\"] None\n")?;
    expect_built_by_halfword(&project.get_artifact_path("hosted"))
}

/// Checks unit tests, doctests, examples and C libraries, in a build that also has host code.
fn check_crate_types(context: &TestContext) -> Result<()> {
    let project = use_shared_target_directory(
        create_clean_project(context, "tests/builds/kinds", LINUX_TRIPLE)?,
        "dev",
    )?;
    let stdout = String::from_utf8(project.create_cargo_command("halfword test")?.run()?.stdout)?;
    ensure!(stdout.matches("test result: ok. 1 passed").count() == 2, "{stdout}");
    let example = project.create_cargo_command("halfword run --example demo")?.output()?;
    ensure!(example.status.code() == Some(42), "{example:?}");

    project.create_cargo_command("halfword build --package kinds")?.run()?;
    let program = context.directory.join("caller");
    for (library, compiled_file) in
        [("libkinds.a", &program), ("libkinds.so", &project.get_artifact_path("libkinds.so"))]
    {
        let gcc = Command::new("arm-linux-gnueabihf-gcc").arg("tests/builds/kinds/caller.c");
        gcc.arg(project.get_artifact_path(library)).run_to_file(&program)?;
        expect_built_by_halfword(compiled_file)?;
        let qemu = Command::new("qemu-arm").args(["-L", "/usr/arm-linux-gnueabihf"]);
        qemu.arg(&program).with_timeout(RUN_TIMEOUT_SECONDS).run()?;
    }
    Ok(())
}

/// Alternating `cargo build` and `cargo halfword build` must never leave stale artefacts.
fn check_backend_switching(context: &TestContext) -> Result<()> {
    let project = create_clean_project(context, "tests/builds/bare", M4F)?;
    let (image, from_library) =
        (project.get_artifact_path("image"), context.directory.join("image"));
    for subcommand in ["build", "halfword build", "build", "halfword build"] {
        project.create_cargo_command(subcommand)?.run()?;
        let linker = Command::new("arm-none-eabi-ld").args(["--gc-sections", "-u_start"]);
        linker.arg(project.get_artifact_path("libbare.a")).run_to_file(&from_library)?;
        for path in [&image, &from_library] {
            let is_current =
                expect_built_by_halfword(path).is_ok() == subcommand.starts_with("halfword");
            ensure!(is_current, "{} is stale after `cargo {subcommand}`", path.display());
        }
    }

    let modified = image.metadata()?.modified()?;
    project.create_cargo_command("halfword build")?.run()?;
    ensure!(image.metadata()?.modified()? == modified, "an unchanged package was rebuilt");
    let changed = CargoProject { backend_flags: "-absent", ..project }
        .create_cargo_command("halfword build")?;
    expect_error(&changed, "'--absent'")?;
    expect_built_by_halfword(&image)
}

/// The project's linker is invoked with the command-line flavour that rustc would use for it.
fn check_linkers(context: &TestContext) -> Result<()> {
    let project = create_clean_project(context, "tests/builds/bare", M4F)?;
    for (linker, argument, marker_symbol) in [
        ("./chained-linker", "--nmagic", "chained_linker"),
        ("arm-none-eabi-ld", "--defsym=by_ld=1", "by_ld"),
        ("arm-none-eabi-gcc", "-nostartfiles -Wl,--defsym=by_gcc=1", "by_gcc"),
    ] {
        let cargo = project.create_cargo_command("halfword build --bin image")?;
        let cargo = cargo.arg(format!("--config=target.{M4F}.linker='{linker}'"));
        cargo.arg(format!("--config=target.{M4F}.rustflags=['-Clink-args={argument}']")).run()?;
        expect_built_by_halfword(&project.get_artifact_path("image"))?;
        find_symbol_address(&project.get_artifact_path("image"), marker_symbol)?;
    }
    Ok(())
}

/// Runs `tests/builds/placement` with `omitted_patterns` removed from its linker script, and
/// returns its output.
fn run_placement_firmware(
    project: &CargoProject,
    omitted_patterns: &[&str],
    cargo_options: &[String],
) -> Result<String> {
    let script = fs::read_to_string(Path::new(project.source_directory).join("link.ld"))?;
    let script = omitted_patterns.iter().fold(script, |script, text| script.replace(text, ""));
    // Cargo relinks only if the path changes.
    let path = project.target_directory.join(format!("link-{}.ld", omitted_patterns.len()));
    fs::write(&path, script)?;
    let flag = serde_json::to_string(&format!("-Clink-arg=-T{}", path.display()))?;
    let cargo = project.create_cargo_command("halfword run")?.args(cargo_options);
    let output = cargo.arg(format!("--config=target.{M4F}.rustflags=[{flag}]")).run()?;
    Ok(String::from_utf8(output.stderr)?)
}

/// Code and data are shared across sections exactly where the linker script allows it.
fn check_placement(context: &TestContext, linker: &str, arguments: &str) -> Result<()> {
    let project = CargoProject {
        profile: "release",
        ..create_clean_project(context, "tests/builds/placement", M4F)?
    };
    let patterns = ["*(.text.erase_page)", "*(.bss.BOOT_COUNT)"];
    let mut image_sizes = Vec::new();
    for (omitted_count, expected) in ["retained", "retained", "zeroed"].into_iter().enumerate() {
        let options = [
            format!("--config=target.{M4F}.linker='{linker}'"),
            format!(
                "--config=target.{M4F}.rustflags=['-Clink-args={arguments}', '-Cstrip=symbols']"
            ),
        ];
        let actual = run_placement_firmware(&project, &patterns[..omitted_count], &options)?;
        ensure!(actual == expected, "expected {expected:?}, found {actual:?}");
        let image = fs::read(project.get_artifact_path("placement"))?;
        let image = object::File::parse(&*image)?;
        ensure!(image.symbols().next().is_none(), "the image is not stripped");
        let sections = [".text", ".ram_code"].map(|name| image.section_by_name(name));
        image_sizes.push(sections.iter().flatten().map(|section| section.size()).sum::<u64>());
    }
    let is_decreasing = image_sizes.is_sorted_by(|before, after| before > after);
    ensure!(is_decreasing, "expected less code with each kind of sharing, found {image_sizes:?}");
    Ok(())
}

/// Explicit options override the placement check, which shows that the firmware detects both kinds
/// of invalid sharing.
fn check_unchecked_sharing(context: &TestContext) -> Result<()> {
    let failures = [("-enable-machine-outliner", "fault"), ("-arm-global-merge", "wrong counts")];
    for (backend_flags, expected) in failures {
        let project = create_clean_project(context, "tests/builds/placement", M4F)?;
        let project = CargoProject { profile: "release", backend_flags, ..project };
        let actual = run_placement_firmware(&project, &[], &[])?;
        ensure!(actual == expected, "{backend_flags}: expected {expected:?}, found {actual:?}");
    }
    Ok(())
}

fn check_rejections(context: &TestContext) -> Result<()> {
    let project = create_clean_project(context, "tests/builds/bare", M4F)?;
    let flags = format!("--config=target.{M4F}.rustflags=['-Cllvm-args=-arm-restrict-it']");
    let message = "cannot honour rustc's option `-Cllvm-args=-arm-restrict-it`";
    expect_error(&project.create_cargo_command("halfword build")?.arg(flags), message)?;
    expect_error(&project.create_cargo_command("halfword install")?, "Usage: cargo halfword")?;

    let host = sysroot::get_host_triple()?;
    let project = create_clean_project(context, "tests/builds/hosted", &host)?;
    expect_error(
        &project.create_cargo_command("halfword build")?,
        &format!("generates no code for {host}"),
    )?;

    let project = create_clean_project(context, "examples/rust-firmware", M4F)?;
    expect_error(
        &project.create_cargo_command("halfword build -p cortex-m")?,
        "not a member of the workspace",
    )
}
