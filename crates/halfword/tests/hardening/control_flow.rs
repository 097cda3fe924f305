//! Attributes that restrict how calls, traps and switches are compiled.

use crate::{TARGETS, compile_c, parse_instructions};

const LEVELS: [&str; 2] = ["-O2", "-Oz"];

/// For each target and level, calls `check` with the options and the assembly text of `source`.
fn for_each_build(source: &str, options: &str, check: impl Fn(&str, &str)) {
    for (target, level) in TARGETS.iter().flat_map(|target| LEVELS.map(|level| (target, level))) {
        let options = format!("{target} {level} {options}");
        check(&options, &compile_c(source, &options));
    }
}

fn count_references(assembly: &str, symbol: &str) -> usize {
    parse_instructions(assembly).iter().filter(|instruction| instruction.operands == symbol).count()
}

fn count_traps(assembly: &str) -> usize {
    parse_instructions(assembly)
        .iter()
        .filter(|instruction| matches!(instruction.mnemonic, "udf" | "break"))
        .count()
}

#[test]
fn nomerge_calls_are_not_merged_or_outlined() {
    let source = r#"
        __attribute__((nomerge)) void report(int, int, int);
        void step(int);
        #define CHECK(x) if (x > 3) report(100, 200, 70); else step(x);
        void check_all(volatile int *p) { CHECK(*p) CHECK(*p) CHECK(*p) CHECK(*p) *p = 0; }
        void check_last(int x) {
            if (x) { step(1); report(1, 2, 3); } else { step(x); step(2); report(1, 2, 3); }
        }
        __attribute__((noinline)) static void first(volatile int *p) { report(0, 0, 0); *p = 0; }
        __attribute__((noinline)) static void second(volatile int *p) { report(0, 0, 0); *p = 0; }
        void call_both(volatile int *p) { first(p); second(p); }
    "#;
    for_each_build(source, "", |options, assembly| {
        assert_eq!(count_references(assembly, "report"), 8, "{options}:\n{assembly}");
    });
}

#[test]
fn nomerge_traps_are_not_merged() {
    let source = r#"
        #define CHECK(x) if (x > 3) { __attribute__((nomerge)) __builtin_trap(); }
        void check_all(volatile int *p) { CHECK(*p) CHECK(*p) CHECK(*p) }
    "#;
    for_each_build(source, "", |options, assembly| {
        assert_eq!(count_traps(assembly), 3, "{options}:\n{assembly}");
    });
}

#[test]
fn trap_function_replaces_trap_instructions() {
    let source = r#"
        void stop(void) { __builtin_trap(); }
        int add(int a, int b) { return a + b; }
    "#;
    let options = "-ftrap-function=on_trap -fsanitize=signed-integer-overflow -fsanitize-trap=all -fno-inline";
    for_each_build(source, options, |options, assembly| {
        assert_eq!(count_references(assembly, "on_trap"), 2, "{options}:\n{assembly}");
    });
}

#[test]
fn unreachable_traps_unless_it_follows_a_noreturn_call() {
    let source = r#"
        _Noreturn void fail(void);
        void reset(volatile int *p, int x) { if (x) { *p = 1; __builtin_unreachable(); } p[1] = 2; }
        void check(volatile int *p, int x) { if (x) fail(); p[1] = 2; }
    "#;
    for_each_build(source, "", |options, assembly| {
        assert_eq!(count_traps(assembly), 1, "{options}:\n{assembly}");
    });
}

#[test]
fn no_jump_tables_leaves_only_comparisons() {
    let source = r#"
        #define CASE(n) case n: p[n] = p[2 * n] + n; break;
        void dispatch(volatile int *p, int x) {
            switch (x) { CASE(0) CASE(1) CASE(2) CASE(3) CASE(4) CASE(5) CASE(6) CASE(7) CASE(8) }
            p[20] = 0;
        }
    "#;
    let has_table = |assembly: &str| {
        let is_entry = |line: &str| line.contains(".L") || line.contains("$L");
        let is_data = |line: &&str| {
            [".byte", ".short", ".2byte", ".long", ".word", ".4byte"]
                .iter()
                .any(|directive| line.contains(directive))
        };
        assembly.lines().filter(is_data).any(is_entry)
    };
    for (flag, expected) in [("-fjump-tables", true), ("-fno-jump-tables", false)] {
        for_each_build(source, flag, |options, assembly| {
            assert_eq!(has_table(assembly), expected, "{options}:\n{assembly}");
        });
    }
}
