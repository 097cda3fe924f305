//! Generates seeded random C that resembles firmware: loops over arrays, bit fields, saturation,
//! stack frames of all sizes and irreducible control flow. clang's optimiser turns it into
//! realistic IR.
//!
//! A program has no undefined behaviour and always terminates. It is a set of cases for
//! `tests/include/kernels.h`.

mod expressions;
mod statements;

use std::fmt::{self, Display};

use fastrand::Rng;

pub const HEADER: &str = "tests/include/kernels.h";

const KERNEL_COUNT: usize = 8;
/// The number of times that a case calls its kernel.
const CALLS_PER_CASE: u32 = 6;
/// The maximum magnitude of a loop counter, which may be exceeded by one step.
const MAX_TRIP_COUNT: u32 = 20;

#[derive(Clone, Copy, PartialEq, Eq)]
enum ScalarType {
    Unsigned(u32),
    Signed(u32),
    Float(u32),
}

impl ScalarType {
    fn generate(rng: &mut Rng) -> ScalarType {
        let bits = [8, 16, 16, 32, 32, 32, 64][rng.usize(..7)];
        match rng.u8(..9) {
            0 => ScalarType::Float([32, 32, 64][rng.usize(..3)]),
            1..5 => ScalarType::Signed(bits),
            _ => ScalarType::Unsigned(bits),
        }
    }
}

impl Display for ScalarType {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            ScalarType::Unsigned(bits) => write!(out, "u{bits}"),
            ScalarType::Signed(bits) => write!(out, "s{bits}"),
            ScalarType::Float(bits) => write!(out, "f{bits}"),
        }
    }
}

/// A C expression and its scalar type. For a pointer, `ty` is the pointee type.
#[derive(Clone)]
struct TypedExpression {
    ty: ScalarType,
    text: String,
}

/// A kernel's parameters are a count `n`, a record pointer, `pointers` and `values`.
struct Signature {
    name: String,
    pointers: Vec<ScalarType>,
    values: Vec<ScalarType>,
    result: ScalarType,
}

/// The text of a function under construction, and the names in scope at its end.
struct KernelBuilder<'a> {
    rng: &'a mut Rng,
    signature: &'a Signature,
    callees: &'a [Signature],
    text: String,
    name_count: u32,
    variables: Vec<TypedExpression>,
    /// Each points within 32 elements of the middle of its array.
    pointers: Vec<TypedExpression>,
    /// Stack-allocated arrays, each with its index mask.
    local_arrays: Vec<(TypedExpression, u32)>,
    /// The counters of the enclosing loops, outermost first.
    loop_counters: Vec<String>,
}

impl KernelBuilder<'_> {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    fn create_name(&mut self, prefix: &str) -> String {
        self.name_count += 1;
        format!("{prefix}{}", self.name_count)
    }

    fn emit_line(&mut self, line: impl Display) {
        self.text += &format!("{line}\n");
    }
}

impl Signature {
    fn generate(rng: &mut Rng, index: usize) -> Signature {
        let main_type = ScalarType::generate(rng);
        let mut generate_types = |min, max| -> Vec<ScalarType> {
            let count = rng.u8(min..=max);
            (0..count)
                .map(|_| if rng.bool() { main_type } else { ScalarType::generate(rng) })
                .collect()
        };
        let (pointers, values, result) =
            (generate_types(1, 3), generate_types(1, 5), generate_types(1, 1)[0]);
        Signature { name: format!("kernel{index}"), pointers, values, result }
    }

    /// Returns a call of `callee` with the arguments `count` and `values`, and random pointers.
    fn generate_call(&self, rng: &mut Rng, callee: &str, count: &str, values: &[String]) -> String {
        let record = format!("records + {}", rng.u8(..8));
        let pointer = |ty| format!("all_{ty} + LENGTH / 2 + {}", rng.i32(-32..=32));
        let pointers: Vec<String> = self.pointers.iter().map(pointer).collect();
        format!("{callee}({count}, {record}, {}, {})", pointers.join(", "), values.join(", "))
    }

    fn generate_definition(
        &self,
        rng: &mut Rng,
        callees: &[Signature],
        globals: &[TypedExpression],
    ) -> String {
        let name_params = |prefix: &str, types: &[ScalarType]| -> Vec<TypedExpression> {
            let create_param =
                |(index, &ty)| TypedExpression { ty, text: format!("{prefix}{index}") };
            types.iter().enumerate().map(create_param).collect()
        };
        let (pointers, values) = (name_params("p", &self.pointers), name_params("x", &self.values));
        let declarations = pointers.iter().map(|param| format!(", {} *{}", param.ty, param.text));
        let declarations =
            declarations.chain(values.iter().map(|param| format!(", {} {}", param.ty, param.text)));
        let (params, Signature { name, result, .. }) = (String::from_iter(declarations), self);
        let linkage = if rng.bool() { "static " } else { "" };
        let globals = globals.iter().filter(|_| rng.u8(..4) == 0).cloned();
        let mut kernel = KernelBuilder {
            variables: globals.chain(values).collect(),
            text: format!(
                "{linkage}__attribute__((noinline)) {result} {name}(s32 n, struct record *r{params}) {{\n"
            ),
            rng,
            signature: self,
            callees,
            name_count: 0,
            pointers,
            local_arrays: Vec::new(),
            loop_counters: Vec::new(),
        };
        kernel.emit_body();
        kernel.text + "}\n"
    }

    fn generate_case(&self, rng: &mut Rng) -> String {
        let format_argument = |ty: &ScalarType| match ty {
            ScalarType::Unsigned(64) | ScalarType::Signed(64) => {
                "(u64)draw() << 32 | draw()".into()
            }
            _ => "(s32)draw()".into(),
        };
        let values: Vec<String> = self.values.iter().map(format_argument).collect();
        let call = self.generate_call(
            rng,
            &self.name,
            &format!("draw() % {}", MAX_TRIP_COUNT + 1),
            &values,
        );
        let result = TypedExpression { ty: self.result, text: call }.format_checksum_update();
        let name = &self.name;
        format!(
            "static void case_{name}(void) {{
               _Pragma(\"nounroll\") for (int round = 0; round < {CALLS_PER_CASE}; round++) {result}
               observe_globals();
             }}\n"
        )
    }
}

impl TypedExpression {
    /// Returns the statement that adds this value to the checksum.
    fn format_checksum_update(&self) -> String {
        match self.ty {
            ScalarType::Float(_) => format!("observe(whole({} * 64));", self.text),
            _ => format!("observe({});", self.text),
        }
    }
}

pub fn generate_program(seed: u64) -> String {
    let rng = &mut Rng::with_seed(seed);
    let create_global =
        |index| TypedExpression { ty: ScalarType::generate(rng), text: format!("global{index}") };
    let globals: Vec<TypedExpression> = (0..8).map(create_global).collect();
    let mut text = String::new();
    for TypedExpression { ty, text: name } in &globals {
        let qualifier = ["", "static ", "static ", "volatile "][rng.usize(..4)];
        text += &format!("{qualifier}{ty} {name} = {};\n", rng.u8(..3));
    }
    let checksum_updates =
        String::from_iter(globals.iter().map(TypedExpression::format_checksum_update));
    text +=
        &format!("__attribute__((noinline)) void observe_globals(void) {{ {checksum_updates} }}\n");

    let mut signatures = Vec::new();
    for index in 0..KERNEL_COUNT {
        let signature = Signature::generate(rng, index);
        // Only the first half of the kernels are callees, and they are leaf functions.
        let callees = if index < KERNEL_COUNT / 2 { &[] } else { &signatures[..KERNEL_COUNT / 2] };
        text += &signature.generate_definition(rng, callees, &globals);
        text += &signature.generate_case(rng);
        signatures.push(signature);
    }
    let cases =
        String::from_iter(signatures.iter().map(|signature| format!("case_{}, ", signature.name)));
    text + &format!("void (*const cases[])(void) = {{{cases}0}};\n")
}
