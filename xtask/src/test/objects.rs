//! Object tests: for `tests/objects/NAME.ll`, the object must be equivalent to llc's for the
//! linker.
//!
//! This covers sections with their flags and groups, data with its relocations, and symbols. The
//! code may differ, and so may the size and address of a function. Non-allocated sections are
//! compared only with the directive `compare: non-allocated`.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use object::elf::{
    SHF_ALLOC, SHF_EXECINSTR, SHF_LINK_ORDER, SHT_ARM_ATTRIBUTES, SHT_ARM_EXIDX, SHT_GROUP,
    SHT_REL, SHT_STRTAB, SHT_SYMTAB, STT_FILE, STT_SECTION,
};
use object::read::elf::{ElfFile32, ElfSection32, ElfSymbol32, SectionHeader};
use object::{
    Object, ObjectComdat, ObjectSection, ObjectSymbol, RelocationTarget, SectionIndex, SectionKind,
    SymbolIndex, SymbolKind,
};

use super::directives::Directives;
use super::runner::{Test, TestContext};
use crate::command::Command;
use crate::paths;
use crate::toolchain::{self, Assembler, LLC, OptLevel};

/// Each module is compiled with each of these, in addition to its own `flags:`.
const VARIANTS: &[(&str, &[&str])] = &[
    ("static", &[]),
    ("sections", &["-function-sections", "-data-sections"]),
    ("pic", &["-relocation-model=pic"]),
];

const SHT_LLVM_ADDRSIG: u32 = 0x6fff_4c03;

pub fn create_tests() -> Result<Vec<Test>> {
    let mut tests = vec![Test::new("objects/identical-code-folding".into(), check_safe_folding)];
    for source in paths::find_matches("tests/objects", "*.ll")? {
        for &(variant, flags) in VARIANTS {
            let (name, source) = (paths::get_stem(&source), source.clone());
            let check = move |context: &TestContext| check_object(context, &source, flags);
            tests.push(Test::new(format!("objects/{name}/{variant}"), check));
        }
    }
    Ok(tests)
}

fn check_object(context: &TestContext, source: &Path, flags: &[&str]) -> Result<()> {
    let module = paths::read_text(source)?;
    let directives = Directives::parse(&module);
    let directive_flags = directives.get_words("flags")?;
    let uses_gnu_as = directives.get_words("assembler")? == ["gnu"];
    let assembler = if uses_gnu_as { Assembler::Gnu } else { Assembler::Llvm };
    let compile =
        |backend: &Path| Command::new(backend).args(flags).args(&directive_flags).arg(source);
    let [expected_path, direct, text, assembled] =
        ["llc.o", "direct.o", "text.s", "assembled.o"].map(|name| context.directory.join(name));
    compile(Path::new(LLC)).arg("-filetype=obj").run_to_file(&expected_path)?;
    compile(context.backend).arg("-filetype=obj").run_to_file(&direct)?;
    compile(context.backend).arg("-filetype=asm").run_to_file(&text)?;
    let triple = if module.contains("triple = \"mipsel") { "mipsel" } else { "thumbv7m-none-eabi" };
    assembler.create_command(triple, &text).run_to_file(&assembled)?;

    for actual_path in [direct, assembled] {
        compare_objects(&actual_path, &expected_path, CodeComparison::Ignored)?;
        if directives.get_words("compare")? == ["non-allocated"] {
            compare_properties(&actual_path, &expected_path, list_non_allocated_properties)?;
        }
    }
    Ok(())
}

/// With `-addrsig`, lld's `--icf=safe` folds equal functions unless their addresses are significant.
fn check_safe_folding(context: &TestContext) -> Result<()> {
    let [object, image] = ["functions.o", "image.elf"].map(|name| context.directory.join(name));
    let source = Path::new("tests/objects/linked/equal-functions.ll");
    toolchain::create_codegen_command(context.backend, source, OptLevel::O2)
        .arg("-addrsig")
        .run_to_file(&object)?;
    Command::new("ld.lld-22")
        .args(["--icf=safe", "--entry=first_compared"])
        .arg(object)
        .run_to_file(&image)?;
    let bytes = fs::read(&image)?;
    let file: ElfFile32 = ElfFile32::parse(&*bytes)?;
    for (suffix, is_folded) in [("compared", false), ("called", true)] {
        let [first, second] = ["first", "second"].map(|prefix| {
            file.symbol_by_name(&format!("{prefix}_{suffix}")).map(|symbol| symbol.address())
        });
        ensure!(
            first.is_some() && (first == second) == is_folded,
            "first_{suffix} is at {first:?} and second_{suffix} at {second:?}"
        );
    }
    Ok(())
}

/// Whether the instructions and the addresses of code symbols must be identical.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CodeComparison {
    Compared,
    Ignored,
}

pub fn compare_objects(
    actual_path: &Path,
    expected_path: &Path,
    code_comparison: CodeComparison,
) -> Result<()> {
    compare_properties(actual_path, expected_path, |path| {
        list_allocated_properties(path, code_comparison)
    })
}

fn compare_properties(
    actual_path: &Path,
    expected_path: &Path,
    list_properties: impl Fn(&Path) -> Result<BTreeSet<String>>,
) -> Result<()> {
    let (actual, expected) = (list_properties(actual_path)?, list_properties(expected_path)?);
    let missing = expected.difference(&actual).map(|property| format!("- {property}\n"));
    let extra = actual.difference(&expected).map(|property| format!("+ {property}\n"));
    let difference: String = missing.chain(extra).collect();
    let (actual_path, expected_path) = (actual_path.display(), expected_path.display());
    ensure!(
        difference.is_empty(),
        "{actual_path} (+) differs from {expected_path} (-)\n{difference}"
    );
    Ok(())
}

/// Returns one line for each linker-visible property of the object at `path`.
fn list_allocated_properties(
    path: &Path,
    code_comparison: CodeComparison,
) -> Result<BTreeSet<String>> {
    let bytes = fs::read(path)?;
    let file: ElfFile32 = ElfFile32::parse(&*bytes)?;
    let mut properties = BTreeSet::new();
    for section in file.sections().filter(|section| is_compared(&file, section, code_comparison)) {
        properties.extend(describe_section(&file, &section, code_comparison)?);
    }
    for symbol in file.symbols() {
        let is_internal = ["$", ".L", "__aeabi_unwind"]
            .map(|prefix| symbol.name().is_ok_and(|name| name.starts_with(prefix)));
        let kind = symbol.elf_symbol().st_type();
        if !is_internal.contains(&true) && kind != STT_SECTION && kind != STT_FILE {
            properties.insert(describe_symbol(&file, &symbol, code_comparison)?);
        }
    }
    for group in file.comdats() {
        for member in group.sections() {
            let member = file.section_by_index(member)?;
            if is_compared(&file, &member, code_comparison) {
                properties.insert(format!("group {} holds {}", group.name()?, member.name()?));
            }
        }
    }
    Ok(properties)
}

/// Returns the properties of the non-allocated sections, except those that only describe the file
/// or its producer.
fn list_non_allocated_properties(path: &Path) -> Result<BTreeSet<String>> {
    let bytes = fs::read(path)?;
    let file: ElfFile32 = ElfFile32::parse(&*bytes)?;
    let mut properties = BTreeSet::new();
    for section in file.sections().filter(|section| section.size() > 0) {
        let header = section.elf_section_header();
        match header.sh_type(file.endian()) {
            _ if header.sh_flags(file.endian()) & SHF_ALLOC != 0
                || section.name()? == ".comment" => {}
            SHT_ARM_ATTRIBUTES | SHT_GROUP | SHT_REL | SHT_STRTAB | SHT_SYMTAB => {}
            SHT_LLVM_ADDRSIG => {
                for leb128 in section.data()?.split_inclusive(|byte| byte & 0x80 == 0) {
                    let index =
                        leb128.iter().rfold(0, |sum, byte| sum << 7 | usize::from(byte & 0x7f));
                    let symbol = file.symbol_by_index(SymbolIndex(index))?;
                    properties.insert(format!(
                        "significant {} in {}",
                        symbol.name()?,
                        get_section_name(&file, &symbol)?
                    ));
                }
            }
            _ => properties.extend(describe_section(&file, &section, CodeComparison::Ignored)?),
        }
    }
    Ok(properties)
}

fn is_compared(file: &ElfFile32, section: &ElfSection32, code_comparison: CodeComparison) -> bool {
    let header = section.elf_section_header();
    header.sh_flags(file.endian()) & SHF_ALLOC != 0
        && (code_comparison == CodeComparison::Compared
            || header.sh_type(file.endian()) != SHT_ARM_EXIDX)
        && (code_comparison == CodeComparison::Compared
            || !matches!(section.name(), Ok(".MIPS.abiflags" | ".reginfo")))
        && section.size() > 0
}

fn describe_section(
    file: &ElfFile32,
    section: &ElfSection32,
    code_comparison: CodeComparison,
) -> Result<Vec<String>> {
    let (name, header, endian) = (section.name()?, section.elf_section_header(), file.endian());
    let (kind, flags) = (header.sh_type(endian), header.sh_flags(endian));
    let entry_size = header.sh_entsize(endian);
    let mut summary =
        format!("section {name}: type {kind}, flags {flags:#x}, entries of {entry_size}");
    if let link @ 1.. = header.sh_link(endian)
        && flags & SHF_LINK_ORDER != 0
    {
        summary +=
            &format!(", linked to {}", file.section_by_index(SectionIndex(link as usize))?.name()?);
    }
    if code_comparison == CodeComparison::Ignored && flags & SHF_EXECINSTR != 0 {
        return Ok(vec![summary]);
    }
    let (size, align, data) = (section.size(), section.align(), section.data()?);
    let mut properties =
        vec![format!("{summary}, size {size}, align {align}, {}", data.escape_ascii())];
    for (offset, relocation) in section.relocations() {
        if let RelocationTarget::Symbol(index) = relocation.target() {
            let symbol = file.symbol_by_index(index)?;
            let target = match symbol.kind() {
                SymbolKind::Section => get_section_name(file, &symbol)?,
                _ => symbol.name()?.into(),
            };
            properties
                .push(format!("relocation {name}+{offset}: {:?} {target}", relocation.flags()));
        }
    }
    Ok(properties)
}

fn describe_symbol(
    file: &ElfFile32,
    symbol: &ElfSymbol32,
    code_comparison: CodeComparison,
) -> Result<String> {
    let (name, raw, section_name) =
        (symbol.name()?, symbol.elf_symbol(), get_section_name(file, symbol)?);
    let (binding, kind, visibility) = (raw.st_bind(), raw.st_type(), raw.st_visibility());
    let section = symbol.section_index().map(|index| file.section_by_index(index)).transpose()?;
    let location = match section.map(|section| section.kind()) {
        Some(SectionKind::Text) if code_comparison == CodeComparison::Ignored => {
            format!("low bit {}", symbol.address() & 1)
        }
        _ => format!("at {}, size {}", symbol.address(), symbol.size()),
    };
    Ok(format!(
        "symbol {name}: bind {binding}, type {kind}, visibility {visibility}, {section_name} {location}"
    ))
}

fn get_section_name(file: &ElfFile32, symbol: &ElfSymbol32) -> Result<String> {
    Ok(match symbol.section_index() {
        Some(index) => file.section_by_index(index)?.name()?.into(),
        None => format!("{:?}", symbol.section()),
    })
}
