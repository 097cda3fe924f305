//! Edits modules read from LLVM IR, and checks the output of the resulting programs.

use halfword::{BinaryOp, FastMath, Location, Metadata, Module, Position, Result, Type};

use crate::{assert_rejected, compile_and_run, list_instructions, read_module};

/// Run without arguments, it prints 11 and 33.
const PROGRAM: &str = r#"
@format = private constant [4 x i8] c"%d \00"
declare i32 @printf(ptr, ...)

define i32 @main(i32 %one) !dbg !3 {
entry:
  %sum = add nuw i32 %one, 10, !dbg !4
  %product = mul i32 %sum, 3
  call i32 (ptr, ...) @printf(ptr @format, i32 %sum)
  %is_one = icmp eq i32 %one, 1
  br i1 %is_one, label %last, label %other, !prof !6
other:
  br label %last
last:
  %shown = phi i32 [ %product, %entry ], [ 0, %other ]
  call i32 (ptr, ...) @printf(ptr @format, i32 %shown)
  ret i32 0
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "main.c", directory: "/src")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "main", file: !1, line: 2, unit: !0, spFlags: DISPFlagDefinition)
!4 = !DILocation(line: 3, column: 7, scope: !3)
!6 = !{!"branch_weights", i32 9, i32 1}
"#;

fn read_program() -> (Module, [halfword::Value; 8]) {
    let module = read_module(PROGRAM);
    let instructions = list_instructions(&module, "main").try_into().unwrap();
    (module, instructions)
}

#[test]
fn uses_are_replaced_in_operands_and_on_edges() -> Result<()> {
    let (mut module, [sum, product, _, _, branch, ..]) = read_program();
    assert_eq!(compile_and_run(&module), "11 33 ");
    let mut builder = module.builder(Position::After(sum))?;
    let square = builder.binary(BinaryOp::Mul, sum, sum)?;
    module.edit(sum)?.replace_uses_with(square)?;
    assert_eq!(module.inspect(sum)?.users(), [square]);
    assert_eq!(compile_and_run(&module), "121 363 ");

    assert_eq!(module.inspect(product)?.users(), [branch]);
    assert_rejected(module.edit(product)?.erase(), "still used");
    module.edit(product)?.replace_uses_with(sum)?;
    module.edit(product)?.erase()?;
    assert_rejected(module.inspect(product), "erased");
    assert_eq!(module.inspect(square)?.users().len(), 1);
    assert_eq!(compile_and_run(&module), "121 11 ");
    Ok(())
}

#[test]
fn instructions_move_and_are_cloned() -> Result<()> {
    let (mut module, [sum, product, first, _, _, _, second, end]) = read_program();
    module.edit(first)?.move_to(Position::After(second))?;
    let copy = module.edit(first)?.clone_to(Position::Before(product))?;
    assert!(module.inspect(copy)?.is_identical_to(module.inspect(first)?));
    let five = module.builder(Position::Before(end))?.int(Type::I32, 5)?;
    module.edit(copy)?.set_operand(2, five)?;
    assert_eq!(compile_and_run(&module), "5 33 11 ");

    // Function-wide invariants may be violated temporarily.
    module.edit(sum)?.move_to(Position::Before(end))?;
    assert_rejected(module.verify(), "in function `main`: invalid IR: a value is used where");
    assert_rejected(module.compile(&Default::default()), "a value is used where");
    module.edit(sum)?.move_to(Position::Before(copy))?;
    assert_eq!(compile_and_run(&module), "5 33 11 ");
    Ok(())
}

#[test]
fn a_terminator_is_replaced() -> Result<()> {
    let (mut module, [_, _, _, _, branch, ..]) = read_program();
    let inspector = module.inspect(branch)?;
    let (block, (other, arguments)) =
        (inspector.block().unwrap(), inspector.successors().remove(1));
    module.edit(branch)?.erase()?;
    assert_rejected(module.verify(), "terminator");
    module.builder(Position::End(block))?.jump(other, &arguments)?;
    assert_eq!(compile_and_run(&module), "11 0 ");
    Ok(())
}

#[test]
fn locations_are_read_inherited_copied_and_set() -> Result<()> {
    let (mut module, [sum, product, call, ..]) = read_program();
    let (original, other) = (Location::new("/src/main.c", 3, 7), Location::new("other.c", 40, 0));
    assert_eq!(module.inspect(product)?.location(), None);
    let inherited = module.builder(Position::Before(sum))?.fence(halfword::Ordering::Acquire)?;
    module.edit(product)?.copy_location_from(sum)?;
    module.edit(call)?.set_location(Some(&other))?;
    module.edit(sum)?.set_location(None)?;
    let actual =
        [inherited, product, call, sum].map(|value| module.inspect(value).unwrap().location());
    assert_eq!(actual, [Some(original.clone()), Some(original), Some(other), None]);
    assert_eq!(compile_and_run(&module), "11 33 ");
    Ok(())
}

#[test]
fn metadata_is_kept_and_cloned() -> Result<()> {
    let (mut module, [sum, _, _, _, branch, ..]) = read_program();
    assert_eq!(module.inspect(branch)?.metadata("prof"), Some(Metadata::branch_weights([9, 1])));
    assert_rejected(
        module.edit(branch)?.set_metadata("prof", Some(Metadata::Int(1))),
        "each successor",
    );
    module.edit(branch)?.set_metadata("seen", Some(Metadata::Int(1)))?;
    assert_eq!(module.inspect(branch)?.metadata_kinds(), ["prof", "seen"]);
    module.edit(branch)?.set_metadata("prof", None)?;
    assert_eq!(module.inspect(branch)?.metadata_kinds(), ["seen"]);

    let metadata = Some(Metadata::Text("checked".into()));
    module.edit(sum)?.set_metadata("range", metadata.clone())?;
    let copy = module.edit(sum)?.clone_to(Position::After(sum))?;
    module.edit(sum)?.set_metadata("range", None)?;
    assert_eq!(
        [sum, copy].map(|value| module.inspect(value).unwrap().metadata("range")),
        [None, metadata]
    );
    module.edit(copy)?.drop_promises()?;
    assert!(!module.inspect(copy)?.is_identical_to(module.inspect(sum)?));
    Ok(())
}

#[test]
fn fast_math_flags_are_read_and_set() -> Result<()> {
    let mut module = read_module(
        "define float @f(float %a, float %b) {
           %product = fmul nnan float %a, %b
           %sum = fadd float %product, %a
           ret float %sum
         }",
    );
    let [product, sum, end] = list_instructions(&module, "f").try_into().unwrap();
    let mut no_nans = FastMath::default();
    no_nans.no_nans = true;
    assert_eq!(module.inspect(product)?.fast_math(), no_nans);
    assert_rejected(module.edit(end)?.set_fast_math(no_nans), "floats");

    module.edit(sum)?.set_fast_math(FastMath::all())?;
    assert_eq!(module.inspect(sum)?.fast_math(), FastMath::all());
    assert!(module.inspect(sum)?.is_associative() && !module.inspect(product)?.is_associative());
    module.edit(product)?.drop_promises()?;
    assert_eq!(module.inspect(product)?.fast_math(), FastMath::default());
    Ok(())
}

#[test]
fn tail_call_given_a_stack_slot_keeps_the_frame() -> Result<()> {
    let mut module = read_module(
        r#"@format = constant [3 x i8] c"%s\00"
         declare i32 @printf(ptr, ...)
         define i32 @show(ptr %text) {
           call i32 (ptr, ...) @printf(ptr @format, ptr %text)
           ret i32 0
         }
         define i32 @main() {
           %status = tail call i32 @show(ptr @format)
           ret i32 %status
         }"#,
    );
    let call = list_instructions(&module, "main")[0];
    let mut builder = module.builder(Position::Before(call))?;
    let slot = builder.stack_slot(halfword::Type::I32)?;
    let text = builder.int(halfword::Type::I32, i32::from_le_bytes(*b"yes\0").into())?;
    builder.store(slot, text, halfword::Access::Plain)?;
    module.edit(call)?.set_operand(1, slot)?;
    assert_eq!(compile_and_run(&module), "yes");
    Ok(())
}
