//! Generates a random function's control flow, and tracks its available values and its checksum.

use std::fmt::{self, Display};

use fastrand::Rng;

use super::types::Type;
use crate::cpu::Cpu;

/// The maximum nesting depth of branches and loops.
const MAX_DEPTH: u32 = 2;

pub struct Signature {
    pub name: String,
    pub params: Vec<Type>,
    pub result: Type,
}

impl Signature {
    pub fn format_header(&self) -> String {
        let params: Vec<String> =
            self.params.iter().enumerate().map(|(index, ty)| format!("{ty} %a{index}")).collect();
        format!("{} @{}({})", self.result, self.name, params.join(", "))
    }
}

/// An operand. It displays with its type.
#[derive(Clone)]
pub struct Value {
    pub ty: Type,
    pub name: String,
}

impl Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} {}", self.ty, self.name)
    }
}

pub struct BodyBuilder<'a> {
    pub rng: &'a mut Rng,
    pub cpu: &'a Cpu,
    callees: &'a [Signature],
    text: String,
    name_count: u32,
    current_block: String,
    /// The values that dominate the insertion point, and so are valid operands.
    pub available_values: Vec<Value>,
}

impl<'a> BodyBuilder<'a> {
    pub fn new(rng: &'a mut Rng, cpu: &'a Cpu, callees: &'a [Signature]) -> BodyBuilder<'a> {
        BodyBuilder {
            rng,
            cpu,
            callees,
            text: "entry:\n".into(),
            name_count: 0,
            current_block: "entry".into(),
            available_values: Vec::new(),
        }
    }

    pub fn generate_function(
        rng: &mut Rng,
        cpu: &Cpu,
        signature: &Signature,
        callees: &[Signature],
    ) -> String {
        let mut body = BodyBuilder::new(rng, cpu, callees);
        let params = signature.params.iter().enumerate();
        body.available_values
            .extend(params.map(|(index, ty)| Value { ty: ty.clone(), name: format!("%a{index}") }));
        let checksum = body.emit_instruction(Type::Int(32), "load i32, ptr @sum");
        body.available_values.push(checksum);
        body.emit_statements(MAX_DEPTH);
        let result = body.generate_operand(&signature.result);
        body.leave_scope(0);
        format!(
            "define {} nounwind {{\n{}  ret {result}\n}}\n",
            signature.format_header(),
            body.text
        )
    }

    pub fn into_text(self) -> String {
        self.text
    }

    pub fn emit_line(&mut self, line: impl Display) {
        self.text += &format!("  {line}\n");
    }

    fn create_name(&mut self, prefix: &str) -> String {
        self.name_count += 1;
        format!("{prefix}{}", self.name_count)
    }

    pub fn emit_instruction(&mut self, ty: Type, instruction: impl Display) -> Value {
        let name = self.create_name("%v");
        self.emit_line(format_args!("{name} = {instruction}"));
        Value { ty, name }
    }

    pub fn generate_constant(&mut self, ty: &Type) -> Value {
        Value { ty: ty.clone(), name: ty.generate_constant(self.rng) }
    }

    /// Returns an operand of type `ty`: an available value, a conversion or a constant.
    pub fn generate_operand(&mut self, ty: &Type) -> Value {
        let candidates: Vec<usize> = (0..self.available_values.len())
            .filter(|&index| self.available_values[index].ty == *ty)
            .collect();
        match self.rng.u8(..8) {
            0 => self.generate_constant(ty),
            1..6 if !candidates.is_empty() => {
                // Favour recent values, so that dependency chains grow long.
                let index =
                    self.rng.usize(..candidates.len()).max(self.rng.usize(..candidates.len()));
                self.available_values[candidates[index]].clone()
            }
            _ => self.emit_conversion(ty),
        }
    }

    pub fn emit_call(&mut self, callee: &Signature) -> Value {
        let arguments: Vec<String> =
            callee.params.iter().map(|ty| self.generate_operand(ty).to_string()).collect();
        self.emit_instruction(
            callee.result.clone(),
            format!("call {} @{}({})", callee.result, callee.name, arguments.join(", ")),
        )
    }

    fn start_block(&mut self, block: &str) {
        self.text += &format!("{block}:\n");
        self.current_block = block.into();
    }

    fn emit_statements(&mut self, depth: u32) {
        for _ in 0..self.rng.u32(1..4 + 8 * depth) {
            let value = match self.rng.u8(..24) {
                0 | 1 if depth > 0 => self.emit_branch(depth - 1),
                2 if depth > 0 => self.emit_counted_loop(depth - 1),
                3 if depth == MAX_DEPTH && !self.callees.is_empty() => {
                    let callees = self.callees;
                    let callee = &callees[self.rng.usize(..callees.len())];
                    self.emit_call(callee)
                }
                _ => self.emit_operation(),
            };
            self.available_values.push(value);
        }
    }

    /// Removes the available values from index `scope_start` on. The last one and a random subset
    /// are added to the checksum. The others keep at most one use, which lets instruction combining
    /// apply.
    fn leave_scope(&mut self, scope_start: usize) {
        for (age, value) in
            self.available_values.split_off(scope_start).into_iter().rev().enumerate()
        {
            if age == 0 || self.rng.u8(..3) == 0 {
                self.emit_checksum_update(&value);
            }
        }
    }

    /// Emits a conditional branch or a switch, and returns the phi that merges a value from each
    /// arm.
    fn emit_branch(&mut self, depth: u32) -> Value {
        let (ty, join) = (Type::generate(self.rng), self.create_name("join"));
        let arms: Vec<String> = (0..self.rng.u8(2..5)).map(|_| self.create_name("arm")).collect();
        if let [true_label, false_label] = &arms[..] {
            let condition = self.generate_operand(&Type::Int(1));
            self.emit_line(format_args!(
                "br {condition}, label %{true_label}, label %{false_label}"
            ));
        } else {
            let key = Type::Int(super::types::pick(self.rng, &[5, 8, 32, 37, 64]));
            let key = self.generate_operand(&key);
            let key = self.emit_instruction(key.ty.clone(), format!("srem {key}, 13"));
            let mut cases = String::new();
            for case in -12..13 {
                if self.rng.bool() {
                    cases += &format!(
                        "{} {case}, label %{} ",
                        key.ty,
                        arms[self.rng.usize(..arms.len())]
                    );
                }
            }
            self.emit_line(format_args!("switch {key}, label %{} [ {cases}]", arms[0]));
        }
        let mut incoming = Vec::new();
        for arm in arms {
            let scope_start = self.available_values.len();
            self.start_block(&arm);
            self.emit_statements(depth);
            let value = self.generate_operand(&ty);
            self.leave_scope(scope_start);
            self.emit_line(format_args!("br label %{join}"));
            incoming.push(format!("[ {}, %{} ]", value.name, self.current_block));
        }
        self.start_block(&join);
        self.emit_instruction(ty.clone(), format!("phi {ty} {}", incoming.join(", ")))
    }

    /// Emits a loop with a small constant trip count, and returns its loop-carried value.
    fn emit_counted_loop(&mut self, depth: u32) -> Value {
        let (ty, counter_type) = (
            Type::generate(self.rng),
            Type::Int(super::types::pick(self.rng, &[8, 16, 32, 32, 64])),
        );
        let (initial_value, preheader) = (self.generate_operand(&ty), self.current_block.clone());
        let [header, latch, exit, carried, next] =
            ["head", "latch", "exit", "%carried", "%next"].map(|prefix| self.create_name(prefix));
        let (start, step) =
            (self.rng.i32(-9..10), super::types::pick(self.rng, &[1, 1, -1, 2, -3, 4]));
        self.emit_line(format_args!("br label %{header}"));
        self.start_block(&header);
        let induction_variable = self.emit_instruction(
            counter_type.clone(),
            format!("phi {counter_type} [ {start}, %{preheader} ], [ {next}, %{latch} ]"),
        );
        let value = self.emit_instruction(
            ty.clone(),
            format!("phi {ty} [ {}, %{preheader} ], [ {carried}, %{latch} ]", initial_value.name),
        );
        let scope_start = self.available_values.len();
        self.available_values.extend([value, induction_variable.clone()]);
        self.emit_statements(depth);
        let last = self.generate_operand(&ty);
        self.leave_scope(scope_start);
        self.emit_line(format_args!("br label %{latch}"));
        self.start_block(&latch);
        self.emit_line(format_args!(
            "{carried} = freeze {last}\n  {next} = add nsw {induction_variable}, {step}"
        ));
        let end = start + step * self.rng.i32(1..6);
        let continue_condition =
            self.emit_instruction(Type::Int(1), format!("icmp ne {counter_type} {next}, {end}"));
        self.emit_line(format_args!("br {continue_condition}, label %{header}, label %{exit}"));
        self.start_block(&exit);
        Value { ty, name: carried }
    }

    /// Adds every bit of `value` to the checksum.
    pub fn emit_checksum_update(&mut self, value: &Value) {
        let bits = match value.ty {
            Type::Int(_) => value.clone(),
            Type::Float(bits) => {
                let canonical = self.canonicalize_nan(value);
                self.emit_instruction(Type::Int(bits), format!("bitcast {canonical} to i{bits}"))
            }
            _ => {
                for index in 0..value.ty.get_member_types().len() {
                    let member = self.emit_extract(value, index);
                    self.emit_checksum_update(&member);
                }
                return;
            }
        };
        for shift in (0..bits.ty.bits()).step_by(32) {
            let shifted = self.emit_instruction(bits.ty.clone(), format!("lshr {bits}, {shift}"));
            let word = self.emit_resize(&shifted, &Type::Int(32));
            let checksum = self.emit_instruction(Type::Int(32), "load i32, ptr @sum");
            let scaled = self.emit_instruction(Type::Int(32), format!("mul {checksum}, 16777619"));
            let checksum =
                self.emit_instruction(Type::Int(32), format!("add {scaled}, {}", word.name));
            self.emit_line(format_args!("store {checksum}, ptr @sum"));
        }
    }
}
