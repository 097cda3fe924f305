//! Tests the instruction property queries of `Inspector`.

use halfword::{Inspector, Result};

use crate::{list_instructions, read_module};

type Query = fn(Inspector) -> bool;

const QUERIES: [(&str, Query); 8] = [
    ("commutative", |inspector| inspector.is_commutative()),
    ("associative", |inspector| inspector.is_associative()),
    ("idempotent", |inspector| inspector.is_idempotent()),
    ("nilpotent", |inspector| inspector.is_nilpotent()),
    ("reads", |inspector| inspector.may_read_memory()),
    ("writes", |inspector| inspector.may_write_memory()),
    ("throws", |inspector| inspector.may_throw()),
    ("effects", |inspector| inspector.has_side_effects()),
];

#[test]
fn each_instruction_has_its_properties() -> Result<()> {
    for (instruction, expected) in [
        ("add i32 %i, 1", "commutative associative"),
        ("sub i32 %i, 1", ""),
        ("sdiv i32 1, %i", ""),
        ("and i32 %i, 1", "commutative associative idempotent"),
        ("xor i32 %i, 1", "commutative associative nilpotent"),
        ("call i32 @llvm.umax.i32(i32 %i, i32 1)", "commutative associative idempotent"),
        ("icmp ne i32 %i, 1", "commutative"),
        ("icmp slt i32 %i, 1", ""),
        ("fcmp une float %f, 1.0", "commutative"),
        ("fcmp oge float %f, 1.0", ""),
        ("fadd reassoc float %f, 1.0", "commutative"),
        ("fmul reassoc nsz float %f, 3.0", "commutative associative"),
        ("load i32, ptr %p", "reads"),
        ("load volatile i32, ptr %p", "reads writes effects"),
        ("load atomic i32, ptr %p acquire, align 4", "reads writes effects"),
        ("store i32 1, ptr %p", "writes effects"),
        ("atomicrmw add ptr %p, i32 1 monotonic", "reads writes effects"),
        ("fence acquire", "reads writes effects"),
        ("call void @llvm.memset.p0.i32(ptr %p, i8 0, i32 %i, i1 false)", "writes effects"),
        ("call void %p()", "reads writes throws effects"),
        ("call void %p() nounwind memory(read)", "reads effects"),
        ("call void @pure()", "effects"),
        ("call void asm sideeffect \"\", \"~{memory}\"()", "reads writes effects"),
    ] {
        let module = read_module(&format!(
            "declare void @pure() nounwind memory(none)
             define void @f(i32 %i, float %f, ptr %p) {{\n {instruction}\n ret void\n }}"
        ));
        let inspector = module.inspect(list_instructions(&module, "f")[0])?;
        let actual = QUERIES.iter().filter(|(_, query)| query(inspector)).map(|(name, _)| *name);
        assert_eq!(Vec::from_iter(actual).join(" "), expected, "{instruction}");
    }
    Ok(())
}

#[test]
fn replacing_a_callee_drops_its_attributes() -> Result<()> {
    let mut module = read_module(
        "declare void @pure() nounwind memory(none)
         define void @f(ptr %p) {\n call void @pure()\n ret void\n }",
    );
    let call = list_instructions(&module, "f")[0];
    let callee = module.inspect(call)?.operands()[0];
    assert_eq!(module.inspect(callee)?.as_global(), module.global("pure"));
    let unknown = module.params(module.inspect(call)?.block().unwrap())?[0];
    module.edit(callee)?.replace_uses_with(unknown)?;
    assert!(module.inspect(call)?.may_write_memory() && module.inspect(call)?.may_throw());
    Ok(())
}

#[test]
fn equivalence_and_use_queries_match_expected_instructions() {
    let module = read_module(
        "define i32 @f(i32 %a, i64 %wide, ptr %p) {
           %first = add i32 %a, 1
           %duplicate = add i32 %a, 1
           %flagged = add nsw i32 %a, 1
           %other = add i32 %duplicate, 2
           %wider = add i64 %wide, 1
           %difference = sub i32 %a, 1
           %plain = load i32, ptr %p
           %device = load volatile i32, ptr %p
           br label %next
         next:
           ret i32 %first
         }",
    );
    let inspectors = Vec::from_iter(
        list_instructions(&module, "f").iter().map(|&value| module.inspect(value).unwrap()),
    );
    let find_indices = |predicate: &dyn Fn(Inspector) -> bool| {
        Vec::from_iter((0..inspectors.len()).filter(|&index| predicate(inspectors[index])))
    };
    assert_eq!(find_indices(&|inspector| inspector.is_identical_to(inspectors[0])), [0, 1]);
    assert_eq!(
        find_indices(&|inspector| inspector.is_same_operation_as(inspectors[0])),
        [0, 1, 2, 3]
    );
    assert_eq!(find_indices(&|inspector| inspector.is_same_operation_as(inspectors[6])), [6]);
    assert_eq!(find_indices(&|inspector| inspector.is_used_outside_its_block()), [0]);
    assert_eq!(find_indices(&|inspector| inspector.is_terminator()), [8, 9]);
    assert_eq!(module.inspect(inspectors[3].operands()[1]).unwrap().as_int(), Some(2));
}
