//! Seeded C programs that make calls with random signatures between Halfword's code and GCC's.
//!
//! Both compilers build the same file, as `tests/include/check.h` describes. Each function checks
//! every scalar of its arguments, and its caller checks every scalar of the result.

use fastrand::Rng;

const FUNCTION_COUNT: usize = 24;
const FLOAT_TYPES: [&str; 2] = ["float", "double"];
/// Types that the default argument promotions leave unchanged.
const PROMOTED_TYPES: [&str; 4] = ["int", "long long", "double", "char *"];
const NARROW_TYPES: [&str; 6] =
    ["signed char", "unsigned char", "short", "unsigned short", "_Bool", "float"];

/// The 64-bit and 128-bit vector types, each with its name, element type and lane count.
const VECTOR_TYPES: [[(&str, &str, usize); 3]; 2] = [
    [("Shorts4", "short", 4), ("Ints2", "int", 2), ("Floats2", "float", 2)],
    [("Shorts8", "short", 8), ("Ints4", "int", 4), ("Floats4", "float", 4)],
];

struct CType {
    name: String,
    /// The access path, such as `.m0[1]`, and the type of each scalar in a value of this type.
    scalars: Vec<(String, &'static str)>,
}

/// The statements that assign random values to a variable, and those that check them.
struct TestStatements {
    fill: String,
    check: String,
}

struct Generator {
    rng: Rng,
    has_vectors: bool,
    /// The C source generated so far.
    text: String,
}

impl Generator {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn generate_type(&mut self, may_be_narrow: bool) -> CType {
        match self.rng.u8(..8) {
            0 | 1 => self.generate_aggregate(&[&PROMOTED_TYPES[..], &NARROW_TYPES].concat(), 2),
            // A homogeneous aggregate, which is passed in floating-point registers if it is small
            // enough.
            2 => {
                let float = self.pick(&FLOAT_TYPES);
                self.generate_aggregate(&[float], 2)
            }
            3 | 4 if may_be_narrow => create_leaf_type(self.pick(&NARROW_TYPES)),
            5 if self.has_vectors => {
                let vectors = self.pick(&VECTOR_TYPES).map(|(name, ..)| name);
                let bare_vector = self.rng.bool().then(|| create_leaf_type(self.pick(&vectors)));
                bare_vector.unwrap_or_else(|| self.generate_aggregate(&vectors, 2))
            }
            _ => create_leaf_type(self.pick(&PROMOTED_TYPES)),
        }
    }

    /// Declares a structure or union of `scalars`, with aggregates nested up to `depth` levels.
    fn generate_aggregate(&mut self, scalars: &[&'static str], depth: u8) -> CType {
        let is_union = self.rng.u8(..6) == 0;
        let (mut members, mut scalar_paths) = (String::new(), Vec::new());
        for member_index in 0..self.rng.usize(1..4) {
            let member = match depth > 1 && self.rng.u8(..4) == 0 {
                true => self.generate_aggregate(scalars, depth - 1),
                false => create_leaf_type(self.pick(scalars)),
            };
            let length = (self.rng.u8(..4) == 0).then(|| self.rng.usize(1..6));
            let format_subscript = |index| length.map_or(String::new(), |_| format!("[{index}]"));
            members += &format!(
                " {} m{member_index}{};",
                member.name,
                format_subscript(length.unwrap_or(0))
            );
            if is_union {
                scalar_paths.clear();
            }
            for element in (0..length.unwrap_or(1)).map(format_subscript) {
                let inner = member.scalars.iter();
                scalar_paths.extend(
                    inner.map(|(path, ty)| (format!(".m{member_index}{element}{path}"), *ty)),
                );
            }
        }
        let keyword = if is_union { "union" } else { "struct" };
        let name = format!("{keyword} t{}", self.text.len());
        self.text += &format!("{name} {{{members} }};\n");
        CType { name, scalars: scalar_paths }
    }

    fn generate_test_statements(&mut self, variable: &str, ty: &CType) -> TestStatements {
        let (mut fill, mut check) = (String::new(), String::new());
        for (path, scalar) in &ty.scalars {
            let bits = if *scalar == "_Bool" { self.rng.u64(..2) } else { self.rng.u64(..) };
            let value = format!("({scalar}){bits:#x}ull");
            fill += &format!("    {variable}{path} = {value};\n");
            check += &format!("    CHECK({variable}{path} == {value});\n");
        }
        TestStatements { fill, check }
    }

    /// Emits a function, and a caller of the other compiler's definition of that function.
    fn emit_function(&mut self, function_index: usize) {
        let argument_count = self.rng.usize(1..14);
        let named_count = if self.rng.u8(..4) == 0 {
            self.rng.usize(1..=argument_count)
        } else {
            argument_count + 1
        };
        let (mut params, mut arguments) = (Vec::new(), Vec::new());
        let (mut callee, mut caller) = (String::new(), String::new());
        for index in 0..argument_count {
            // `va_start` needs the last named parameter to be of a promoted type too.
            let (ty, variable) = (self.generate_type(index + 1 < named_count), format!("a{index}"));
            let TestStatements { fill, check } = self.generate_test_statements(&variable, &ty);
            let declaration = format!("{} {variable}", ty.name);
            caller += &format!("    {declaration};\n{fill}");
            if index < named_count {
                params.push(declaration);
            } else {
                callee += &format!("    {declaration} = va_arg(rest, {});\n", ty.name);
            }
            if index + 1 == named_count {
                params.push("...".into());
                callee += &format!("    va_list rest;\n    va_start(rest, {variable});\n");
            }
            callee += &check;
            arguments.push(variable);
        }
        let result = self.generate_type(true);
        let TestStatements { fill, check } = self.generate_test_statements("result", &result);
        let (result, params, arguments) = (result.name, params.join(", "), arguments.join(", "));
        self.text += &format!(
            "PAIRED_FUNCTION({result}, f{function_index}, ({params})) {{\n\
             {callee}    {result} result;\n{fill}    return result;\n}}\n\
             PAIRED_FUNCTION(void, call{function_index}, (void)) {{\n\
             {caller}    {result} result = THEIRS(f{function_index})({arguments});\n{check}}}\n"
        );
    }
}

/// Returns the scalar or vector type `name`.
fn create_leaf_type(name: &'static str) -> CType {
    let scalars = match VECTOR_TYPES.as_flattened().iter().find(|vector| vector.0 == name) {
        Some(&(_, lane, count)) => (0..count).map(|index| (format!("[{index}]"), lane)).collect(),
        None => vec![(String::new(), name)],
    };
    CType { name: name.into(), scalars }
}

pub fn generate_program(seed: u64, has_vectors: bool) -> String {
    let mut text = String::from("#include <stdarg.h>\n#include \"check.h\"\n");
    for (name, lane, count) in VECTOR_TYPES.as_flattened() {
        text += &format!(
            "typedef {lane} {name} __attribute__((vector_size({count} * sizeof({lane}))));\n"
        );
    }
    let mut generator = Generator { rng: Rng::with_seed(seed), has_vectors, text };
    (0..FUNCTION_COUNT).for_each(|function_index| generator.emit_function(function_index));
    let calls: String = (0..FUNCTION_COUNT)
        .map(|function_index| {
            format!("    MINE(call{function_index})();\n    THEIRS(call{function_index})();\n")
        })
        .collect();
    format!("{}#ifndef PEER\nint main(void) {{\n{calls}    return 0;\n}}\n#endif\n", generator.text)
}
