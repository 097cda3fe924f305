//! Generates random statements. A loop counter is modified only by its own loop header.

use super::expressions::format_conversion;
use super::{KernelBuilder, MAX_TRIP_COUNT, ScalarType, TypedExpression};

const WORD: ScalarType = ScalarType::Unsigned(32);

impl KernelBuilder<'_> {
    pub(super) fn emit_body(&mut self) {
        // Many variables raise register pressure.
        for _ in 0..self.pick(&[0, 1, 1, 2, 3, 12]) {
            self.emit_declaration();
        }
        let depth = self.pick(&[1, 1, 2, 2, 3]);
        self.emit_statements(depth);
        if self.one_in(3) {
            let TypedExpression { ty, text } = self.pick_variable();
            let sum =
                self.variables.iter().map(|variable| format_conversion(variable, WORD) + " + ");
            self.emit_line(format_args!("{text} = ({ty})({}0);", String::from_iter(sum)));
            self.emit_line(TypedExpression { ty, text }.format_checksum_update());
        }
        self.emit_return();
    }

    fn emit_return(&mut self) {
        let result = self.signature.result;
        let value = match self.callees.is_empty() || self.rng.bool() {
            true => self.generate_expression(result, 2),
            false => format_conversion(&self.generate_call(), result),
        };
        self.emit_line(format_args!("return {value};"));
    }

    /// Emits `header { statements }` with a scope of its own.
    fn emit_block(&mut self, header: String, depth: u32) {
        let scope = (self.variables.len(), self.local_arrays.len());
        self.emit_line(header + " {");
        self.emit_statements(depth);
        for (TypedExpression { ty, text }, mask) in self.local_arrays.split_off(scope.1) {
            if self.rng.bool() {
                self.emit_line(format_args!(
                    "observe_bytes({text}, sizeof({ty}) * {});",
                    mask.min(15) + 1
                ));
            }
        }
        self.variables.truncate(scope.0);
        self.emit_line("}");
    }

    fn emit_statements(&mut self, depth: u32) {
        for _ in 0..self.rng.u32(1..=2 + depth) {
            let in_loop = !self.loop_counters.is_empty();
            match self.rng.u8(if depth > 0 { 0..32 } else { 14..32 }) {
                0..6 if self.loop_counters.len() < 2 => self.emit_counted_loop(depth - 1),
                6 | 7 if !in_loop => self.emit_pointer_loop(),
                8..11 => self.emit_if(depth - 1),
                11 => self.emit_switch(depth - 1),
                12 if !in_loop => self.emit_irreducible_loop(depth - 1),
                13 if !in_loop => self.emit_local_array(),
                14 | 15 => self.emit_declaration(),
                16 if self.rng.bool() => self.emit_early_exit(),
                17 if self.loop_counters.len() < 2 => self.emit_block_memory_operation(),
                18 => self.emit_adjacent_accesses(),
                19 | 20 if self.loop_counters.len() < 2 && !self.callees.is_empty() => {
                    let (call, lvalue) = (self.generate_call(), self.generate_lvalue());
                    self.emit_line(format_args!(
                        "{} = {};",
                        lvalue.text,
                        format_conversion(&call, lvalue.ty)
                    ));
                }
                21 if self.one_in(4) => self.emit_atomic_update(),
                22..25 => self.emit_accumulation(),
                _ => {
                    let (lvalue, depth) = (self.generate_lvalue(), self.rng.u32(1..4));
                    let value = self.generate_expression(lvalue.ty, depth);
                    self.emit_line(format_args!("{} = {value};", lvalue.text));
                }
            }
        }
    }

    fn emit_declaration(&mut self) {
        let ty = if self.rng.bool() {
            self.generate_element().ty
        } else {
            ScalarType::generate(self.rng)
        };
        let (text, value) = (self.create_name("v"), self.generate_expression(ty, 2));
        self.emit_line(format_args!("{ty} {text} = {value};"));
        self.variables.push(TypedExpression { ty, text });
    }

    fn emit_accumulation(&mut self) {
        let TypedExpression { ty, text } = self.pick_variable();
        let (value, op) =
            (self.generate_expression(ty, 2), self.pick(&["+", "+", "+", "-", "^", "|"]));
        match ty {
            ScalarType::Float(_) => self.emit_line(format_args!("{text} += {value};")),
            _ => self.emit_line(format_args!("{text} = (u64){text} {op} {value};")),
        }
    }

    fn emit_atomic_update(&mut self) {
        let (name, op) = self.pick(&[("add", "+="), ("sub", "-="), ("or", "|="), ("and", "&=")]);
        let lvalue =
            format!("all_u{}[LENGTH / 2 + {}]", self.pick(&[8, 16, 32]), self.generate_offset());
        let (value, old) = (self.generate_expression(WORD, 1), self.pick_variable().text);
        self.emit_line(format_args!("{old} = UPDATE({name}, {op}, {lvalue}, {value});"));
    }

    fn emit_counted_loop(&mut self, depth: u32) {
        let ty = self.pick(&["s32", "s32", "s32", "u32", "u32", "u8", "s8", "u16", "s16", "s64"]);
        let (i, step) = (self.create_name("i"), self.pick(&[1, 1, 1, 1, 2, 3, 4]));
        let start = self.pick(&[0, 0, 0, 1, 2]);
        let end = match self.loop_counters.last().cloned() {
            Some(outer) if self.one_in(4) => format!("({outer} & 15)"),
            _ if self.one_in(3) => self.rng.u32(2..=MAX_TRIP_COUNT).to_string(),
            _ => "n".into(),
        };
        let header = match self.rng.u8(..8) {
            0 => format!("for ({ty} {i} = {end}; {i}-- > 0;)"),
            1 => format!("for ({ty} {i} = {end}; {i} >= {step}; {i} -= {step})"),
            2 => format!("for ({ty} {i} = 0; {i} != {end}; {i}++)"),
            3 => format!("for ({ty} {i} = {start}; {i} <= {end}; {i} += {step})"),
            _ => format!("for ({ty} {i} = {start}; {i} < {end}; {i} += {step})"),
        };
        self.loop_counters.push(i);
        self.emit_block(header, depth);
        self.loop_counters.pop();
    }

    /// Emits a loop that advances a source pointer and a destination pointer.
    fn emit_pointer_loop(&mut self) {
        let [from, to] = [(); 2].map(|()| self.pick(&self.pointers.clone()));
        let (source, destination, remaining) =
            (self.create_name("from"), self.create_name("to"), self.create_name("left"));
        let (from_ty, to_ty) = (from.ty, to.ty);
        self.emit_line(format_args!(
            "{from_ty} *{source} = {}; {to_ty} *{destination} = {};",
            from.text, to.text
        ));
        let (header, source_step) = match self.rng.bool() {
            true => (
                format!("for (u32 {remaining} = n; {remaining}; {remaining}--)"),
                self.pick(&[1, 1, 2, -1]),
            ),
            false => (format!("while ({source} {} {} + n)", self.pick(&["<", "!="]), from.text), 1),
        };
        let (scope, destination_step) = (self.variables.len(), self.pick(&[1, 1, 1, -1, 2, 3]));
        let item = TypedExpression { ty: from_ty, text: self.create_name("item") };
        self.emit_line(format_args!(
            "{header} {{ {from_ty} {} = *{source}; {source} += {source_step};",
            item.text
        ));
        self.variables.extend([item.clone(), item.clone(), item]);
        if self.rng.bool() {
            self.emit_accumulation();
        }
        let guard = if self.one_in(4) { self.generate_condition(1) } else { "(1)".into() };
        let value = self.generate_expression(to_ty, 2);
        self.emit_line(format_args!(
            "if {guard} *{destination} = {value}, {destination} += {destination_step}; }}"
        ));
        self.variables.truncate(scope);
        if self.rng.bool() {
            let end = self.pick_variable().text;
            self.emit_line(format_args!("{end} = {destination} - {};", to.text));
        }
    }

    fn emit_if(&mut self, depth: u32) {
        let condition = match self.generate_condition(2) {
            unhinted if self.one_in(4) => {
                format!("(__builtin_expect({unhinted}, {}))", self.rng.u8(..2))
            }
            unhinted => unhinted,
        };
        self.emit_block(format!("if {condition}"), depth);
        if self.rng.bool() {
            self.emit_block("else".into(), depth);
        }
    }

    fn emit_switch(&mut self, depth: u32) {
        let (key, scale) = (self.generate_expression(WORD, 1), self.pick(&[1, 1, 1, 4, 100]));
        let mut case = self.pick(&[0, 0, -3, 250]);
        self.emit_line(format_args!("switch ((s32)({key} % 11) * {scale} + {case}) {{"));
        for _ in 0..self.rng.u8(2..8) {
            self.emit_block(format!("case {case}:"), depth / 2);
            case += scale * self.pick(&[1, 1, 1, 2]);
            if !self.one_in(4) {
                self.emit_line("break;");
            }
        }
        self.emit_block("default:".into(), 0);
        self.emit_line("}");
    }

    /// Emits blocks that jump to each other until a fuel counter runs out, forming loops with
    /// multiple entries.
    fn emit_irreducible_loop(&mut self, depth: u32) {
        let (fuel, count) = (self.create_name("fuel"), self.rng.u32(2..5));
        let is_computed_goto = self.one_in(4);
        self.emit_line(format_args!("s32 {fuel} = n;"));
        for label in 0..count {
            let condition = self.generate_condition(1);
            let [first_label, second_label] =
                [(); 2].map(|()| format!("{fuel}_{}", self.rng.u32(..count)));
            let jump = match is_computed_goto {
                true => format!(
                    "*((void *volatile[]){{&&{first_label}, &&{second_label}}})[{fuel} & 1]"
                ),
                false => second_label,
            };
            self.emit_line(format_args!("if ({condition} && {fuel}-- > 0) goto {jump};"));
            self.emit_block(format!("{fuel}_{label}:"), depth / 2);
        }
    }

    fn emit_early_exit(&mut self) {
        let condition = self.generate_condition(1);
        self.emit_line(format_args!("if {condition}"));
        match self.rng.u8(..3) {
            0 if !self.loop_counters.is_empty() => self.emit_line("break;"),
            1 if !self.loop_counters.is_empty() => self.emit_line("continue;"),
            _ => self.emit_return(),
        }
    }

    /// Emits a stack array. A large one puts other stack slots out of range of short offsets.
    fn emit_local_array(&mut self) {
        let ty = ScalarType::Unsigned(self.pick(&[8, 16, 32, 32, 64]));
        let (text, length) =
            (self.create_name("local"), self.pick(&[2, 4, 8, 16, 64, 256, 1024, 2048]));
        let alignment = self.pick(&[8, 8, 8, 16, 64]);
        match self.one_in(4) {
            true => self.emit_line(format_args!(
                "{ty} *{text} = __builtin_alloca(sizeof({ty}) * ({length} + n));"
            )),
            false => self.emit_line(format_args!("_Alignas({alignment}) {ty} {text}[{length}];")),
        }
        let byte = self.pick(&["0", "n", "0xa5"]);
        self.emit_line(format_args!("__builtin_memset({text}, {byte}, sizeof({ty}) * {length});"));
        self.local_arrays.push((TypedExpression { ty, text }, length - 1));
    }

    fn emit_block_memory_operation(&mut self) {
        let ty = ScalarType::Unsigned(self.pick(&[8, 8, 16, 32, 32]));
        let [to, from] =
            [(); 2].map(|()| format!("all_{ty} + LENGTH / 2 + {}", self.generate_offset()));
        let length = if self.one_in(4) { "n".into() } else { self.rng.u32(1..70).to_string() };
        let (record, byte) = (self.rng.u32(1..16), self.generate_expression(WORD, 0));
        let (result, relation) = (self.pick_variable().text, self.pick(&["==", "<"]));
        let line = match self.rng.u8(..7) {
            0 => format!("__builtin_memmove({to}, {from}, {length});"),
            1 | 2 => format!("__builtin_memcpy({to}, r, {length});"),
            3 => format!("__builtin_memset({to}, {}, {length});", self.pick(&["0", "255", &byte])),
            4 => format!("{result} = __builtin_memcmp({to}, {from}, {length}) {relation} 0;"),
            5 => format!("r[{record}] = *r;"),
            _ => format!("packets[{record}] = packets[n];"),
        };
        self.emit_line(line);
    }

    /// Emits loads from and stores to adjacent addresses, which the back end may merge.
    fn emit_adjacent_accesses(&mut self) {
        let [from, to] = [(); 2].map(|()| self.pick(&self.pointers.clone()));
        let (source, target, is_batched) =
            (self.generate_offset(), self.generate_offset(), self.rng.bool());
        let mut order: Vec<u32> = (0..self.rng.u32(2..6)).collect();
        if self.one_in(3) {
            self.rng.shuffle(&mut order);
        }
        let mut stores = String::new();
        for index in order {
            let item = TypedExpression { ty: from.ty, text: self.create_name("v") };
            self.emit_line(format_args!(
                "{} {} = {}[{source} + {index}];",
                item.ty, item.text, from.text
            ));
            let copy = format_conversion(&item, to.ty);
            self.variables.push(item);
            let value = if self.one_in(3) { self.generate_expression(to.ty, 1) } else { copy };
            stores += &format!("{}[{target} + {index}] = {value};", to.text);
            if !is_batched {
                self.emit_line(std::mem::take(&mut stores));
            }
        }
        self.emit_line(stores);
    }

    fn generate_call(&mut self) -> TypedExpression {
        let callee = &self.callees[self.rng.usize(..self.callees.len())];
        let values: Vec<String> =
            callee.values.iter().map(|&ty| self.generate_expression(ty, 0)).collect();
        let name = match &callee.name {
            name if self.one_in(4) => format!("(__typeof__({name}) *volatile){{{name}}}"),
            name => name.clone(),
        };
        TypedExpression {
            ty: callee.result,
            text: callee.generate_call(self.rng, &name, "n / 2", &values),
        }
    }
}
