//! Outlining and merging stay within an input section, unless the options allow more.

use halfword::{Level, Options, RelocationModel};
use object::{Object, ObjectSection, ObjectSymbol};

const ARM_TRIPLES: [&str; 3] = ["thumbv6m-none-eabi", "thumbv7em-none-eabi", "armv7a-none-eabi"];
const MIPS_TRIPLE: &str = "mipsel-unknown-linux-gnu";

/// A defined function or variable.
#[derive(Debug, PartialEq)]
struct Definition {
    name: String,
    section_name: String,
    section_index: usize,
    address: u64,
}

fn create_options(has_unique_sections: bool, shares_across_sections: bool) -> Options {
    let mut options = Options::default();
    options.level = Level::MinSize;
    options.function_sections = has_unique_sections;
    options.data_sections = has_unique_sections;
    options.shares_code_across_sections = shares_across_sections;
    options.shares_data_across_sections = shares_across_sections;
    options
}

fn compile_definitions(triple: &str, ir: &str, options: &Options) -> Vec<Definition> {
    let ir = format!("target triple = \"{triple}\"\n{ir}");
    let bytes = halfword::compile(ir.as_bytes(), options).unwrap();
    let file = object::File::parse(&*bytes).unwrap();
    let describe_symbol = |symbol: object::Symbol| {
        let section = file.section_by_index(symbol.section_index()?).unwrap();
        Some(Definition {
            name: symbol.name().unwrap().into(),
            section_name: section.name().unwrap().into(),
            section_index: section.index().0,
            address: symbol.address(),
        })
    };
    file.symbols().filter_map(describe_symbol).collect()
}

fn find_definition<'a>(definitions: &'a [Definition], name: &str) -> &'a Definition {
    definitions.iter().find(|definition| definition.name == name).unwrap()
}

/// A function that has one sequence of stores `repeat_count` times.
fn format_function(name: &str, attributes: &str, repeat_count: usize) -> String {
    let format_store = |value| format!("store volatile i32 {}, ptr %device\n", value * 7);
    let stores = String::from_iter((1..12).map(format_store));
    let body = (0..repeat_count).map(|index| format!("{stores}call void @{name}_{index}()\n"));
    let callees = (0..repeat_count).map(|index| format!("declare void @{name}_{index}()\n"));
    let (body, callees) = (String::from_iter(body), String::from_iter(callees));
    let last_store = format_store(20);
    format!(
        "define void @{name}(ptr %device) nounwind {attributes} {{\n{body}{last_store}ret void\n}}\n{callees}"
    )
}

/// The names of the sections that have outlined functions.
fn list_outlined_sections(triple: &str, ir: &str, options: &Options) -> Vec<String> {
    let mut definitions = compile_definitions(triple, ir, options);
    definitions.retain(|definition| definition.name.starts_with("outlined."));
    definitions.dedup_by_key(|definition| definition.section_index);
    definitions.into_iter().map(|definition| definition.section_name).collect()
}

/// The attributes of two functions, whether they share by default, and whether they do on request.
const FUNCTION_PAIRS: [([&str; 2], bool, bool); 8] = [
    (["", ""], true, true),
    (["cold", "cold"], true, true),
    (["section \".ram\"", "section \".ram\""], true, true),
    (["section \".ram\"", "\"implicit-section-name\"=\".ram\""], true, true),
    (["section \".ram\"", ""], false, false),
    (["section \".ram\"", "section \".boot\""], false, false),
    (["\"implicit-section-name\"=\".ram\"", ""], false, false),
    (["comdat($group)", ""], false, false),
];

#[test]
fn outlining_stays_within_an_input_section() {
    let further_pairs = [(["cold", ""], false, true), (["comdat($group)"; 2], false, true)];
    for triple in ARM_TRIPLES.into_iter().chain([MIPS_TRIPLE]) {
        for (attributes, by_default, on_request) in FUNCTION_PAIRS.into_iter().chain(further_pairs)
        {
            let ir = format_function("first", attributes[0], 1)
                + &format_function("second", attributes[1], 1)
                + "$group = comdat any\n";
            for (across_sections, expected) in [(false, by_default), (true, on_request)] {
                let options = create_options(false, across_sections);
                let sections = list_outlined_sections(triple, &ir, &options);
                assert_eq!(!sections.is_empty(), expected, "{triple}: {attributes:?}");
                if by_default {
                    let definitions = compile_definitions(triple, &ir, &options);
                    assert_eq!(sections, [&*find_definition(&definitions, "first").section_name]);
                }
            }
        }
    }
}

#[test]
fn a_function_in_its_own_section_shares_only_with_itself() {
    let ir = format_function("once", "", 1) + &format_function("thrice", "", 3);
    let retained =
        "@llvm.used = appending global [1 x ptr] [ptr @thrice], section \"llvm.metadata\"";
    for triple in ARM_TRIPLES.into_iter().chain([MIPS_TRIPLE]) {
        let list_sections = |ir: &str, options| list_outlined_sections(triple, ir, &options);
        assert_eq!(list_sections(&ir, create_options(true, false)), [".text.thrice"]);
        assert_eq!(list_sections(&ir, create_options(true, true))[0], ".text.outlined.1");
        let ir = format!("{ir}{retained}");
        assert_eq!(list_sections(&ir, create_options(false, false)), [".text.thrice"]);
    }
}

#[test]
fn position_independent_mips_outlines_only_within_a_section() {
    let ir = format_function("once", "", 1) + &format_function("thrice", "", 3);
    let mut options = create_options(true, true);
    options.relocation_model = RelocationModel::Pic;
    assert_eq!(list_outlined_sections(MIPS_TRIPLE, &ir, &options), [".text.thrice"]);
}

#[test]
fn mips_merges_identical_functions() {
    let ir = "define i32 @first() unnamed_addr { ret i32 7 }
        define i32 @second() unnamed_addr { ret i32 7 }
        define i32 @third() unnamed_addr { ret i32 8 }";
    let definitions = compile_definitions(MIPS_TRIPLE, ir, &create_options(false, false));
    let addresses =
        ["first", "second", "third"].map(|name| find_definition(&definitions, name).address);
    assert_eq!(addresses, [0, 0, 8]);
}

#[test]
fn function_merging_stays_within_an_input_section() {
    let are_merged = |attributes: [&str; 2], options: Options| {
        let format_getter = |name, attributes| {
            format!("define i32 @{name}() unnamed_addr {attributes} {{ ret i32 7 }}\n")
        };
        let ir = format_getter("first", attributes[0])
            + &format_getter("second", attributes[1])
            + "$group = comdat any\n";
        let definitions = compile_definitions(ARM_TRIPLES[1], &ir, &options);
        let [first, second] = ["first", "second"].map(|name| find_definition(&definitions, name));
        (first.section_index, first.address) == (second.section_index, second.address)
    };
    for (attributes, by_default, on_request) in FUNCTION_PAIRS {
        assert_eq!(
            are_merged(attributes, create_options(false, false)),
            by_default,
            "{attributes:?}"
        );
        assert_eq!(
            are_merged(attributes, create_options(true, true)),
            on_request,
            "{attributes:?}"
        );
    }
    assert!(!are_merged(["", ""], create_options(true, false)));
}

#[test]
fn variables_keep_their_input_sections() {
    let ir = r#"
        @word = global i32 0
        @byte = global i8 0
        @named = global i8 0, section ".noinit"
        @by_pragma = global i8 0 #0
        define void @set_all() {
            store i32 1, ptr @word
            store i8 1, ptr @byte
            store i8 1, ptr @named
            store i8 1, ptr @by_pragma
            ret void
        }
        attributes #0 = { "bss-section"=".backup" }
    "#;
    let list_sections = |triple, options| {
        let definitions = compile_definitions(triple, ir, &options);
        ["word", "byte", "named", "by_pragma"]
            .map(|name| find_definition(&definitions, name).section_name.clone())
    };
    let separate = [".bss.word", ".bss.byte", ".noinit", ".backup"];
    for triple in ARM_TRIPLES {
        assert_eq!(list_sections(triple, create_options(true, false)), separate);
        let merged = [".bss.byte", ".bss.byte", ".noinit", ".backup"];
        assert_eq!(list_sections(triple, create_options(true, true)), merged);
        // Within `.bss` they are still merged, which puts the smaller one first.
        let definitions = compile_definitions(triple, ir, &create_options(false, false));
        assert_eq!(find_definition(&definitions, "byte").address, 0);
    }
    assert_eq!(list_sections(MIPS_TRIPLE, create_options(true, true)), separate);
}
