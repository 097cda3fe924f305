//! Masks, comparisons used as values and carries do not become branches.

use crate::{CORTEX_M0, TARGETS, compile_c, parse_instructions};

const EXPRESSIONS: &str = include_str!("../../../../tests/programs/branch-free/expressions.h");
const DEFINITIONS: &str = "
#define DEFINE(name, type, expression) type name(type a, type b, type c) { return expression; }
EXPRESSIONS(DEFINE)
";

/// The functions in the C `source` that have a conditional branch when compiled with `options`.
fn find_branching_functions(source: &str, options: &str) -> Vec<String> {
    let assembly = compile_c(source, options);
    let instructions = parse_instructions(&assembly);
    let branches = instructions.iter().filter(|instruction| instruction.is_conditional_branch());
    let mut functions: Vec<_> =
        branches.map(|instruction| instruction.function.to_owned()).collect();
    functions.dedup();
    functions
}

#[test]
fn expressions_have_no_branches() {
    for target in TARGETS {
        for level in ["-O0", "-O2", "-Oz"] {
            let options = format!("{target} {level}");
            let functions =
                find_branching_functions(&[EXPRESSIONS, DEFINITIONS].concat(), &options);
            assert!(functions.is_empty(), "{options}: {functions:?}");
        }
    }
}

#[test]
fn a_loop_is_reported_as_branching() {
    let source = "void wait_until_set(volatile int *flag) { while (!*flag); }";
    assert_eq!(find_branching_functions(source, &format!("{CORTEX_M0} -O2")), ["wait_until_set"]);
}
