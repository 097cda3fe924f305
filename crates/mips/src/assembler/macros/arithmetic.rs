//! Arithmetic macros: constant operands, comparisons, and operations that check for overflow.

use halfword_mc::Imm;

use super::Argument::{self, *};
use super::{ExpansionResult, MacroExpander, ZERO, int_argument};
use crate::isa::{fits_signed, fits_unsigned};

/// Each register-register mnemonic, and its immediate form.
const IMMEDIATE_FORMS: [(&str, &str); 7] = [
    ("add", "addi"),
    ("addu", "addiu"),
    ("and", "andi"),
    ("or", "ori"),
    ("xor", "xori"),
    ("slt", "slti"),
    ("sltu", "sltiu"),
];

/// The codes of `break` that the kernel turns into `SIGFPE`.
const OVERFLOW_CODE: i32 = 6;
const DIVISION_BY_ZERO_CODE: i32 = 7;

impl MacroExpander<'_, '_> {
    pub(super) fn expand_arithmetic(
        &mut self,
        name: &str,
        result: Argument,
        left: Argument,
        right: Argument,
    ) -> ExpansionResult {
        let immediate_form =
            IMMEDIATE_FORMS.iter().find(|pair| pair.0 == name).map_or(name, |pair| pair.1);
        let immediate_result = match (name, right) {
            ("sll" | "srl" | "sra" | "rotr", General(_)) => {
                return self.emit_native(&format!("{name}v"), &[result, left, right]);
            }
            ("sub", Value(Imm::Int(value))) => {
                self.emit_native("addi", &[result, left, int_argument(value.wrapping_neg())])
            }
            ("subu", Value(Imm::Int(value))) => {
                self.emit_native("addiu", &[result, left, int_argument(value.wrapping_neg())])
            }
            ("nor", Value(Imm::Int(value))) if fits_unsigned(value) => {
                self.emit_native("ori", &[result, left, right])?;
                self.emit_native("not", &[result, result])
            }
            (_, Value(_)) => self.emit_native(immediate_form, &[result, left, right]),
            _ => return Err(None),
        };
        immediate_result.or_else(|_| {
            let right = self.force_into_register(right)?;
            self.emit_native(name, &[result, left, right])
        })
    }

    /// `seq`, `sne`, `sgt`, `sge`, `sle` and their unsigned forms.
    pub(super) fn expand_comparison(
        &mut self,
        name: &str,
        result: Argument,
        left: Argument,
        right: Argument,
    ) -> ExpansionResult {
        let set_less = if name.ends_with('u') { "sltu" } else { "slt" };
        match &name[1..3] {
            "eq" | "ne" => {
                let difference = self.emit_difference(result, left, right)?;
                return match name {
                    "seq" => self.emit_native("sltiu", &[result, difference, int_argument(1)]),
                    _ => self.emit_native("sltu", &[result, ZERO, difference]),
                };
            }
            "ge" => self.expand_statement(set_less, &[result, left, right])?,
            _ => {
                let right = self.force_into_register(right)?;
                self.emit_native(set_less, &[result, right, left])?;
            }
        }
        if &name[1..3] == "gt" {
            Ok(())
        } else {
            self.emit_native("xori", &[result, result, int_argument(1)])
        }
    }

    /// Returns a register that is zero exactly if `left` equals `right`. It may write `result`.
    fn emit_difference(
        &mut self,
        result: Argument,
        left: Argument,
        right: Argument,
    ) -> ExpansionResult<Argument> {
        match (left, right) {
            (_, ZERO | Value(Imm::Int(0))) => return Ok(left),
            (ZERO, General(_)) => return Ok(right),
            (_, Value(Imm::Int(value)))
                if value < 0 && fits_signed(value) && fits_signed(-value) =>
            {
                self.emit_native("addiu", &[result, left, int_argument(-value)])?
            }
            _ => self.expand_statement("xor", &[result, left, right])?,
        }
        Ok(result)
    }

    pub(super) fn expand_absolute_value(
        &mut self,
        result: Argument,
        source: Argument,
    ) -> ExpansionResult {
        self.emit_skip("bgez", &[source], 1)?;
        if result == source {
            self.emit_native("nop", &[])
        } else {
            self.emit_native("move", &[result, source])
        }?;
        self.emit_native("neg", &[result, source])
    }

    pub(super) fn expand_left_rotation(
        &mut self,
        result: Argument,
        source: Argument,
        amount: Argument,
    ) -> ExpansionResult {
        if let Value(Imm::Int(amount)) = amount {
            return self
                .emit_native("rotr", &[result, source, int_argument(amount.wrapping_neg() & 31)]);
        }
        let negated = if result == source { General(self.get_temporary()?) } else { result };
        self.emit_native("negu", &[negated, amount])?;
        self.emit_native("rotrv", &[result, source, negated])
    }

    /// `mulo` and `mulou`, which break if the product does not fit in `result`.
    pub(super) fn expand_checked_multiply(
        &mut self,
        is_signed: bool,
        result: Argument,
        left: Argument,
        right: Argument,
    ) -> ExpansionResult {
        let (right, at) = (self.force_into_register(right)?, General(self.get_temporary()?));
        self.emit_native(if is_signed { "mult" } else { "multu" }, &[left, right])?;
        if is_signed {
            self.emit_native("mflo", &[result])?;
            self.emit_native("sra", &[result, result, int_argument(31)])?;
            self.emit_native("mfhi", &[at])?;
            self.emit_skip("beq", &[result, at], 1)?;
        } else {
            self.emit_native("mfhi", &[at])?;
            self.emit_native("mflo", &[result])?;
            self.emit_skip("beq", &[at, ZERO], 1)?;
        }
        self.emit_native("nop", &[])?;
        self.emit_native("break", &[int_argument(OVERFLOW_CODE)])?;
        if is_signed { self.emit_native("mflo", &[result]) } else { Ok(()) }
    }

    /// `div`, `divu`, `rem` and `remu`, which break on a zero divisor and on signed overflow.
    pub(super) fn expand_division(
        &mut self,
        name: &str,
        result: Argument,
        left: Argument,
        right: Argument,
    ) -> ExpansionResult {
        let (is_signed, is_quotient) = (!name.ends_with('u'), name.starts_with("div"));
        let divide = if is_signed { "div" } else { "divu" };
        match right {
            Value(Imm::Int(0)) => {
                return self.emit_native("break", &[int_argument(DIVISION_BY_ZERO_CODE)]);
            }
            ZERO if is_signed => {
                return self.emit_native("break", &[int_argument(DIVISION_BY_ZERO_CODE)]);
            }
            Value(Imm::Int(divisor)) if divisor == 1 || divisor == -1 && is_signed => {
                let operation = if divisor == -1 && is_quotient { "neg" } else { "move" };
                return self
                    .emit_native(operation, &[result, if is_quotient { left } else { ZERO }]);
            }
            Value(_) => {
                let divisor = self.force_into_register(right)?;
                self.emit_native(divide, &[ZERO, left, divisor])?;
            }
            _ => {
                self.emit_skip("bne", &[right, ZERO], 1)?;
                self.emit_native(divide, &[ZERO, left, right])?;
                self.emit_native("break", &[int_argument(DIVISION_BY_ZERO_CODE)])?;
                if is_signed {
                    let at = self.force_into_register(int_argument(-1))?;
                    self.emit_skip("bne", &[right, at], 3)?;
                    self.force_into_register(int_argument(i32::MIN))?;
                    self.emit_skip("bne", &[left, at], 1)?;
                    self.emit_native("nop", &[])?;
                    self.emit_native("break", &[int_argument(OVERFLOW_CODE)])?;
                }
            }
        }
        self.emit_native(if is_quotient { "mflo" } else { "mfhi" }, &[result])
    }
}
