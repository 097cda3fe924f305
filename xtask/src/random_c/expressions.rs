//! Generates random expressions without side effects. Operations that could overflow use unsigned
//! types.

use super::{KernelBuilder, ScalarType, TypedExpression};

const WORD: ScalarType = ScalarType::Unsigned(32);
const LONG: ScalarType = ScalarType::Unsigned(64);

impl KernelBuilder<'_> {
    /// Returns a linear combination of loop counters with a magnitude of at most 160.
    pub(super) fn generate_offset(&mut self) -> String {
        let mut terms = vec![self.pick(&[0, 0, 0, 0, 1, 2, 3, -1, 4, 7, -8]).to_string()];
        let innermost = self.loop_counters.iter().rev().take(2).cloned();
        for (depth, counter) in Vec::from_iter(innermost).into_iter().enumerate() {
            if (depth == 0) != self.one_in(6) {
                let factor = self.pick(&[1, 1, 1, 1, 1, 1, 2, -1, 3, -2]);
                terms.push(format!("(s32){counter} * {factor}"));
            }
        }
        terms.join(" + ")
    }

    pub(super) fn generate_element(&mut self) -> TypedExpression {
        let TypedExpression { ty, text } = self.pick(&self.pointers.clone());
        let text = match self.rng.u8(..16) {
            0 => format!("all_{ty}[LENGTH / 2 + {}]", self.generate_offset()),
            1 => format!("{text}[{} & 63]", self.generate_leaf(WORD)),
            2 if self.one_in(3) => format!("((volatile {ty} *){text})[{}]", self.generate_offset()),
            _ => format!("{text}[{}]", self.generate_offset()),
        };
        TypedExpression { ty, text }
    }

    /// Returns a structure member, which may be a bit field.
    fn generate_field(&mut self) -> TypedExpression {
        let (prefix, last_member) = match self.rng.u8(..5) {
            0 => (format!("packets[({}) & 31].", self.generate_offset()), 'g'),
            1 => (format!("r[({}) & 15].", self.generate_offset()), 'k'),
            _ => ("r->".into(), 'k'),
        };
        TypedExpression { ty: LONG, text: format!("{prefix}{}", self.rng.char('a'..=last_member)) }
    }

    pub(super) fn pick_variable(&mut self) -> TypedExpression {
        // Favour recently declared variables, so that dependency chains grow long.
        let count = self.variables.len();
        self.variables[self.rng.usize(..count).max(self.rng.usize(..count))].clone()
    }

    pub(super) fn generate_lvalue(&mut self) -> TypedExpression {
        match self.rng.u8(..12) {
            0..4 => self.generate_element(),
            4 => self.generate_field(),
            5 | 6 if !self.local_arrays.is_empty() => {
                let (TypedExpression { ty, text }, mask) = self.pick(&self.local_arrays.clone());
                let index = match self.rng.bool() {
                    true => self.rng.u32(..).to_string(),
                    false => format!("(u32)({} + n)", self.generate_offset()),
                };
                TypedExpression { ty, text: format!("{text}[{index} & {mask}]") }
            }
            _ => self.pick_variable(),
        }
    }

    fn generate_constant(&mut self, ty: ScalarType) -> String {
        let bit = self.rng.u32(..if matches!(ty, LONG | ScalarType::Signed(64)) { 64 } else { 32 });
        let value: i64 = match self.rng.u8(..9) {
            0..3 => self.rng.i64(-3..12),
            3 => self.rng.i64(-300..300),
            4 => self.rng.i64(-4200..4200),
            5 => (1_i64 << bit).wrapping_add(self.rng.i64(-1..2)),
            6 => self.rng.i64(-256..256) << bit,
            7 => self.rng.i64(0..256) * self.pick(&[0x0101_0101, 0x0001_0001, 0x0100_0100]),
            _ => self.rng.i64(..),
        };
        match ty {
            ScalarType::Float(_) => format!("({ty})({} / 8.0)", value % 4096),
            _ => format!("({ty}){value:#x}ull"),
        }
    }

    fn generate_leaf(&mut self, ty: ScalarType) -> String {
        match self.rng.u8(..12) {
            0 => self.generate_constant(ty),
            1 => format!("({ty})(s32)({} + n)", self.generate_offset()),
            _ => format_conversion(&self.generate_lvalue(), ty),
        }
    }

    /// Returns a right-hand operand, biased towards constants.
    fn generate_right_operand(&mut self, ty: ScalarType, depth: u32) -> String {
        if self.one_in(3) {
            self.generate_constant(ty)
        } else {
            self.generate_expression(ty, depth)
        }
    }

    /// Returns an expression of type `ty`, nested at most `depth` deep, that needs no parentheses
    /// as an operand.
    pub(super) fn generate_expression(&mut self, ty: ScalarType, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1).filter(|_| !self.one_in(5)) else {
            return self.generate_leaf(ty);
        };
        let text = match (self.rng.u8(..20), ty) {
            (0 | 1, _) => {
                let (true_value, false_value) =
                    (self.generate_expression(ty, depth), self.generate_right_operand(ty, depth));
                format!("{} ? {true_value} : {false_value}", self.generate_condition(depth))
            }
            (2, _) => {
                let (left, right) =
                    (self.generate_expression(ty, depth), self.generate_right_operand(ty, depth));
                format!("{}_{ty}({left}, {right})", self.pick(&["min", "max"]))
            }
            (3, _) => {
                let source_type = ScalarType::generate(self.rng);
                format_conversion(
                    &TypedExpression {
                        ty: source_type,
                        text: self.generate_expression(source_type, depth),
                    },
                    ty,
                )
            }
            (4, ScalarType::Float(_)) => format!("-{}", self.generate_expression(ty, depth)),
            (_, ScalarType::Float(_)) => {
                let (left, right) =
                    (self.generate_expression(ty, depth), self.generate_right_operand(ty, depth));
                format!("{left} {} {right}", self.pick(&["+", "+", "-", "*", "*", "/"]))
            }
            (4, _) => format!("{}{}", self.pick(&["", "-"]), self.generate_condition(depth)),
            (5..10, _) => self.generate_idiom(depth),
            (_, ScalarType::Signed(bits) | ScalarType::Unsigned(bits)) => {
                self.generate_arithmetic(ty, bits, depth)
            }
        };
        format!("({ty})({text})")
    }

    fn generate_arithmetic(&mut self, ty: ScalarType, bits: u32, depth: u32) -> String {
        let (left, promoted_bits) = (self.generate_expression(ty, depth), bits.max(32));
        let operators = ["+", "+", "+", "-", "-", "*", "*", "&", "&", "|", "^", "<<", ">>", ">>"];
        let op = if self.one_in(20) { self.pick(&["/", "%"]) } else { self.pick(&operators) };
        let right = match op {
            "<<" | ">>" if self.one_in(4) => {
                format!("({} & {})", self.generate_leaf(WORD), promoted_bits - 1)
            }
            "<<" | ">>" => self.rng.u32(..bits).to_string(),
            "/" | "%" => {
                let guard = if bits == 64 { "long_divisor" } else { "divisor" };
                format!("{guard}({})", self.generate_right_operand(ty, depth))
            }
            _ => self.generate_right_operand(ty, depth),
        };
        let may_overflow = matches!(op, "*" | "<<") || bits >= 32 && matches!(op, "+" | "-");
        let cast = if may_overflow { format!("(u{promoted_bits})") } else { String::new() };
        format!("{cast}{left} {op} {}{right}", if self.one_in(12) && op == "&" { "~" } else { "" })
    }

    /// Returns an idiom that maps to a single instruction on some target, such as a saturation, a
    /// multiply-accumulate or a bit-field operation.
    fn generate_idiom(&mut self, depth: u32) -> String {
        let [a, b] = [(); 2].map(|()| self.generate_expression(WORD, depth));
        let (sign, operator) = (self.pick(&['s', 's', 'u']), self.pick(&['+', '+', '-']));
        let (start, width) = (self.rng.u32(1..32), self.rng.u32(1..32));
        let [first_shift, second_shift] = [(); 2].map(|()| self.pick(&[0, 16]));
        let product = format!("(u64)(({sign}64)({sign}32){a} * ({sign}32){b})");
        let mask = ((1_u32 << width) - 1) << start;
        match self.rng.u8(..15) {
            0 => {
                let max = (1 << self.pick(&[7, 8, 15, 16, width - 1])) - 1;
                format!("min_s32(max_s32({a}, {}), {max})", self.pick(&[0, -max - 1]))
            }
            1 => format!(
                "__builtin_elementwise_{}_sat(({sign}32){a}, ({sign}32){b})",
                get_operator_name(operator)
            ),
            2 => {
                let (ty, bits) = self.pick(&[("s8", 7), ("s16", 15), ("u8", 8), ("u16", 16)]);
                let min = if ty.starts_with('s') { -1 << bits } else { 0 };
                format!(
                    "min_s32(max_s32(({ty}){a} {operator} ({ty}){b}, {min}), {})",
                    (1 << bits) - 1
                )
            }
            3 => format!("{} {operator} {product}", self.generate_leaf(LONG)),
            4 => {
                let rounding = self.pick(&["0", "0x80000000"]);
                format!(
                    "{} {operator} (u32)(({product} + {rounding}) >> 32)",
                    self.generate_leaf(WORD)
                )
            }
            5 => format!("({sign}64){product} >> {}", self.pick(&[15, 16, 31, 32, start])),
            6 => {
                let sum_type = self.pick(&[WORD, LONG]);
                let product = format!("(s16)({a} >> {first_shift}) * (s16)({b} >> {second_shift})");
                format!("{} {operator} {product}", self.generate_leaf(sum_type))
            }
            7 => format!("({sign}32)({a} << {start}) >> {width}"),
            8 => format!("({a} & ~{mask}u) | ({b} << {start} & {mask}u)"),
            9 => {
                let shift = self.pick(&[start.to_string(), b]);
                format!("__builtin_rotate{}32({a}, {shift})", self.pick(&["left", "right"]))
            }
            10 => {
                let names = ["leading_zeros", "trailing_zeros", "__builtin_popcount"];
                let swaps = ["__builtin_bswap32", "__builtin_bswap16", "__builtin_bitreverse32"];
                format!("{}({a})", self.pick(&[names, swaps].concat()))
            }
            11 => format!("distance({a}, {})", self.pick(&["0", &b])),
            12 => format!("({a} & 0xffff) | ({b} << {})", self.pick(&[16, 16, 24])),
            13 => {
                let ty = format!("{sign}{}", self.pick(&[8, 16, 32, 32, 64]));
                let (name, false_value) = (
                    self.pick(&[get_operator_name(operator), "mul"]),
                    self.generate_constant(WORD),
                );
                format!(
                    "({{ {ty} z; __builtin_{name}_overflow(({ty}){a}, ({ty}){b}, &z) ? {false_value} : z; }})"
                )
            }
            _ => {
                let (ty, shift) =
                    (format!("{sign}{}", self.pick(&[8, 16])), self.pick(&[0, 8, 16, 24]));
                format!("{a} + ({ty})({b} >> {shift})")
            }
        }
    }

    pub(super) fn generate_condition(&mut self, depth: u32) -> String {
        let ty =
            if self.rng.bool() { self.pick_variable().ty } else { ScalarType::generate(self.rng) };
        let text = match self.rng.u8(..10) {
            0 | 1 if depth > 0 => {
                let (left, right) =
                    (self.generate_condition(depth - 1), self.generate_condition(depth - 1));
                format!("{left} {} {right}", self.pick(&["&&", "||", "&", "|", "^"]))
            }
            2 | 3 => {
                let mask = self.pick(&[1_u32, 1, 3, 255]) << self.rng.u32(..32);
                format!(
                    "({} & {mask}u) {} 0",
                    self.generate_expression(WORD, depth),
                    self.pick(&["==", "!="])
                )
            }
            kind => {
                let right =
                    if kind < 6 { "0".into() } else { self.generate_right_operand(ty, depth) };
                let op = self.pick(&["==", "!=", "<", "<", "<=", ">", ">", ">="]);
                format!("{} {op} {right}", self.generate_expression(ty, depth))
            }
        };
        format!("({text})")
    }
}

fn get_operator_name(operator: char) -> &'static str {
    if operator == '+' { "add" } else { "sub" }
}

/// Casts `value` to `ty`. Float-to-integer conversions go through functions of `kernels.h`.
pub(super) fn format_conversion(value: &TypedExpression, ty: ScalarType) -> String {
    match (value.ty, ty) {
        (ScalarType::Float(_), ScalarType::Float(_)) => format!("({ty}){}", value.text),
        (ScalarType::Float(32), _) => format!("({ty})whole_single({})", value.text),
        (ScalarType::Float(_), _) => format!("({ty})whole({})", value.text),
        _ => format!("({ty}){}", value.text),
    }
}
