//! Address-dependent values: relocatable values, and the assembler's expression trees.

use crate::{Error, ExprId, Imm, Label, RelocationSpecifier, SymbolId};

/// An address term: a symbol or a buffer-local label.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SymbolOrLabel {
    Symbol(SymbolId),
    Label(Label),
}

impl From<SymbolId> for SymbolOrLabel {
    fn from(symbol: SymbolId) -> SymbolOrLabel {
        SymbolOrLabel::Symbol(symbol)
    }
}

impl From<Label> for SymbolOrLabel {
    fn from(label: Label) -> SymbolOrLabel {
        SymbolOrLabel::Label(label)
    }
}

/// `plus + addend - minus` with a relocation specifier. Either address term may be absent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Default)]
pub struct RelocatableValue {
    pub plus: Option<SymbolOrLabel>,
    pub minus: Option<SymbolOrLabel>,
    pub addend: i64,
    pub specifier: RelocationSpecifier,
}

impl RelocatableValue {
    pub fn constant(addend: i64) -> RelocatableValue {
        RelocatableValue { addend, ..RelocatableValue::default() }
    }

    pub fn address(target: impl Into<SymbolOrLabel>) -> RelocatableValue {
        RelocatableValue { plus: Some(target.into()), ..RelocatableValue::default() }
    }

    pub fn difference(
        plus: impl Into<SymbolOrLabel>,
        minus: impl Into<SymbolOrLabel>,
    ) -> RelocatableValue {
        RelocatableValue::address(plus).relative_to(minus)
    }

    pub fn offset_by(self, bytes: i64) -> RelocatableValue {
        RelocatableValue { addend: self.addend.wrapping_add(bytes), ..self }
    }

    pub fn relative_to(self, minus: impl Into<SymbolOrLabel>) -> RelocatableValue {
        RelocatableValue { minus: Some(minus.into()), ..self }
    }

    pub fn with_specifier(self, specifier: RelocationSpecifier) -> RelocatableValue {
        RelocatableValue { specifier, ..self }
    }

    pub fn as_constant(self) -> Option<i64> {
        (self == RelocatableValue::constant(self.addend)).then_some(self.addend)
    }

    /// Converts `imm` if it is an integer, a symbol or a label.
    pub fn from_operand(imm: Imm) -> Option<RelocatableValue> {
        let (target, addend, specifier) = match imm {
            Imm::Int(value) => return Some(RelocatableValue::constant(value.into())),
            Imm::Symbol { symbol, addend, specifier } => {
                (SymbolOrLabel::Symbol(symbol), addend, specifier)
            }
            Imm::Label { label, addend, specifier } => {
                (SymbolOrLabel::Label(label), addend, specifier)
            }
            Imm::None | Imm::Wide(_) | Imm::Expr(_) | Imm::FrameIndex { .. } => return None,
        };
        Some(RelocatableValue::address(target).offset_by(addend.into()).with_specifier(specifier))
    }

    /// Converts to an immediate operand, if one can represent this value.
    pub fn as_operand(self) -> Option<Imm> {
        let fits = (i64::from(i32::MIN)..=i64::from(u32::MAX)).contains(&self.addend);
        let (addend, specifier) = (self.addend as i32, self.specifier);
        match self.plus {
            _ if !fits || self.minus.is_some() => None,
            None => (specifier == RelocationSpecifier::NONE).then_some(Imm::Int(addend)),
            Some(SymbolOrLabel::Symbol(symbol)) => Some(Imm::Symbol { symbol, addend, specifier }),
            Some(SymbolOrLabel::Label(label)) => Some(Imm::Label { label, addend, specifier }),
        }
    }
}

/// An expression node. Its children are earlier nodes of the same buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expr {
    Value(RelocatableValue),
    Binary(Operator, ExprId, ExprId),
    WithSpecifier(RelocationSpecifier, ExprId),
}

/// The binary operators of GNU assembly. The unary ones are written in terms of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    And,
    Or,
    OrNot,
    Xor,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    LogicalAnd,
    LogicalOr,
}

impl Operator {
    /// Each operator token with its precedence. Longer tokens precede their prefixes.
    pub(crate) const TOKENS: [(&str, Operator, u8); 20] = [
        ("||", Self::LogicalOr, 1),
        ("&&", Self::LogicalAnd, 2),
        ("<<", Self::ShiftLeft, 6),
        (">>", Self::ShiftRight, 6),
        ("==", Self::Equal, 3),
        ("!=", Self::NotEqual, 3),
        ("<>", Self::NotEqual, 3),
        ("<=", Self::LessOrEqual, 3),
        (">=", Self::GreaterOrEqual, 3),
        ("<", Self::Less, 3),
        (">", Self::Greater, 3),
        ("+", Self::Add, 4),
        ("-", Self::Subtract, 4),
        ("|", Self::Or, 5),
        ("&", Self::And, 5),
        ("^", Self::Xor, 5),
        ("!", Self::OrNot, 5),
        ("*", Self::Multiply, 6),
        ("/", Self::Divide, 6),
        ("%", Self::Remainder, 6),
    ];

    /// Computes in 64 bits. A true comparison gives -1, but a true `&&` or `||` gives 1.
    pub(crate) fn apply(self, left: i64, right: i64) -> Result<i64, Error> {
        let shift = u32::try_from(right).unwrap_or(u32::MAX);
        Ok(match self {
            Self::Divide | Self::Remainder if right == 0 => {
                return Err(Error::new("division by zero"));
            }
            Self::Add => left.wrapping_add(right),
            Self::Subtract => left.wrapping_sub(right),
            Self::Multiply => left.wrapping_mul(right),
            Self::Divide => left.wrapping_div(right),
            Self::Remainder => left.wrapping_rem(right),
            Self::ShiftLeft => left.unbounded_shl(shift),
            Self::ShiftRight => (left as u64).unbounded_shr(shift) as i64,
            Self::And => left & right,
            Self::Or => left | right,
            Self::OrNot => left | !right,
            Self::Xor => left ^ right,
            Self::Equal => -i64::from(left == right),
            Self::NotEqual => -i64::from(left != right),
            Self::Less => -i64::from(left < right),
            Self::LessOrEqual => -i64::from(left <= right),
            Self::Greater => -i64::from(left > right),
            Self::GreaterOrEqual => -i64::from(left >= right),
            Self::LogicalAnd => i64::from(left != 0 && right != 0),
            Self::LogicalOr => i64::from(left != 0 || right != 0),
        })
    }
}
