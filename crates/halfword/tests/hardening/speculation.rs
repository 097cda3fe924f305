//! `-mharden-sls`.

use crate::{Instruction, compile_c, parse_instructions};

const SOURCE: &str = r#"
    int return_early(int *p) { if (!p) return 0; p[1] = p[2] * p[3]; return p[4] / 3 + p[5]; }
    int call_indirect(int (*f)(int), int x) { return f(x) + f(0x12345678); }
    int tail_call_indirect(int (*f)(int), int x) { return f(x); }
    float load_literal(float x) { return x * 1.2345f; }
    void jump_indirect(volatile int *p) {
        static void *const labels[] = {&&first, &&second};
    first: *p = 1; goto *labels[*p];
    second: *p = 2;
    }
    #define CASE(n) case n: p[n] = p[2 * n] + n; break;
    void dispatch(volatile int *p, int x) {
        switch (x) { CASE(0) CASE(1) CASE(2) CASE(3) CASE(4) CASE(5) CASE(6) CASE(7) CASE(8) }
    }
"#;

fn is_indirect_jump(instruction: &Instruction) -> bool {
    let Instruction { mnemonic, operands, .. } = instruction;
    mnemonic.starts_with("bx")
        || mnemonic.starts_with("tb")
        || operands.starts_with("pc,")
        || operands.ends_with("pc}")
}

#[test]
fn barriers_follow_indirect_jumps_and_calls_use_thunks() {
    for codegen_flags in ["-marm -O0", "-marm -O2", "-mthumb -O2", "-mthumb -Oz"] {
        for scope in ["none", "retbr", "blr", "all", "all,nocomdat"] {
            let options =
                format!("--target=armv7a-linux-gnueabihf {codegen_flags} -mharden-sls={scope}");
            let assembly = compile_c(SOURCE, &options);
            let instructions = parse_instructions(&assembly);
            let is_guarded = |index: usize| {
                let following = instructions[index + 1..]
                    .iter()
                    .take(2)
                    .map(|instruction| instruction.mnemonic);
                following.eq(["dsb", "isb"]) && !instructions[index].mnemonic.ends_with("eq")
            };
            let mut jumps =
                (0..instructions.len()).filter(|&index| is_indirect_jump(&instructions[index]));
            let actual = [
                jumps.all(is_guarded),
                instructions.iter().all(|instruction| instruction.mnemonic != "blx"),
            ];
            let expected = ["retbr", "blr"].map(|kind| scope == kind || scope.starts_with("all"));
            assert_eq!(actual, expected, "{options}:\n{assembly}");
        }
    }
}

#[test]
fn the_barrier_is_sb_where_the_cpu_has_it() {
    let options = "--target=armv8.5a-linux-gnueabihf -O2 -mharden-sls=retbr";
    let assembly = compile_c("void do_nothing(void) {}", options);
    let mnemonics: Vec<_> =
        parse_instructions(&assembly).iter().map(|instruction| instruction.mnemonic).collect();
    assert_eq!(mnemonics, ["bx", "sb"]);
}
