//! The action that legalisation takes for each optional operation and type.
//!
//! An operation that is not an [`Operation`] belongs to the baseline of legal IR, or is always
//! expanded.

use halfword_ir::{FloatType, Intrinsic, Type};

/// What legalisation does with an operation on a type. For an operation that has only one of an
/// inline expansion and a libcall, `Expand` and `Libcall` are equivalent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LegalizeAction {
    /// The operation remains in legal IR, and the target selects it.
    Legal,
    /// It becomes an inline sequence of other operations.
    Expand,
    /// It becomes a libcall, unless the libcall is unavailable or the expansion is cheaper.
    Libcall,
}

/// A group of optional operations that share one action per type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// `UDiv` and `SDiv`.
    Divide,
    /// `MulWide`, by the type of its operands.
    WideningMultiply,
    /// `LongShl` and `LongLShr`.
    LongShift,
    /// `Ctlz`.
    CountLeadingZeros,
    BitReverse,
    ByteSwap,
    /// `SAddSat` and `SSubSat`.
    SaturatingAdd,
    /// `JumpTable`, by the type of its index. The expansion is a tree of compares.
    JumpTable,
    /// The baseline floating-point operations. A type on which they are legal is *native*, and only
    /// on native types may the following operations be legal. If `F64` is native, so is `F32`.
    FloatArithmetic,
    /// `Fma`.
    FusedMultiplyAdd,
    /// `MinNum` and `MaxNum`.
    FloatMinMax,
    /// `Floor`, `Ceil`, `FTrunc`, `Rint`, `NearbyInt`, `Round` and `RoundEven`.
    RoundToIntegral,
    /// Conversions between half precision and `F32`.
    HalfConversion,
    /// An `FpToSi` or `FpToUi` that saturates and gives 0 for a NaN, by the type of its operand.
    SaturatingFloatToInt,
}

impl Operation {
    const COUNT: usize = Operation::SaturatingFloatToInt as usize + 1;

    /// The group of the floating-point `intrinsic`, or `None` if it is never legal.
    pub fn from_float_intrinsic(intrinsic: Intrinsic) -> Option<Operation> {
        use Intrinsic::*;
        Some(match intrinsic {
            FAbs | Sqrt => Operation::FloatArithmetic,
            Fma => Operation::FusedMultiplyAdd,
            MinNum | MaxNum => Operation::FloatMinMax,
            Floor | Ceil | FTrunc | Rint | NearbyInt | Round | RoundEven => {
                Operation::RoundToIntegral
            }
            _ => return None,
        })
    }
}

const COLUMN_COUNT: usize = 5;

/// The column of `ty` in an [`ActionTable`], or `None` if every operation on it is expanded.
#[inline]
const fn get_column(ty: Type) -> Option<usize> {
    match ty {
        Type::Int(32) => Some(0),
        Type::Int(64) => Some(1),
        Type::Float(FloatType::Single) => Some(2),
        Type::Float(FloatType::Double) => Some(3),
        Type::Float(FloatType::Quad) => Some(4),
        _ => None,
    }
}

/// A [`LegalizeAction`] for each [`Operation`] on `I32`, `I64`, `F32`, `F64` and quad precision.
/// Only the types of legal IR may have the action `Legal`.
#[derive(Clone, Copy, Debug)]
pub struct ActionTable([[LegalizeAction; COLUMN_COUNT]; Operation::COUNT]);

impl ActionTable {
    /// Jump tables are legal, and every other operation is a libcall if it has one.
    pub const BASELINE: ActionTable = ActionTable(
        [[LegalizeAction::Libcall; COLUMN_COUNT]; Operation::COUNT],
    )
    .with_action(LegalizeAction::Legal, &[Operation::JumpTable], &[Type::I32]);

    /// Returns the table with `action` for each of `operations` on each of `types`.
    ///
    /// # Panics
    ///
    /// If one of `types` has no column in the table.
    #[inline]
    pub const fn with_action(
        mut self,
        action: LegalizeAction,
        operations: &[Operation],
        types: &[Type],
    ) -> ActionTable {
        let mut index = 0;
        while index < operations.len() * types.len() {
            let column = get_column(types[index % types.len()]).expect("`types` have columns");
            self.0[operations[index / types.len()] as usize][column] = action;
            index += 1;
        }
        self
    }

    /// Returns the table with `action` for `operation` on `types` if `condition` holds, and
    /// otherwise unchanged.
    #[inline]
    pub const fn with_action_if(
        self,
        condition: bool,
        action: LegalizeAction,
        operation: Operation,
        types: &[Type],
    ) -> ActionTable {
        if condition { self.with_action(action, &[operation], types) } else { self }
    }

    #[inline]
    pub fn get_action(&self, operation: Operation, ty: Type) -> LegalizeAction {
        get_column(ty).map_or(LegalizeAction::Expand, |column| self.0[operation as usize][column])
    }
}
