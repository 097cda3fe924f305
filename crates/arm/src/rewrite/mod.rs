//! Arm-specific rewrites of a source function, run before legalisation.

mod editor;
pub mod vector;

use halfword_ir::{Function, Op, Type};

use self::editor::IrEditor;

/// Expands the target intrinsics that have no instruction into generic operations.
pub fn expand_intrinsics(ir: &mut Function) {
    let is_cls_intrinsic = |name: &str| matches!(name, "llvm.arm.cls" | "llvm.arm.cls64");
    if !ir.names.values().any(|name| is_cls_intrinsic(name)) {
        return;
    }
    for insert_point in ir.values() {
        if let (Op::TargetIntrinsic(name), &[operand]) = ir.get_op_and_operands(insert_point)
            && is_cls_intrinsic(&ir.names[name])
            && ir.ty(insert_point) == Type::I32
        {
            IrEditor { ir, insert_point }.expand_cls(operand);
        }
    }
}
