//! Generates random functions in textual LLVM IR. Each uses few types, so that results are often
//! reused as operands.

use std::collections::BTreeSet;

use fastrand::Rng;
use halfword_ir::{ElementType, FloatType, Type, Types};
use num_bigint::BigUint;

use crate::floats;
use crate::harness::{generate_boundary_bits, generate_boundary_value};
use crate::integers::ApInt;

pub const BINARY_OPS: [&str; 13] = [
    "add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr", "udiv", "sdiv", "urem", "srem",
];
pub const CONDITIONS: [&str; 10] =
    ["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"];
pub const BINARY_INTRINSICS: [&str; 10] = [
    "smin", "smax", "umin", "umax", "sadd.sat", "uadd.sat", "ssub.sat", "usub.sat", "sshl.sat",
    "ushl.sat",
];
pub const FLOAT_CONDITIONS: [&str; 14] = [
    "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult", "ule",
    "une",
];
pub const ATOMIC_OPS: [&str; 15] = [
    "xchg",
    "add",
    "sub",
    "and",
    "nand",
    "or",
    "xor",
    "min",
    "max",
    "umin",
    "umax",
    "uinc_wrap",
    "udec_wrap",
    "usub_cond",
    "usub_sat",
];
pub const FORMATS: [FloatType; 5] =
    [FloatType::Half, FloatType::BFloat, FloatType::Single, FloatType::Double, FloatType::Quad];

/// The features of a generated function, besides integer operations and control flow.
#[derive(Clone, Copy, Default)]
pub struct GeneratorConfig {
    pub widths: &'static [u16],
    pub floats: bool,
    pub vectors: bool,
    pub memory: bool,
}

pub fn get_type_name(ty: Type) -> String {
    match ty {
        Type::Int(width) => format!("i{width}"),
        Type::Float(format) => {
            ["half", "bfloat", "float", "double", "fp128"][format as usize].into()
        }
        Type::Vector(lane, lanes) => format!("<{lanes} x {}>", get_type_name(lane.into())),
        _ => "ptr".into(),
    }
}

fn get_type_width(ty: Type) -> u32 {
    Types::default().get_bit_width(ty) as u32
}

/// `scalar`, in as many lanes as `shape` has.
fn with_lanes_of(shape: Type, scalar: Type) -> Type {
    match (shape, scalar.as_element_type()) {
        (Type::Vector(_, lanes), Some(lane)) => Type::Vector(lane, lanes),
        _ => scalar,
    }
}

pub fn format_literal(ty: Type, bits: BigUint) -> String {
    let float = || u128::try_from(&bits).unwrap();
    match ty {
        Type::Float(FloatType::Half) => format!("0xH{:04X}", float()),
        Type::Float(FloatType::BFloat) => format!("0xR{:04X}", float()),
        Type::Float(FloatType::Quad) => format!("0xL{:016X}{:016X}", float() as u64, float() >> 64),
        Type::Float(format) => {
            format!("0x{:016X}", floats::convert(format, FloatType::Double, float()))
        }
        _ => ApInt { width: get_type_width(ty), bits }.to_bigint(true).to_string(),
    }
}

struct Generator {
    rng: Rng,
    config: GeneratorConfig,
    types: Vec<Type>,
    /// The values that the next instruction may use.
    available_values: Vec<(String, Type)>,
    declarations: BTreeSet<String>,
    body: String,
    block: String,
    name_count: u32,
}

pub fn generate_function(seed: u64, config: GeneratorConfig) -> String {
    let mut rng = Rng::with_seed(seed);
    let mut types: Vec<Type> =
        (0..2).map(|_| Type::Int(*rng.choice(config.widths).unwrap())).collect();
    if config.floats {
        types.extend([0; 2].map(|_| Type::Float(rng.choice(FORMATS).unwrap())));
    }
    if config.vectors {
        let lanes = rng.u16(1..=5);
        types.extend(
            types
                .clone()
                .into_iter()
                .map(|ty| with_lanes_of(Type::Vector(ElementType::Ptr, lanes), ty)),
        );
    }
    let (available_values, declarations, body) = Default::default();
    let mut generator = Generator {
        rng,
        config,
        types,
        available_values,
        declarations,
        body,
        block: "entry".into(),
        name_count: 0,
    };
    let params: String = [generator.types.clone(), generator.types.clone()]
        .concat()
        .into_iter()
        .map(|ty| generator.generate_param(ty))
        .collect();
    for _ in 0..generator.rng.u8(3..10) {
        generator.generate_statement(2);
    }
    let Generator { mut rng, available_values, declarations, body, .. } = generator;
    let count = available_values.len();
    let results: Vec<_> = available_values
        .into_iter()
        .enumerate()
        .filter(|(index, _)| index + 1 == count || rng.bool())
        .collect();
    let result = format!(
        "{{ {} }}",
        results.iter().map(|(_, (_, ty))| get_type_name(*ty)).collect::<Vec<_>>().join(", ")
    );
    let (mut epilogue, mut aggregate) = (String::new(), "poison".to_string());
    for (index, (_, (value, ty))) in results.iter().enumerate() {
        epilogue += &format!(
            "  %r{index} = insertvalue {result} {aggregate}, {} {value}, {index}\n",
            get_type_name(*ty)
        );
        aggregate = format!("%r{index}");
    }
    let (order, declarations) =
        (if rng.bool() { 'e' } else { 'E' }, String::from_iter(declarations));
    format!(
        "target datalayout = \"{order}-p:32:32-i64:64\"\n{declarations}\
         define {result} @f(ptr %memory{params}) {{\nentry:\n{body}{epilogue}  ret {result} {aggregate}\n}}\n"
    )
}

/// Operands.
impl Generator {
    fn choose<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn create_name(&mut self, prefix: &str) -> String {
        self.name_count += 1;
        format!("{prefix}{}", self.name_count)
    }

    fn generate_param(&mut self, ty: Type) -> String {
        let extension = if matches!(ty, Type::Int(..32)) {
            self.choose(&["", "zeroext ", "signext "])
        } else {
            ""
        };
        let value = self.create_name("%a");
        self.available_values.push((value.clone(), ty));
        format!(", {} {extension}{value}", get_type_name(ty))
    }

    fn emit_line(&mut self, text: String) {
        self.body += &format!("  {text}\n");
    }

    fn emit_temporary(&mut self, text: String) -> String {
        let value = self.create_name("%v");
        self.emit_line(format!("{value} = {text}"));
        value
    }

    fn emit_value(&mut self, ty: Type, text: String) -> String {
        let value = self.emit_temporary(text);
        self.available_values.push((value.clone(), ty));
        value
    }

    fn generate_constant_with(&mut self, ty: Type, bits: &dyn Fn(&mut Rng) -> BigUint) -> String {
        match ty {
            Type::Vector(lane, lanes) => {
                let lanes = (0..lanes).map(|_| {
                    format!(
                        "{} {}",
                        get_type_name(lane.into()),
                        self.generate_constant_with(lane.into(), bits)
                    )
                });
                format!("<{}>", lanes.collect::<Vec<_>>().join(", "))
            }
            _ => format_literal(ty, bits(&mut self.rng)),
        }
    }

    fn generate_constant(&mut self, ty: Type) -> String {
        self.generate_constant_with(ty, &|rng| generate_boundary_value(rng, ty.scalar_type()))
    }

    /// Chooses an available value of type `ty`, biased towards recent ones.
    fn choose_variable(&mut self, ty: Type) -> String {
        let candidates: Vec<_> = self
            .available_values
            .iter()
            .filter(|entry| entry.1 == ty)
            .map(|entry| entry.0.clone())
            .collect();
        match candidates.len() {
            0 => self.generate_constant(ty),
            count => candidates[self.rng.usize(..count).max(self.rng.usize(..count))].clone(),
        }
    }

    fn choose_operand(&mut self, ty: Type, constant_percent: u8) -> String {
        if self.rng.u8(..100) < constant_percent {
            self.generate_constant(ty)
        } else {
            self.choose_variable(ty)
        }
    }

    fn choose_typed_operand(&mut self, ty: Type) -> (Type, String) {
        (ty, self.choose_operand(ty, 20))
    }

    /// A value less than `limit`.
    fn generate_value_below(&mut self, ty: Type, limit: u32) -> String {
        let bound = BigUint::from(limit);
        if self.rng.bool() || bound.bits() > get_type_width(ty.scalar_type()).into() {
            return self.generate_constant_with(ty, &|rng| {
                ApInt::wrap(get_type_width(ty.scalar_type()), rng.u32(..limit)).bits
            });
        }
        let (value, bound) =
            (self.choose_variable(ty), self.generate_constant_with(ty, &|_| bound.clone()));
        self.emit_temporary(format!("urem {} {value}, {bound}", get_type_name(ty)))
    }

    fn format_call(
        &mut self,
        result: &str,
        function: &str,
        arguments: &[(Type, String)],
    ) -> String {
        let types: Vec<String> =
            arguments.iter().map(|argument| get_type_name(argument.0)).collect();
        let suffix =
            format!("{result}{}", types.concat()).replace(|c: char| !c.is_alphanumeric(), "");
        let function = format!(
            "@llvm.{function}.i{}",
            suffix.bytes().fold(0u32, |hash, byte| hash.wrapping_mul(31) ^ u32::from(byte))
        );
        self.declarations.insert(format!("declare {result} {function}({})\n", types.join(", ")));
        let arguments: Vec<String> =
            arguments.iter().map(|(ty, value)| format!("{} {value}", get_type_name(*ty))).collect();
        format!("call {result} {function}({})", arguments.join(", "))
    }

    fn emit_intrinsic(
        &mut self,
        result: Type,
        function: &str,
        arguments: &[(Type, String)],
    ) -> String {
        let call = self.format_call(&get_type_name(result), function, arguments);
        self.emit_value(result, call)
    }

    /// A random element type of the function, with as many lanes as `shape`.
    fn choose_other_type(&mut self, shape: Type) -> Type {
        let other = self.choose(&self.types.clone());
        with_lanes_of(shape, other.scalar_type())
    }
}

/// Instructions.
impl Generator {
    fn generate_statement(&mut self, depth: u32) {
        let ty = self.choose(&self.types.clone());
        match self.rng.u8(..20) {
            0 if depth > 0 => self.generate_conditional(depth - 1),
            1 if depth > 0 => self.generate_loop(ty, depth - 1),
            2 | 3 => {
                let shape = if self.rng.bool() { ty } else { Type::I1 };
                let (condition, true_value, false_value) = (
                    self.generate_condition(shape),
                    self.choose_operand(ty, 30),
                    self.choose_operand(ty, 30),
                );
                let (test, ty_name) =
                    (get_type_name(with_lanes_of(shape, Type::I1)), get_type_name(ty));
                self.emit_value(
                    ty,
                    format!(
                        "select {test} {condition}, {ty_name} {true_value}, {ty_name} {false_value}"
                    ),
                );
            }
            4..=7 => self.generate_cast(ty),
            8 => drop(self.generate_condition(ty)),
            9..=11 if matches!(ty, Type::Vector(..)) => self.generate_vector_op(ty),
            12..=17 if self.config.memory => self.generate_memory_access(ty),
            _ if matches!(ty.scalar_type(), Type::Float(_)) => self.generate_float_op(ty),
            9..=11 => self.generate_int_intrinsic(ty),
            _ => self.generate_binary_op(ty),
        }
    }

    fn generate_condition(&mut self, shape: Type) -> String {
        let (ty, result) = (self.choose_other_type(shape), with_lanes_of(shape, Type::I1));
        let (left, right) = (self.choose_operand(ty, 5), self.choose_operand(ty, 50));
        let text = match (self.rng.u8(..10), ty.scalar_type()) {
            (0..=1, _) => {
                let (a, b, test) = (
                    self.generate_condition(shape),
                    self.generate_condition(shape),
                    get_type_name(result),
                );
                let fixed = self.generate_constant(result);
                match self.rng.u8(..4) {
                    0 => format!("select {test} {a}, {test} {b}, {test} {fixed}"),
                    1 => format!("select {test} {a}, {test} {fixed}, {test} {b}"),
                    _ => format!("{} {test} {a}, {b}", self.choose(&["and", "or", "xor"])),
                }
            }
            (_, Type::Float(_)) => {
                format!(
                    "fcmp {} {} {left}, {right}",
                    self.choose(&FLOAT_CONDITIONS),
                    get_type_name(ty)
                )
            }
            _ => format!("icmp {} {} {left}, {right}", self.choose(&CONDITIONS), get_type_name(ty)),
        };
        if self.rng.bool() { self.emit_value(result, text) } else { self.emit_temporary(text) }
    }

    fn generate_binary_op(&mut self, ty: Type) {
        let op = self.choose(&BINARY_OPS);
        let flags = match op {
            "add" | "sub" | "mul" | "shl" => self.choose(&["", "", "", "nuw", "nsw", "nuw nsw"]),
            "or" => self.choose(&["", "", "disjoint"]),
            _ => "",
        };
        let (left, bits) = (self.choose_operand(ty, 10), get_type_width(ty.scalar_type()));
        let right = match op {
            "shl" | "lshr" | "ashr" => self.generate_value_below(ty, bits),
            _ if op.ends_with("div") || op.ends_with("rem") => {
                let (value, one) = (
                    self.choose_variable(ty),
                    self.generate_constant_with(ty, &|rng| BigUint::from(1u8) << rng.u32(..bits)),
                );
                match self.rng.bool() {
                    true => self.emit_temporary(format!("or {} {value}, {one}", get_type_name(ty))),
                    false => self.generate_constant_with(ty, &|rng| {
                        generate_boundary_bits(rng, bits).max(1u8.into())
                    }),
                }
            }
            _ => self.choose_operand(ty, 40),
        };
        self.emit_value(ty, format!("{op} {flags} {} {left}, {right}", get_type_name(ty)));
    }

    fn generate_int_intrinsic(&mut self, ty: Type) {
        let (a, b, bits) = (
            self.choose_typed_operand(ty),
            self.choose_typed_operand(ty),
            get_type_width(ty.scalar_type()),
        );
        let flag = (Type::I1, self.generate_constant(Type::I1));
        let (function, arguments) = match self.rng.u8(..10) {
            0 => (self.choose(&["ctlz", "cttz"]), vec![a, flag]),
            1 if bits % 16 == 0 => ("bswap", vec![a]),
            1 | 2 => (self.choose(&["ctpop", "bitreverse"]), vec![a]),
            3 => ("abs", vec![a, (Type::I1, "false".into())]),
            4 if self.rng.bool() => (self.choose(&["fshl", "fshr"]), vec![a.clone(), a, b]),
            4 => (self.choose(&["fshl", "fshr"]), vec![a, b, self.choose_typed_operand(ty)]),
            5 if bits > 1 => (self.choose(&["scmp", "ucmp"]), vec![a, b]),
            6 => {
                let functions = [
                    "smul.fix",
                    "umul.fix",
                    "smul.fix.sat",
                    "umul.fix.sat",
                    "sdiv.fix.sat",
                    "udiv.fix.sat",
                ];
                (self.choose(&functions), vec![a, b, (Type::I32, self.rng.u32(..bits).to_string())])
            }
            7 if ty == ty.scalar_type() => {
                let (pair, op) = (
                    format!("{{ i{bits}, i1 }}"),
                    self.choose(&["sadd", "uadd", "ssub", "usub", "smul", "umul"]),
                );
                let call = self.format_call(&pair, &format!("{op}.with.overflow"), &[a, b]);
                let results = self.emit_temporary(call);
                self.emit_value(ty, format!("extractvalue {pair} {results}, 0"));
                self.emit_value(Type::I1, format!("extractvalue {pair} {results}, 1"));
                return;
            }
            _ => match self.choose(&BINARY_INTRINSICS) {
                shift @ ("sshl.sat" | "ushl.sat") => {
                    (shift, vec![a, (ty, self.generate_value_below(ty, bits))])
                }
                other => (other, vec![a, b]),
            },
        };
        self.emit_intrinsic(ty, function, &arguments);
    }

    fn generate_float_op(&mut self, ty: Type) {
        let (a, b, c) = (
            self.choose_typed_operand(ty),
            self.choose_typed_operand(ty),
            self.choose_typed_operand(ty),
        );
        let (function, arguments) = match self.rng.u8(..8) {
            0 => return drop(self.emit_value(ty, format!("fneg {} {}", get_type_name(ty), a.1))),
            1 => (self.choose(&["fabs", "floor", "round"]), vec![a]),
            2 | 3 => (
                self.choose(&["copysign", "minimum", "maximum", "minimumnum", "maximumnum"]),
                vec![a, b],
            ),
            4 if ty.scalar_type() != Type::Float(FloatType::BFloat) => {
                (self.choose(&["fma", "fmuladd"]), vec![a, b, c])
            }
            5 => {
                let classes = (Type::I32, self.rng.u32(..1024).to_string());
                return drop(self.emit_intrinsic(
                    with_lanes_of(ty, Type::I1),
                    "is.fpclass",
                    &[a, classes],
                ));
            }
            _ => {
                let op = self.choose(&["fadd", "fsub", "fmul", "fdiv"]);
                self.emit_value(ty, format!("{op} {} {}, {}", get_type_name(ty), a.1, b.1));
                return;
            }
        };
        self.emit_intrinsic(ty, function, &arguments);
    }

    fn generate_cast(&mut self, from: Type) {
        let (to, value) = (self.choose_other_type(from), self.choose_operand(from, 5));
        let op = match (
            from.scalar_type(),
            to.scalar_type(),
            get_type_width(from).cmp(&get_type_width(to)),
        ) {
            (Type::Float(_), Type::Int(_), _) if self.rng.bool() => {
                let function = self.choose(&["fptosi.sat", "fptoui.sat"]);
                return drop(self.emit_intrinsic(to, function, &[(from, value)]));
            }
            (Type::Float(_), Type::Int(_), _) => self.choose(&["fptosi", "fptoui"]),
            (Type::Int(_), Type::Float(_), _) => self.choose(&["sitofp", "uitofp"]),
            _ if from == to => {
                return drop(self.emit_value(to, format!("freeze {} {value}", get_type_name(to))));
            }
            (_, _, std::cmp::Ordering::Equal) => "bitcast",
            (Type::Float(_), _, order) => {
                if order.is_lt() {
                    "fpext"
                } else {
                    "fptrunc"
                }
            }
            (_, _, std::cmp::Ordering::Less) => {
                self.choose(&["zext", "sext", "zext", "sext", "zext nneg"])
            }
            _ => self.choose(&["trunc", "trunc", "trunc", "trunc nuw", "trunc nsw"]),
        };
        self.emit_value(
            to,
            format!("{op} {} {value} to {}", get_type_name(from), get_type_name(to)),
        );
    }

    fn generate_vector_op(&mut self, ty: Type) {
        let Type::Vector(_, lanes) = ty else { return };
        let (vector, lane, int_type) =
            (get_type_name(ty), ty.scalar_type(), Type::Int(get_type_width(ty) as u16));
        let (a, b, element) =
            (self.choose_variable(ty), self.choose_operand(ty, 30), self.choose_operand(lane, 30));
        let index = self.generate_value_below(self.types[0], lanes.into());
        let index = format!("{} {index}", get_type_name(self.types[0]));
        match self.rng.u8(..6) {
            0 => self.emit_value(lane, format!("extractelement {vector} {a}, {index}")),
            1 => self.emit_value(
                ty,
                format!("insertelement {vector} {a}, {} {element}, {index}", get_type_name(lane)),
            ),
            2 => self.emit_value(
                int_type,
                format!("bitcast {vector} {a} to {}", get_type_name(int_type)),
            ),
            3 => {
                let bits = self.choose_variable(int_type);
                self.emit_value(
                    ty,
                    format!("bitcast {} {bits} to {vector}", get_type_name(int_type)),
                )
            }
            4 if matches!(lane, Type::Int(_)) => {
                let function =
                    format!("vector.reduce.{}", self.choose(&["add", "xor", "smin", "umax"]));
                self.emit_intrinsic(lane, &function, &[(ty, a)])
            }
            _ => {
                let mask = with_lanes_of(ty, Type::I32);
                let lanes = self.generate_constant_with(mask, &|rng| rng.u16(..2 * lanes).into());
                self.emit_value(
                    ty,
                    format!(
                        "shufflevector {vector} {a}, {vector} {b}, {} {lanes}",
                        get_type_name(mask)
                    ),
                )
            }
        };
    }

    /// An address in one half of the memory, with its alignment.
    fn generate_address(&mut self, half: u32) -> (String, u32) {
        let align = self.choose(&[1, 2, 4, 8, 8]);
        let offset = 48 * half + self.rng.u32(..16 / align) * align;
        (self.emit_temporary(format!("getelementptr i8, ptr %memory, i32 {offset}")), align)
    }

    fn generate_memory_access(&mut self, ty: Type) {
        let ((address, align), value, ty_name) =
            (self.generate_address(0), self.choose_operand(ty, 20), get_type_name(ty));
        let volatile = self.choose(&["", "", "volatile "]);
        let is_atomic = matches!(ty, Type::Int(8 | 16 | 32 | 64 | 128));
        let (kind, order) =
            if is_atomic && self.rng.u8(..3) == 0 { ("atomic ", " seq_cst") } else { ("", "") };
        match self.rng.u8(..8) {
            0 | 1 => self.generate_memory_intrinsic(&address, align),
            2 if is_atomic => {
                let op = self.choose(&ATOMIC_OPS);
                self.emit_value(
                    ty,
                    format!(
                        "atomicrmw {op} ptr {address}, {ty_name} {value} acq_rel, align {align}"
                    ),
                );
            }
            3 if is_atomic => {
                let current =
                    self.emit_temporary(format!("load {ty_name}, ptr {address}, align {align}"));
                let expected = if self.rng.bool() { current } else { self.choose_variable(ty) };
                let results = self.emit_temporary(format!(
                    "cmpxchg ptr {address}, {ty_name} {expected}, {ty_name} {value} release monotonic, align {align}"
                ));
                self.emit_value(ty, format!("extractvalue {{ {ty_name}, i1 }} {results}, 0"));
                self.emit_value(Type::I1, format!("extractvalue {{ {ty_name}, i1 }} {results}, 1"));
            }
            2..=5 if get_type_width(ty).is_multiple_of(8) => {
                self.emit_value(
                    ty,
                    format!("load {kind}{volatile}{ty_name}, ptr {address}{order}, align {align}"),
                );
            }
            _ => self.emit_line(format!(
                "store {kind}{volatile}{ty_name} {value}, ptr {address}{order}, align {align}"
            )),
        }
    }

    fn generate_memory_intrinsic(&mut self, address: &str, align: u32) {
        let function =
            self.choose(&["memcpy", "memcpy.inline", "memmove", "memset", "memset.inline"]);
        let (source, source_align) = self.generate_address(u32::from(function != "memmove"));
        let second = match function.starts_with("memset") {
            true => (
                Type::I8,
                if self.rng.u8(..3) == 0 { "0".into() } else { self.choose_operand(Type::I8, 50) },
            ),
            false => (Type::Ptr, format!("align {source_align} {source}")),
        };
        let length = (Type::I32, self.generate_value_below(Type::I32, 32));
        let arguments = [
            (Type::Ptr, format!("align {align} {address}")),
            second,
            length,
            (Type::I1, self.generate_constant(Type::I1)),
        ];
        let call = self.format_call("void", function, &arguments);
        self.emit_line(call);
    }
}

/// Control flow.
impl Generator {
    fn start_block(&mut self, block: &str) {
        self.body += &format!("{block}:\n");
        self.block = block.into();
    }

    fn generate_statements(&mut self, depth: u32) {
        for _ in 0..self.rng.u8(..3) {
            self.generate_statement(depth);
        }
    }

    /// Generates a branch or switch whose arms rejoin.
    fn generate_conditional(&mut self, depth: u32) {
        let arms: Vec<String> = (0..self.rng.u8(2..5)).map(|_| self.create_name("arm")).collect();
        if let [true_block, false_block] = &arms[..] {
            let condition = self.generate_condition(Type::I1);
            self.emit_line(format!("br i1 {condition}, label %{true_block}, label %{false_block}"));
        } else {
            let ty = self.types[0];
            let values: BTreeSet<String> =
                (0..self.rng.u8(..12)).map(|_| self.generate_constant(ty)).collect();
            let case = |value| {
                format!(
                    " {} {value}, label %{}",
                    get_type_name(ty),
                    arms[self.rng.usize(..arms.len())]
                )
            };
            let (cases, tested) =
                (values.into_iter().map(case).collect::<String>(), self.choose_variable(ty));
            self.emit_line(format!(
                "switch {} {tested}, label %{} [{cases} ]",
                get_type_name(ty),
                arms[0]
            ));
        }
        let (join, outer_value_count) = (self.create_name("join"), self.available_values.len());
        let mut phis: Vec<(Type, Vec<String>)> =
            self.types.iter().map(|&ty| (ty, Vec::new())).collect();
        for arm in &arms {
            self.start_block(arm);
            self.generate_statements(depth);
            for (ty, incoming) in &mut phis {
                incoming.push(format!("[ {}, %{} ]", self.choose_operand(*ty, 30), self.block));
            }
            self.emit_line(format!("br label %{join}"));
            self.available_values.truncate(outer_value_count);
        }
        self.start_block(&join);
        for (ty, incoming) in phis {
            self.emit_value(ty, format!("phi {} {}", get_type_name(ty), incoming.join(", ")));
        }
    }

    /// Generates a loop of three iterations with a loop-carried value of type `ty`.
    fn generate_loop(&mut self, ty: Type, depth: u32) {
        let [header, latch, exit] =
            ["loop", "latch", "exit"].map(|prefix| self.create_name(prefix));
        let (initial, preheader) = (self.choose_operand(ty, 40), self.block.clone());
        self.emit_line(format!("br label %{header}"));
        self.start_block(&header);
        let counter = self.emit_temporary(format!(
            "phi i8 [ 253, %{preheader} ], [ %{latch}.counter, %{latch} ]"
        ));
        self.emit_line(format!(
            "%{latch}.value = phi {} [ {initial}, %{preheader} ], [ NEXT{latch}, %{latch} ]",
            get_type_name(ty)
        ));
        self.available_values.push((format!("%{latch}.value"), ty));
        self.generate_statements(depth);
        self.generate_statement(depth);
        let next = self.choose_variable(ty);
        self.body = self.body.replace(&format!("NEXT{latch},"), &format!("{next},"));
        self.emit_line(format!("br label %{latch}"));
        self.start_block(&latch);
        self.emit_line(format!("%{latch}.counter = add i8 {counter}, 1"));
        let is_last = self.emit_temporary(format!("icmp eq i8 %{latch}.counter, 0"));
        self.emit_line(format!("br i1 {is_last}, label %{exit}, label %{header}"));
        self.start_block(&exit);
    }
}
