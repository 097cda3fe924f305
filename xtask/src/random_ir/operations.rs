//! Generates random instructions, each guarded against operands that make its result undefined.

use super::body::{BodyBuilder, Value};
use super::types::{Type, pick};

const QUIET_NAN: &str = "0x7FF8000000000000";

impl BodyBuilder<'_> {
    pub fn emit_operation(&mut self) -> Value {
        let available_type = self.rng.choice(&self.available_values).map(|value| value.ty.clone());
        let ty = available_type
            .filter(|_| self.rng.u8(..4) > 0)
            .unwrap_or_else(|| Type::generate(self.rng));
        match (self.rng.u8(..16), &ty, ty.scalar_type()) {
            (0, ..) => {
                let condition_type =
                    if self.rng.bool() { ty.with_scalar(Type::Int(1)) } else { Type::Int(1) };
                let (condition, true_value, false_value) = (
                    self.generate_operand(&condition_type),
                    self.generate_operand(&ty),
                    self.generate_operand(&ty),
                );
                self.emit_instruction(
                    ty,
                    format!("select {condition}, {true_value}, {false_value}"),
                )
            }
            (1, ..) => self.emit_store_and_load(&ty),
            (2..6, Type::Vector(lanes, _), _) => self.emit_cross_lane_operation(&ty, *lanes),
            (2..4, _, Type::Int(_) | Type::Float(_)) => self.emit_comparison(&ty),
            (4..8, _, Type::Int(_)) => self.emit_integer_intrinsic(&ty),
            (_, _, Type::Int(_)) => self.emit_integer_arithmetic(&ty),
            (_, _, Type::Float(_)) => {
                let result = self.emit_float_arithmetic(&ty);
                self.flush_subnormals(result)
            }
            _ => {
                let (aggregate, index) =
                    (self.generate_operand(&ty), self.rng.usize(..ty.get_member_types().len()));
                self.emit_extract(&aggregate, index)
            }
        }
    }

    fn emit_intrinsic(
        &mut self,
        name: &str,
        result: Type,
        overloads: &[&Type],
        arguments: &[String],
    ) -> Value {
        let suffixes: String =
            overloads.iter().map(|ty| format!(".{}", ty.get_intrinsic_suffix())).collect();
        self.emit_instruction(
            result.clone(),
            format!("call {result} @llvm.{name}{suffixes}({})", arguments.join(", ")),
        )
    }

    fn generate_operands(&mut self, ty: &Type, count: usize) -> Vec<String> {
        (0..count).map(|_| self.generate_operand(ty).to_string()).collect()
    }

    /// Returns a right-hand operand, biased towards constants.
    fn generate_right_operand(&mut self, ty: &Type) -> Value {
        let value = if self.rng.u8(..3) == 0 {
            self.generate_constant(ty)
        } else {
            self.generate_operand(ty)
        };
        self.flush_subnormals(value)
    }

    /// Replaces with zero each subnormal lane of `value` that a vector unit may flush to zero.
    fn flush_subnormals(&mut self, value: Value) -> Value {
        let ty = &value.ty;
        let min_normal = match (ty, ty.scalar_type()) {
            _ if !self.cpu.has_vector_unit() => return value,
            (Type::Vector(..), Type::Float(16)) => "0xH0400",
            (Type::Vector(..), Type::Float(32)) => "0x3810000000000000",
            _ => return value,
        };
        let magnitude = self.emit_intrinsic("fabs", ty.clone(), &[ty], &[value.to_string()]);
        let comparison = format!("fcmp ole {magnitude}, {}", ty.format_splat(min_normal));
        let is_tiny = self.emit_instruction(ty.with_scalar(Type::Int(1)), comparison);
        self.emit_instruction(
            ty.clone(),
            format!("select {is_tiny}, {ty} zeroinitializer, {value}"),
        )
    }

    pub fn emit_extract(&mut self, aggregate: &Value, index: usize) -> Value {
        let ty = aggregate.ty.get_member_types().swap_remove(index);
        match aggregate.ty {
            Type::Vector(..) => {
                self.emit_instruction(ty, format!("extractelement {aggregate}, i32 {index}"))
            }
            _ => self.emit_instruction(ty, format!("extractvalue {aggregate}, {index}")),
        }
    }

    /// Replaces any NaN in `float` with the default quiet NaN, since signs and payloads are
    /// unspecified.
    pub fn canonicalize_nan(&mut self, float: &Value) -> Value {
        self.replace_nan(float, QUIET_NAN)
    }

    fn replace_nan(&mut self, float: &Value, replacement: &str) -> Value {
        let is_nan = self.emit_instruction(
            float.ty.with_scalar(Type::Int(1)),
            format!("fcmp uno {float}, {}", float.name),
        );
        self.emit_instruction(
            float.ty.clone(),
            format!(
                "select {is_nan}, {} {}, {float}",
                float.ty,
                float.ty.format_splat(replacement)
            ),
        )
    }

    pub fn emit_resize(&mut self, integer: &Value, ty: &Type) -> Value {
        let op = match integer.ty.bits().cmp(&ty.bits()) {
            std::cmp::Ordering::Less => pick(self.rng, &["zext", "sext"]),
            std::cmp::Ordering::Equal => return integer.clone(),
            std::cmp::Ordering::Greater => "trunc",
        };
        self.emit_instruction(ty.clone(), format!("{op} {integer} to {ty}"))
    }

    /// Returns a value of type `ty`, converted or assembled from values of other types.
    pub fn emit_conversion(&mut self, ty: &Type) -> Value {
        let has_same_lane_count = |value: &&Value| {
            value.ty.bits() > 0 && value.ty.with_scalar(ty.scalar_type().clone()) == *ty
        };
        let sources: Vec<&Value> =
            self.available_values.iter().filter(has_same_lane_count).collect();
        let source = self.rng.choice(sources).cloned();
        let Some(source) = source.filter(|_| ty.bits() > 0) else {
            let aggregate = self.generate_constant(ty);
            return ty.get_member_types().iter().enumerate().fold(
                aggregate,
                |aggregate, (index, member)| {
                    let member = self.generate_operand(member);
                    match ty {
                        Type::Vector(..) => self.emit_instruction(
                            ty.clone(),
                            format!("insertelement {aggregate}, {member}, i32 {index}"),
                        ),
                        _ => self.emit_instruction(
                            ty.clone(),
                            format!("insertvalue {aggregate}, {member}, {index}"),
                        ),
                    }
                },
            );
        };
        let cast = |body: &mut BodyBuilder, op: &str, from: &Value, to: &Type| {
            body.emit_instruction(to.clone(), format!("{op} {from} to {to}"))
        };
        match (source.ty.scalar_type(), ty.scalar_type()) {
            (Type::Int(1), Type::Int(1)) => source,
            (_, Type::Int(1)) => self.emit_comparison(&source.ty),
            (Type::Int(_), Type::Int(_)) => self.emit_resize(&source, ty),
            // The runtime library has no conversions for wider integers, nor between half and
            // double.
            (&Type::Int(bits), _) => {
                let narrow = self.emit_resize(
                    &source,
                    &ty.with_scalar(Type::Int(bits.min(if ty.scalar_type().bits() == 16 {
                        16
                    } else {
                        64
                    }))),
                );
                let op = pick(self.rng, &["sitofp", "uitofp"]);
                cast(self, op, &narrow, ty)
            }
            (_, &Type::Int(bits)) => {
                let (name, narrow) = (
                    pick(self.rng, &["fptosi.sat", "fptoui.sat"]),
                    ty.with_scalar(Type::Int(bits.min(64))),
                );
                let integer = self.emit_intrinsic(
                    name,
                    narrow.clone(),
                    &[&narrow, &source.ty],
                    &[source.to_string()],
                );
                self.emit_resize(&integer, ty)
            }
            _ => [ty.with_scalar(Type::Float(32)), ty.clone()].iter().fold(source, |from, to| {
                match from.ty.bits().cmp(&to.bits()) {
                    std::cmp::Ordering::Less => cast(self, "fpext", &from, to),
                    std::cmp::Ordering::Equal => from,
                    std::cmp::Ordering::Greater => cast(self, "fptrunc", &from, to),
                }
            }),
        }
    }

    fn emit_comparison(&mut self, ty: &Type) -> Value {
        let left = self.generate_operand(ty);
        let (left, right) = (self.flush_subnormals(left), self.generate_right_operand(ty));
        let comparison = match ty.scalar_type() {
            Type::Int(_) => format!(
                "icmp {}",
                pick(
                    self.rng,
                    &["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"]
                )
            ),
            _ => match (
                pick(self.rng, &["o", "u"]),
                pick(self.rng, &["eq", "ne", "lt", "le", "gt", "ge", ""]),
            ) {
                (order, "") => format!("fcmp {}", if order == "o" { "ord" } else { "uno" }),
                (order, relation) => format!("fcmp {order}{relation}"),
            },
        };
        self.emit_instruction(
            ty.with_scalar(Type::Int(1)),
            format!("{comparison} {left}, {}", right.name),
        )
    }

    /// Returns a shift amount that is less than the element width of `ty`.
    fn generate_shift_amount(&mut self, ty: &Type) -> Value {
        let bits = ty.scalar_type().bits();
        if self.rng.bool() || bits < 3 {
            return Value { ty: ty.clone(), name: ty.format_splat(self.rng.u32(..bits)) };
        }
        let unconstrained = self.generate_operand(ty);
        self.emit_instruction(
            ty.clone(),
            format!("urem {unconstrained}, {}", ty.format_splat(bits)),
        )
    }

    fn emit_integer_arithmetic(&mut self, ty: &Type) -> Value {
        const OPERATIONS: &[&str] = &[
            "add", "add", "sub", "mul", "and", "and", "or", "xor", "shl", "lshr", "ashr", "div",
            "rem",
        ];
        let (left, op) = (self.generate_operand(ty), pick(self.rng, OPERATIONS));
        let (op, right) = match op {
            "shl" | "lshr" | "ashr" => (op.into(), self.generate_shift_amount(ty)),
            "div" | "rem" if ty.scalar_type().bits() > 2 => {
                let op = format!("{}{op}", pick(self.rng, &["s", "u"]));
                // Replace a divisor of 0 or -1, for which division may be undefined.
                let (unconstrained, condition_type) =
                    (self.generate_right_operand(ty), ty.with_scalar(Type::Int(1)));
                let incremented = self.emit_instruction(
                    ty.clone(),
                    format!("add {unconstrained}, {}", ty.format_splat(1)),
                );
                let is_unsafe = self.emit_instruction(
                    condition_type,
                    format!("icmp ult {incremented}, {}", ty.format_splat(2)),
                );
                (
                    op,
                    self.emit_instruction(
                        ty.clone(),
                        format!("select {is_unsafe}, {ty} {}, {unconstrained}", ty.format_splat(3)),
                    ),
                )
            }
            "div" | "rem" => ("xor".into(), self.generate_right_operand(ty)),
            _ => (op.into(), self.generate_right_operand(ty)),
        };
        self.emit_instruction(ty.clone(), format!("{op} {left}, {}", right.name))
    }

    fn emit_integer_intrinsic(&mut self, ty: &Type) -> Value {
        const BINARY: &[&str] =
            &["smin", "smax", "umin", "umax", "sadd.sat", "uadd.sat", "ssub.sat", "usub.sat"];
        let first = self.generate_operand(ty).to_string();
        let (name, other_arguments) = match self.rng.u8(..8) {
            0 => (pick(self.rng, &["abs", "ctlz", "cttz"]), vec!["i1 false".into()]),
            1 if ty.scalar_type().bits().is_multiple_of(16) => ("bswap", vec![]),
            1 | 2 => (pick(self.rng, &["ctpop", "bitreverse"]), vec![]),
            3 => (
                pick(self.rng, &["fshl", "fshr"]),
                vec![
                    if self.rng.bool() {
                        first.clone()
                    } else {
                        self.generate_operand(ty).to_string()
                    },
                    self.generate_right_operand(ty).to_string(),
                ],
            ),
            4 if ty.scalar_type().bits() > 1 => {
                let name = format!(
                    "{}{}.with.overflow",
                    pick(self.rng, &["s", "u"]),
                    pick(self.rng, &["add", "sub", "mul"])
                );
                let (result, second) = (
                    Type::Struct(vec![ty.clone(), ty.with_scalar(Type::Int(1))]),
                    self.generate_right_operand(ty),
                );
                return self.emit_intrinsic(&name, result, &[ty], &[first, second.to_string()]);
            }
            5 if self.rng.bool() => {
                let (name, result, second) = (
                    pick(self.rng, &["scmp", "ucmp"]),
                    ty.with_scalar(Type::Int(8)),
                    self.generate_right_operand(ty),
                );
                return self.emit_intrinsic(
                    name,
                    result.clone(),
                    &[&result, ty],
                    &[first, second.to_string()],
                );
            }
            _ => (pick(self.rng, BINARY), vec![self.generate_right_operand(ty).to_string()]),
        };
        self.emit_intrinsic(name, ty.clone(), &[ty], &[vec![first], other_arguments].concat())
    }

    fn emit_float_arithmetic(&mut self, ty: &Type) -> Value {
        let left = self.generate_operand(ty);
        let left = self.flush_subnormals(left);
        match self.rng.u8(..10) {
            0 => self.emit_instruction(ty.clone(), format!("fneg {left}")),
            1 | 2 => {
                let name =
                    pick(self.rng, &["fabs", "sqrt", "floor", "ceil", "trunc", "round", "rint"]);
                self.emit_intrinsic(name, ty.clone(), &[ty], &[left.to_string()])
            }
            3 => {
                let (name, right) = (
                    pick(self.rng, &["copysign", "minnum", "maxnum"]),
                    self.generate_right_operand(ty),
                );
                // LLVM's quiet NaN is signalling on MIPS, so the result would depend on constant
                // folding.
                let nan = if self.cpu.is_mips() { "1.0" } else { QUIET_NAN };
                let arguments =
                    [left, right].map(|operand| self.replace_nan(&operand, nan).to_string());
                let result = self.emit_intrinsic(name, ty.clone(), &[ty], &arguments);
                // The minimum of two zeros may have either sign; adding 0.0 normalises it.
                self.emit_instruction(
                    ty.clone(),
                    format!("fadd {result}, {}", ty.format_splat("0.0")),
                )
            }
            4 if self.rng.bool() => {
                let (canonical, classes) =
                    (self.canonicalize_nan(&left), format!("i32 {}", self.rng.u32(..1024)));
                self.emit_intrinsic(
                    "is.fpclass",
                    ty.with_scalar(Type::Int(1)),
                    &[ty],
                    &[canonical.to_string(), classes],
                )
            }
            _ => {
                let (op, right) = (
                    pick(self.rng, &["fadd", "fsub", "fmul", "fdiv"]),
                    self.generate_right_operand(ty),
                );
                self.emit_instruction(ty.clone(), format!("{op} {left}, {}", right.name))
            }
        }
    }

    fn emit_cross_lane_operation(&mut self, ty: &Type, lanes: u32) -> Value {
        let lane = ty.scalar_type().clone();
        match (self.rng.u8(..5), &lane) {
            (0, Type::Int(_)) => {
                let name = pick(
                    self.rng,
                    &["add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax"],
                );
                let arguments = self.generate_operands(ty, 1);
                self.emit_intrinsic(&format!("vector.reduce.{name}"), lane, &[ty], &arguments)
            }
            (1, Type::Int(_)) => {
                let (vector, integer_type) = (self.generate_operand(ty), Type::Int(ty.bits()));
                self.emit_instruction(
                    integer_type.clone(),
                    format!("bitcast {vector} to {integer_type}"),
                )
            }
            (2, _) => {
                let (vector, member, unconstrained) = (
                    self.generate_operand(ty),
                    self.generate_operand(&lane),
                    self.generate_operand(&Type::Int(32)),
                );
                let index =
                    self.emit_instruction(Type::Int(32), format!("urem {unconstrained}, {lanes}"));
                match self.rng.bool() {
                    true => {
                        self.emit_instruction(lane, format!("extractelement {vector}, {index}"))
                    }
                    false => self.emit_instruction(
                        ty.clone(),
                        format!("insertelement {vector}, {member}, {index}"),
                    ),
                }
            }
            _ => {
                let count = pick(self.rng, &[lanes, lanes, 2, 4]);
                let mask: Vec<String> =
                    (0..count).map(|_| format!("i32 {}", self.rng.u32(..2 * lanes))).collect();
                let sources = self.generate_operands(ty, 2).join(", ");
                self.emit_instruction(
                    Type::Vector(count, Box::new(lane)),
                    format!("shufflevector {sources}, <{count} x i32> <{}>", mask.join(", ")),
                )
            }
        }
    }

    /// Stores a value of type `ty` at a random alignment and loads it back. An integer of whole
    /// bytes may be loaded as an integer of a different width.
    fn emit_store_and_load(&mut self, ty: &Type) -> Value {
        let stored = self.generate_operand(ty);
        if ty.get_member_types().iter().any(|member| !member.get_member_types().is_empty())
            || ty.bits() > 512
        {
            return stored;
        }
        let align = pick(self.rng, &[1, 2, 4, 8]);
        let address = format!(
            "ptr getelementptr (i8, ptr @memory, i32 {}), align {align}",
            align * self.rng.u32(..8)
        );
        self.emit_line(format_args!("store {stored}, {address}"));
        let load_type = match ty.scalar_type() {
            Type::Int(bits) if bits % 8 == 0 && self.rng.bool() => {
                Type::Int(self.rng.u32(1..=ty.bits() / 8) * 8)
            }
            _ => ty.clone(),
        };
        let volatile = pick(self.rng, &["", "volatile "]);
        self.emit_instruction(load_type.clone(), format!("load {volatile}{load_type}, {address}"))
    }
}
