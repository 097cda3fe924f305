//! Each check of the verifier, on machine IR that violates it and on a valid counterpart.

use super::{HELIUM, MIPS, THUMB1, THUMB2, assert_accepted, assert_rejected};

/// A pass before register allocation, and one after it.
const SSA: &str = "share";
const ALLOCATED: &str = "place";

const UNDEFINED: &str = "may be undefined or clobbered";

#[test]
fn checks_the_classes_of_virtual_registers() {
    let arm =
        |inst| format!("b0:|%0:core = copy $r0|%1:single = copy $s0|{inst} ;!|return|-> exit");
    assert_accepted(THUMB2, SSA, &arm("%2:core = add %0, %0"));
    assert_rejected(THUMB2, SSA, &arm("%2:core = add %0, %1"), "use 1 cannot be %1");
    assert_rejected(THUMB2, SSA, &arm("%2:double = vadd.f32 %1, %1"), "def 0 cannot be %2");
    assert_rejected(THUMB2, SSA, &arm("%2:core = copy %1"), "def 0 cannot be %2");
    assert_rejected(THUMB2, SSA, &arm("%2:quad = copy $q0"), "no register class");
    assert_rejected(THUMB2, SSA, &arm("%2:core = mul %0"), "no form of the opcode");

    let mips =
        |inst| format!("b0:|%0:word = copy $a0|%1:double = copy $d12|{inst} ;!|return|-> exit");
    assert_accepted(MIPS, SSA, &mips("%2:double = f_add.d %1, %1"));
    assert_rejected(MIPS, SSA, &mips("%2:single = f_add %1, %1"), "use 0 cannot be %1");
    assert_rejected(MIPS, SSA, &mips("%2:word = addu %0, %1"), "use 1 cannot be %1");
}

#[test]
fn requires_every_register_of_a_class_to_be_encodable() {
    let thumb1 = |class| format!("b0:|%0:{class} = copy $r0|%1:low = uxtb %0 ;!|return|-> exit");
    assert_accepted(THUMB1, SSA, &thumb1("low"));
    assert_rejected(THUMB1, SSA, &thumb1("high"), "whose class is `high`");

    let helium = |class| format!("b0:|%0:{class} = <vaddv.u32 Ed, Qn> $q0 ;!|return|-> exit");
    assert_accepted(HELIUM, SSA, &helium("even"));
    assert_rejected(HELIUM, SSA, &helium("core"), "whose class is `core`");
}

#[test]
fn checks_the_sizes_of_block_arguments() {
    let body = "b0: ;!|%0:core = copy $r0|b|-> jump b1(%0)|b1(%1:double):|return|-> exit";
    assert_rejected(THUMB2, SSA, body, "differ in size");
}

#[test]
fn checks_physical_registers_against_their_operands() {
    let body = |inst| format!("b0:|{inst} ;!|return|-> exit");
    assert_accepted(THUMB2, ALLOCATED, &body("$r8 = uxtb $r0"));
    assert_rejected(THUMB1, ALLOCATED, &body("$r8 = uxtb $r0"), "def 0 cannot be $r8");
    assert_rejected(THUMB2, ALLOCATED, &body("$r0 = mul $r1, $sp"), "use 1 cannot be $sp");
    assert_rejected(THUMB2, ALLOCATED, &body("$r0 = movt $r1, #1"), "tied def and use");
    assert_rejected(THUMB2, ALLOCATED, &body("%0:core = uxtb $r0"), "remains after");
    assert_rejected(MIPS, ALLOCATED, &body("$f0 = addu $a0, $a1"), "def 0 cannot be $f0");
    assert_rejected(MIPS, ALLOCATED, &body("$f1 = f_neg $f0"), "def 0 cannot be $f1");
}

#[test]
fn rejects_a_read_of_a_register_that_is_not_live_in() {
    let body = |source| format!("live_ins($r0, $s0)|b0:|{source} ;!|return|-> exit");
    assert_accepted(THUMB2, ALLOCATED, &body("$r2 = add $r0, $sp"));
    assert_accepted(THUMB2, ALLOCATED, &body("push #(0x8, 0) uses($r3)"));
    assert_rejected(THUMB2, ALLOCATED, &body("$r2 = add $r0, $r1"), "$r1 may be undefined");
    assert_rejected(THUMB2, ALLOCATED, &body("$d1 = copy $d0"), "$s1 may be undefined");
}

#[test]
fn rejects_a_read_of_a_clobbered_register() {
    let arm =
        |used| format!("b0:|bl @f defs($r0) clobbers($r0 to $r3)|return uses({used}) ;!|-> exit");
    assert_accepted(THUMB2, ALLOCATED, &arm("$r0, $r4"));
    assert_rejected(THUMB2, ALLOCATED, &arm("$r0, $r1"), "$r1 may be undefined or clobbered");
    assert_rejected(THUMB2, SSA, &arm("$r1"), UNDEFINED);

    let mips = "b0:|jal @f clobbers($t0)|$v0 = addu $t0, $s0 ;!|return|-> exit";
    assert_rejected(MIPS, ALLOCATED, mips, "$t0 may be undefined or clobbered");
}

#[test]
fn requires_a_definition_on_every_path() {
    let diamond = |header, inst| {
        format!(
            "live_ins($a0)|{header}|b0:|beqz $a0|-> branch b1, b2|b1:|$v0 = constant #1|b|-> jump b3|\
             b2:|{inst}|b|-> jump b3|b3:|return uses($v0) ;!|-> exit"
        )
    };
    assert_accepted(MIPS, ALLOCATED, &diamond("", "$v0 = constant #2"));
    assert_rejected(MIPS, ALLOCATED, &diamond("", "$v1 = constant #2"), UNDEFINED);
    assert_accepted(MIPS, ALLOCATED, &diamond("undefined_reads($v0)", "$v1 = constant #2"));

    let clobbered_by_back_edge = "b0:|b|-> jump b1|b1:|cmp $r1, #0 ;!|b.eq|-> branch b2, b3|\
        b2:|bl @f clobbers($r1)|b|-> jump b1|b3:|return|-> exit";
    assert_rejected(THUMB2, ALLOCATED, clobbered_by_back_edge, UNDEFINED);
}

#[test]
fn physical_registers_cross_edges_only_after_allocation() {
    let body = "b0:|$r0 = load_const #1|b|-> jump b1|b1:|return uses($r0) ;!|-> exit";
    assert_accepted(THUMB2, ALLOCATED, body);
    assert_rejected(THUMB2, SSA, body, UNDEFINED);
}

#[test]
fn requires_a_reaching_definition_of_the_flags() {
    let arm = |insts| format!("b0:|{insts}|$r0 = adc $r0, $r1 ;!|return|-> exit");
    assert_accepted(THUMB2, ALLOCATED, &arm("cmp $r0, #0|$r2 = add $r0, #1"));
    for insts in ["", "cmp $r0, #0|$r2 = add.s? $r0, #1", "cmp $r0, #0|bl @f"] {
        assert_rejected(THUMB2, ALLOCATED, &arm(insts), "the flags may be undefined");
    }

    let mips = |inst| format!("b0:|mult $a0, $a1|{inst}|$v0 = mflo ;!|return|-> exit");
    assert_accepted(MIPS, ALLOCATED, &mips("$v1 = addu $a0, $a1"));
    assert_rejected(MIPS, ALLOCATED, &mips("$v1 = mul $a0, $a1"), "the flags may be undefined");

    let across_edge =
        "b0:|cmp $r0, #0|b|-> jump b1|b1:|b.eq ;!|-> branch b2, b2|b2:|return|-> exit";
    assert_rejected(THUMB2, SSA, across_edge, "the flags may be undefined");
}

#[test]
fn implicit_operands_take_effect_after_the_delay_slot() {
    let body = |header, slot, used| {
        format!(
            "live_ins($s0)|{header}|b0:|jal @f uses($a0) clobbers($a0) ;!|{slot}|\
             return uses({used})|-> exit"
        )
    };
    assert_rejected(MIPS, ALLOCATED, &body("", "$a0 = move $s0", "$s0"), UNDEFINED);
    assert_rejected(MIPS, ALLOCATED, &body("delay_slots_filled", "nop", "$s0"), UNDEFINED);
    let filled = super::create_file(&body("delay_slots_filled", "$a0 = move $s0", "$s0"));
    // The function is verified before it is refused as the input of a pass.
    let diagnostic = super::run_halfword(&format!("{MIPS} -run-pass=place"), &filled).unwrap_err();
    assert!(diagnostic.contains("after delay slots are filled"), "{diagnostic}");
}
