//! Macros for branches on an ordered comparison, such as `blt` and `bgeul`.

use halfword_mc::Imm;

use super::Argument::{self, *};
use super::{ExpansionResult, MacroExpander, ZERO, int_argument};

#[derive(Clone, Copy)]
pub(super) struct BranchCondition {
    /// Whether the branch is taken when the left operand is greater.
    is_greater: bool,
    includes_equal: bool,
    is_unsigned: bool,
    /// The delay slot is annulled unless the branch is taken.
    is_likely: bool,
}

impl BranchCondition {
    pub fn from_mnemonic(mnemonic: &str) -> Option<BranchCondition> {
        let (relation, suffix) = mnemonic.strip_prefix('b')?.split_at_checked(2)?;
        let is_valid = matches!(relation, "lt" | "le" | "gt" | "ge")
            && matches!(suffix, "" | "u" | "l" | "ul");
        is_valid.then(|| BranchCondition {
            is_greater: relation.starts_with('g'),
            includes_equal: relation.ends_with('e'),
            is_unsigned: suffix.starts_with('u'),
            is_likely: suffix.ends_with('l'),
        })
    }
}

impl MacroExpander<'_, '_> {
    fn emit_branch(
        &mut self,
        name: &str,
        condition: BranchCondition,
        arguments: &[Argument],
    ) -> ExpansionResult {
        self.emit_native(
            &format!("{name}{}", if condition.is_likely { "l" } else { "" }),
            arguments,
        )
    }

    pub(super) fn expand_compare_and_branch(
        &mut self,
        mut condition: BranchCondition,
        [mut left, mut right]: [Argument; 2],
        target: Argument,
    ) -> ExpansionResult {
        let max_value = if condition.is_unsigned { -1 } else { i32::MAX };
        if let Value(Imm::Int(mut bound)) = right {
            // `x > c` is `x >= c + 1`, and `x <= c` is `x < c + 1`.
            if condition.is_greater != condition.includes_equal && bound != max_value {
                (bound, condition.includes_equal) =
                    (bound.wrapping_add(1), !condition.includes_equal);
            }
            if condition.is_greater == condition.includes_equal && bound == 1 {
                (bound, condition.includes_equal) = (0, !condition.includes_equal);
            }
            right = if bound == 0 { ZERO } else { int_argument(bound) };
        } else if left == ZERO && right != ZERO {
            (left, right, condition.is_greater) = (right, left, !condition.is_greater);
        }
        if right == ZERO {
            return self.expand_zero_comparison(condition, left, target);
        }
        let at = General(self.get_temporary()?);
        let set_less = if condition.is_unsigned { "sltu" } else { "slt" };
        if condition.is_greater == condition.includes_equal {
            self.expand_statement(set_less, &[at, left, right])?;
        } else {
            let right = self.force_into_register(right)?;
            self.emit_native(set_less, &[at, right, left])?;
        }
        let branch = if condition.includes_equal { "beq" } else { "bne" };
        self.emit_branch(branch, condition, &[at, ZERO, target])
    }

    /// A comparison with zero needs no `$at`.
    fn expand_zero_comparison(
        &mut self,
        condition: BranchCondition,
        tested: Argument,
        target: Argument,
    ) -> ExpansionResult {
        let BranchCondition { is_greater, includes_equal, .. } = condition;
        if !condition.is_unsigned {
            let branch = [["bltz", "blez"], ["bgtz", "bgez"]][usize::from(is_greater)]
                [usize::from(includes_equal)];
            return self.emit_branch(branch, condition, &[tested, target]);
        }
        // Every unsigned number is at least zero, so two of the conditions are constant.
        let tested = if is_greater == includes_equal { ZERO } else { tested };
        self.emit_branch(
            if includes_equal { "beq" } else { "bne" },
            condition,
            &[tested, ZERO, target],
        )
    }
}
