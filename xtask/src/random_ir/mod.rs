//! Seeded random programs in LLVM IR: odd widths, vectors, aggregates, intrinsics and signatures.
//!
//! A program has no undefined behaviour and no unspecified results, so it prints the same checksums
//! under every correct compiler. It consists of two modules. Calls between them use only signatures
//! that the procedure call standard defines, so each module may be built by a different compiler.

mod body;
mod operations;
mod types;
pub mod vectors;

use crate::cpu::Cpu;
use body::{BodyBuilder, Signature};
use fastrand::Rng;
use types::Type;

const LEAF_FUNCTION_COUNT: usize = 6;
const CALLER_FUNCTION_COUNT: usize = 6;
/// The number of times that `main` calls each function.
const CALLS_PER_FUNCTION: usize = 3;

/// The declarations common to every module.
const PRELUDE: &str = "
@memory = internal global [256 x i8] zeroinitializer, align 16
declare i32 @printf(ptr, ...)
";

/// Half-precision conversion libcalls that LLVM emits but libgcc lacks under these names.
const ARM_LIBCALLS: &str = "
declare arm_aapcscc i32 @__gnu_h2f_ieee(i32)
declare arm_aapcscc i32 @__gnu_f2h_ieee(i32)
define weak arm_aapcscc i32 @__aeabi_h2f(i32 %x) nounwind {
  %y = call arm_aapcscc i32 @__gnu_h2f_ieee(i32 %x)
  ret i32 %y
}
define weak arm_aapcscc i32 @__aeabi_f2h(i32 %x) nounwind {
  %y = call arm_aapcscc i32 @__gnu_f2h_ieee(i32 %x)
  ret i32 %y
}
";

/// Replaces `ceil` and `floor`. picolibc 1.8 loses a carry in `ceil` for some doubles near 2^21,
/// whereas llc constant-folds them correctly.
fn define_rounding_libcalls() -> String {
    let define = |(name, predicate, step)| {
        format!(
            "define weak double @{name}(double %x) nounwind {{
               %whole = call double @llvm.trunc.f64(double %x)
               %short = fcmp {predicate} double %whole, %x
               %next = fadd double %whole, {step}
               %y = select i1 %short, double %next, double %whole
               ret double %y
             }}\n"
        )
    };
    [("ceil", "olt", "1.0"), ("floor", "ogt", "-1.0")].map(define).concat()
}

/// Defines the 128-bit division libcalls, which LLVM may emit but libgcc lacks. They use 129-bit
/// division, which LLVM expands inline.
fn define_division_libcalls() -> String {
    let libcalls = [
        ("udiv", "udiv", "zext"),
        ("umod", "urem", "zext"),
        ("div", "sdiv", "sext"),
        ("mod", "srem", "sext"),
    ];
    let define = |(name, operation, extend)| {
        format!(
            "define weak i128 @__{name}ti3(i128 %a, i128 %b) nounwind {{
               %x = {extend} i128 %a to i129
               %y = {extend} i128 %b to i129
               %z = {operation} i129 %x, %y
               %c = trunc i129 %z to i128
               ret i128 %c
             }}\n"
        )
    };
    libcalls.map(define).concat()
}

/// Returns the module of leaf functions, and the module of their callers and `main`.
pub fn generate_module_pair(seed: u64, cpu: &Cpu) -> [String; 2] {
    let ProgramParts { common, leaves, declarations, callers } = generate_parts(seed, cpu);
    [
        format!("{common}@sum = global i32 0\n{leaves}"),
        format!("{common}@sum = external global i32\n{declarations}{callers}"),
    ]
}

/// Returns the program of [`generate_module_pair`] as one module.
pub fn generate_single_module(seed: u64, cpu: &Cpu) -> String {
    let ProgramParts { common, leaves, callers, .. } = generate_parts(seed, cpu);
    format!("{common}@sum = global i32 0\n{leaves}{callers}")
}

#[derive(Default)]
struct ProgramParts {
    common: String,
    leaves: String,
    /// The declarations of the leaf functions.
    declarations: String,
    callers: String,
}

fn generate_parts(seed: u64, cpu: &Cpu) -> ProgramParts {
    let libcalls = define_division_libcalls()
        + &define_rounding_libcalls()
        + if cpu.is_mips() { "" } else { ARM_LIBCALLS };
    let mut parts =
        ProgramParts { common: format!("{PRELUDE}{libcalls}"), ..ProgramParts::default() };
    let mut rng = Rng::with_seed(seed);
    let mut signatures: Vec<Signature> = Vec::new();
    for index in 0..LEAF_FUNCTION_COUNT + CALLER_FUNCTION_COUNT {
        let is_leaf = index < LEAF_FUNCTION_COUNT;
        let generate_type = if is_leaf { Type::generate_abi_type } else { Type::generate };
        let params = (0..rng.usize(..10)).map(|_| generate_type(&mut rng)).collect();
        let signature =
            Signature { name: format!("f{index}"), params, result: generate_type(&mut rng) };
        let callees = if is_leaf { &[] } else { &signatures[..] };
        let definition = BodyBuilder::generate_function(&mut rng, cpu, &signature, callees);
        if is_leaf {
            parts.leaves += &definition;
            parts.declarations += &format!("declare {}\n", signature.format_header());
        } else {
            parts.callers += &definition;
        }
        signatures.push(signature);
    }

    let mut main = BodyBuilder::new(&mut rng, cpu, &[]);
    for signature in &signatures {
        for _ in 0..CALLS_PER_FUNCTION {
            let result = main.emit_call(signature);
            main.emit_checksum_update(&result);
        }
        let checksum = main.emit_instruction(Type::Int(32), "load i32, ptr @sum");
        main.emit_instruction(
            Type::Int(32),
            format!("call i32 (ptr, ...) @printf(ptr @format, {checksum})"),
        );
    }
    parts.callers += "@format = private constant [6 x i8] c\"%08x\\0A\\00\"\n";
    parts.callers +=
        &format!("define i32 @main() nounwind {{\n{}  ret i32 0\n}}\n", main.into_text());
    parts
}
