//! `-mrestrict-it`: an IT block is one 16-bit instruction.

use crate::{compile_ir, run_on_source, translate_c};

const SOURCE: &str = r#"
int select_all(int a, int b, int c, int *p) {
    p[0] = a < b ? c + 1000 : c;
    p[1] = a == 7 ? 300 : 4000;
    p[2] = __builtin_abs(a) + (b > c) + (a != b && b != c);
    p[3] = a > 100 ? 100 : a;
    if (c > 3) { p[4] = a; p[5] = b; }
    return __atomic_compare_exchange_n(p, &a, b, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}"#;

#[test]
fn it_blocks_hold_one_narrow_instruction() {
    let module = translate_c(SOURCE, "--target=thumbv8a-linux-gnueabihf -mthumb -O2");
    for (options, expected) in [("-arm-restrict-it", true), ("-arm-default-it", false)] {
        let assembly = compile_ir(&module, options);
        let arguments = "-triple=thumbv8a-linux-gnueabihf -show-encoding";
        let listing = run_on_source("llvm-mc-22", arguments, "input.s", &assembly);
        let lines: Vec<_> =
            listing.lines().map(str::trim).filter(|line| line.contains("encoding:")).collect();
        let blocks: Vec<_> = lines.windows(2).filter(|pair| pair[0].starts_with("it")).collect();
        let is_restricted =
            |pair: &&[&str]| pair[0].starts_with("it\t") && pair[1].matches("0x").count() == 2;
        assert!(!blocks.is_empty());
        assert_eq!(blocks.iter().all(is_restricted), expected, "{options}:\n{listing}");
    }
}
