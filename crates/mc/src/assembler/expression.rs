//! Parses expressions, folding whatever is constant or a simple address.

use super::{Cursor, Parser};
use crate::evaluate::EvaluationContext;
use crate::{Error, Expr, Imm, InstructionSet, Operator, RelocatableValue, RelocationSpecifier};

const MAX_NESTING: u32 = 200;

fn constant_expr(value: i64) -> Expr {
    Expr::Value(RelocatableValue::constant(value))
}

impl<T: InstructionSet> Parser<'_, T> {
    /// Parses the longest expression at `line`.
    pub fn parse_expression(&mut self, line: &mut Cursor) -> Result<Expr, Error> {
        let mut specifiers = self.output.backend.get_specifiers().iter();
        match specifiers.find(|(_, syntax)| !syntax.prefix.is_empty() && line.eat(syntax.prefix)) {
            None => self.parse_binary(line, 0, 0),
            Some(&(specifier, _)) => Ok(match self.parse_binary(line, 0, 0)? {
                Expr::Value(
                    value @ RelocatableValue {
                        minus: None,
                        specifier: RelocationSpecifier::NONE,
                        ..
                    },
                ) => Expr::Value(value.with_specifier(specifier)),
                inner => Expr::WithSpecifier(specifier, self.buffer.exprs.push(inner)),
            }),
        }
    }

    /// Parses an expression that must evaluate to a constant at this point in the text.
    pub fn parse_constant(&mut self, line: &mut Cursor) -> Result<i64, Error> {
        line.peek();
        let start = *line;
        let expr = self.parse_expression(line)?;
        EvaluationContext::evaluate_constant(self, expr).inspect_err(|_| *line = start)
    }

    /// Parses a constant expression whose value must fit in `N`.
    pub fn parse_integer<N: TryFrom<i64>>(&mut self, line: &mut Cursor) -> Result<N, Error> {
        line.peek();
        let start = *line;
        let value = self.parse_constant(line)?;
        N::try_from(value).map_err(|_| {
            *line = start;
            Error::new(format!("{value} is out of range"))
        })
    }

    /// Returns `expr` as a constant if its value is already known, and otherwise unchanged.
    pub fn try_fold_constant(&self, expr: Expr) -> Expr {
        match expr {
            Expr::Value(RelocatableValue { minus: None, .. }) => expr,
            _ => self
                .evaluate(expr)
                .ok()
                .and_then(RelocatableValue::as_constant)
                .map_or(expr, constant_expr),
        }
    }

    /// Converts `expr` to an instruction's immediate operand.
    pub fn expr_to_operand(&mut self, expr: Expr) -> Result<Imm, Error> {
        let expr = self.try_fold_constant(expr);
        if let Expr::Value(value) = expr {
            match (value.as_operand(), value.as_constant()) {
                (Some(imm), _) => return Ok(imm),
                (None, Some(constant)) => {
                    return Err(Error::new(format!("{constant} does not fit in 32 bits")));
                }
                (None, None) => {}
            }
        }
        Ok(Imm::Expr(self.buffer.exprs.push(expr)))
    }

    /// Parses operands joined by operators whose precedence is greater than `min_precedence`.
    fn parse_binary(
        &mut self,
        line: &mut Cursor,
        min_precedence: u8,
        depth: u32,
    ) -> Result<Expr, Error> {
        let mut left = self.parse_unary(line, depth)?;
        loop {
            let remaining = line.remaining();
            let next =
                Operator::TOKENS.iter().find(|entry| remaining.starts_with(entry.0.as_bytes()));
            // A trailing `!` is an instruction's write-back suffix, not an operator.
            let Some(&(token, operator, precedence)) =
                next.filter(|entry| entry.2 > min_precedence && remaining != b"!")
            else {
                return Ok(left);
            };
            line.advance(token.len());
            let right = self.parse_binary(line, precedence, depth + 1)?;
            left = self.build_binary(operator, left, right)?;
        }
    }

    fn parse_unary(&mut self, line: &mut Cursor, depth: u32) -> Result<Expr, Error> {
        if depth > MAX_NESTING {
            return Err(Error::new(format!(
                "the expression is nested more than {MAX_NESTING} levels deep"
            )));
        }
        let Some(sign @ (b'+' | b'-' | b'~' | b'!')) = line.peek() else {
            return self.parse_primary(line, depth);
        };
        line.advance(1);
        let operand = self.parse_unary(line, depth + 1)?;
        match sign {
            b'+' => Ok(operand),
            b'-' => self.build_binary(Operator::Subtract, constant_expr(0), operand),
            b'~' => self.build_binary(Operator::Xor, operand, constant_expr(-1)),
            _ => {
                let is_zero = self.build_binary(Operator::Equal, operand, constant_expr(0))?;
                self.build_binary(Operator::And, is_zero, constant_expr(1))
            }
        }
    }

    fn parse_primary(&mut self, line: &mut Cursor, depth: u32) -> Result<Expr, Error> {
        if line.eat("(") {
            let inner = self.parse_binary(line, 0, depth + 1)?;
            return line.expect(")").map(|()| inner);
        }
        if line.eat("'") {
            return Ok(constant_expr(line.parse_character()?.into()));
        }
        let start = *line;
        let expr = match line.peek() {
            Some(b'0'..=b'9') => {
                self.parse_number(line.take_word()).inspect_err(|_| *line = start)?
            }
            _ if { start }.take_word() == b"." => {
                line.advance(1);
                Expr::Value(RelocatableValue::address(self.bind_new_label()))
            }
            Some(b'"') => self.reference_symbol(self.parse_symbol(line)?),
            _ => self.reference_symbol(
                self.parse_symbol(line).map_err(|_| line.expected_error("an expression"))?,
            ),
        };
        let mut specifiers = self.output.backend.get_specifiers().iter();
        let suffix =
            specifiers.find(|(_, syntax)| !syntax.suffix.is_empty() && line.eat(syntax.suffix));
        match (suffix, expr) {
            (None, _) => Ok(expr),
            (Some(&(specifier, _)), Expr::Value(value)) => {
                Ok(Expr::Value(value.with_specifier(specifier)))
            }
            (Some(_), _) => Err(Error::new("a relocation modifier must follow a symbol")),
        }
    }

    /// Parses an integer, or a reference to a numeric label.
    fn parse_number(&mut self, word: &[u8]) -> Result<Expr, Error> {
        let parse =
            |digits: &[u8], radix| u64::from_str_radix(str::from_utf8(digits).ok()?, radix).ok();
        if let [digits @ .., direction @ (b'b' | b'f')] = word
            && let Some(label) = parse(digits, 10)
        {
            return Ok(Expr::Value(RelocatableValue::address(
                self.find_numeric_label(label, *direction == b'f')?,
            )));
        }
        // C integer suffixes are accepted, since assembly files often share headers with C.
        let suffix_length = word.iter().rev().take_while(|byte| b"uUlL".contains(byte)).count();
        let value = match &word[..word.len() - suffix_length] {
            [b'0', b'x' | b'X', digits @ ..] => parse(digits, 16),
            [b'0', b'b' | b'B', digits @ ..] => parse(digits, 2),
            digits @ [b'0', ..] => parse(digits, 8),
            digits => parse(digits, 10),
        };
        let invalid_error =
            || Error::new(format!("`{}` is not a 64-bit integer", word.escape_ascii()));
        value.map(|value| constant_expr(value as i64)).ok_or_else(invalid_error)
    }

    fn build_binary(&mut self, operator: Operator, left: Expr, right: Expr) -> Result<Expr, Error> {
        if let (Expr::Value(a), Expr::Value(b)) = (left, right) {
            let folded = match (operator, a.as_constant(), b.as_constant()) {
                (_, Some(a), Some(b)) => Some(RelocatableValue::constant(operator.apply(a, b)?)),
                (Operator::Add, _, Some(b)) => Some(a.offset_by(b)),
                (Operator::Add, Some(a), _) => Some(b.offset_by(a)),
                (Operator::Subtract, _, Some(b)) => Some(a.offset_by(b.wrapping_neg())),
                _ => None,
            };
            if let Some(value) = folded {
                return Ok(Expr::Value(value));
            }
        }
        Ok(Expr::Binary(operator, self.buffer.exprs.push(left), self.buffer.exprs.push(right)))
    }
}
