//! Calls between built functions and GCC's, with random signatures, in both directions.
//!
//! Value `K` of function `N` (0 is the result) is loaded from `source_N_K` by its sender and stored
//! to `actual_N_K` by its receiver. Narrow integers are stored as `int`, which checks their extension.

mod random_types;

use std::fmt::Write;
use std::fs;
use std::process::Command;

use fastrand::Rng;
use halfword::{
    Access, Builder, Conversion, FloatAbi, Global, Level, Linkage, Module, Options, Position,
    Result, Signature, Type, Value,
};

use self::random_types::{CType, Prototype};
use crate::{TRIPLE, compile_and_run, list_instructions, read_module, run_command};

const FUNCTION_COUNT: usize = 60;

struct Platform {
    /// The module's triple, and the one that replaces it at compile time.
    triples: [&'static str; 2],
    float_abi: Option<FloatAbi>,
    compiler_command: &'static str,
    emulator: &'static str,
}

/// Writes the C side of function `index`: its variables, the callee `c_callee_N`, and `check_N`.
fn write_c_function(text: &mut String, rng: &mut Rng, index: usize, prototype: &Prototype) {
    let fixed_count = prototype.get_fixed_count();
    let (mut checks, mut stores) = (Vec::new(), String::new());
    for (position, ty) in prototype.types.iter().enumerate() {
        let name = format!("{index}_{position}");
        let stored_type = if position > fixed_count { ty.promote() } else { ty.widen() };
        let declare_as = |ty_in_use: &CType| match ty_in_use == ty {
            true => format!("type_{name}"),
            false => ty_in_use.declare(""),
        };
        let (source_type, actual_type) = (declare_as(&ty.widen()), declare_as(&stored_type));
        let initializer = ty.widen().generate_initializer(rng);
        writeln!(text, "typedef {};", ty.declare(&format!("type_{name}"))).unwrap();
        writeln!(text, "{source_type} source_{name} = {initializer};").unwrap();
        writeln!(text, "{actual_type} actual_{name}, expected_{name};").unwrap();
        let mut leaves = Vec::new();
        ty.list_leaves(String::new(), &mut leaves);
        let comparisons = leaves
            .iter()
            .map(|leaf| format!("CHECK(actual_{name}{leaf}, expected_{name}{leaf}, DIRECTION);"));
        let value = match ty.as_narrow_integer() {
            Some(_) => format!("(type_{name})source_{name}"),
            None => format!("source_{name}"),
        };
        checks.push(format!("expected_{name} = {value}; {}\n", String::from_iter(comparisons)));
        match position {
            0 => {}
            _ if position <= fixed_count => write!(stores, "actual_{name} = p{position};").unwrap(),
            _ => write!(stores, "actual_{name} = va_arg(list, {actual_type});").unwrap(),
        }
    }
    let params = (1..=fixed_count).map(|position| format!("type_{index}_{position} p{position}"));
    let mut params = Vec::from_iter(params).join(", ");
    if prototype.fixed_count.is_some() {
        params += ", ...";
        stores = format!("va_list list; va_start(list, p{fixed_count}); {stores} va_end(list);");
    }
    let arguments = (1..prototype.types.len()).map(|position| format!("source_{index}_{position}"));
    let arguments = Vec::from_iter(arguments).join(", ");
    // A built function cannot read its variadic arguments.
    let to_c = checks.concat().replace("DIRECTION", "\"to C\"");
    let from_c = checks[..=fixed_count].concat().replace("DIRECTION", "\"from C\"");
    writeln!(
        text,
        "type_{index}_0 c_callee_{index}({params}) {{ {stores} return source_{index}_0; }}
         void *c_pointer_{index} = c_callee_{index};
         type_{index}_0 callee_{index}({params}); void caller_{index}(void);
         static void check_{index}(void) {{
             caller_{index}(); {to_c} actual_{index}_0 = callee_{index}({arguments}); {from_c} }}"
    )
    .unwrap();
}

/// The variables through which one argument or result is checked.
struct Variables<'a> {
    c_type: &'a CType,
    ty: Type,
    source: Global,
    actual: Global,
}

impl Variables<'_> {
    fn load_source(&self, builder: &mut Builder) -> Result<Value> {
        let address = builder.address(self.source)?;
        if self.c_type.as_narrow_integer().is_none() {
            return builder.load(self.ty, address, Access::Plain);
        }
        let word = builder.load(Type::I32, address, Access::Volatile)?;
        builder.convert(Conversion::Trunc, word, self.ty)
    }

    fn store_actual(&self, builder: &mut Builder, value: Value) -> Result<Value> {
        let value = match self.c_type.as_narrow_integer().map(|scalar| scalar.is_signed) {
            Some(true) => builder.convert(Conversion::SExt, value, Type::I32)?,
            Some(false) => builder.convert(Conversion::ZExt, value, Type::I32)?,
            None => value,
        };
        let address = builder.address(self.actual)?;
        builder.store(address, value, Access::Plain)
    }
}

/// Builds `caller_N`, which calls `c_callee_N` (indirectly if `index` is odd), and `callee_N`.
fn build_functions(module: &mut Module, index: usize, prototype: &Prototype) -> Result<()> {
    let mut variables = Vec::new();
    for (position, c_type) in prototype.types.iter().enumerate() {
        let ty = c_type.to_type(module);
        let source = module.declare_variable(&format!("source_{index}_{position}"), ty)?;
        let actual = module.declare_variable(&format!("actual_{index}_{position}"), ty)?;
        variables.push(Variables { c_type, ty, source, actual });
    }
    let signature = prototype.to_signature(module);
    let c_callee = module.declare_function(&format!("c_callee_{index}"), &signature)?;
    let c_pointer = module.declare_variable(&format!("c_pointer_{index}"), Type::Ptr)?;
    let no_arguments = Signature::new([Type::Void; 0], Type::Void);
    let caller = module.declare_function(&format!("caller_{index}"), &no_arguments)?;
    let entry = module.define_function(caller, Linkage::External)?;
    let mut builder = module.builder(Position::End(entry))?;
    let arguments = variables[1..].iter().map(|argument| argument.load_source(&mut builder));
    let arguments = arguments.collect::<Result<Vec<_>>>()?;
    let result = if index.is_multiple_of(2) {
        builder.call(c_callee, &arguments)?
    } else {
        let address = builder.address(c_pointer)?;
        let pointer = builder.load(Type::Ptr, address, Access::Plain)?;
        builder.call_indirect(&signature, pointer, &arguments)?
    };
    variables[0].store_actual(&mut builder, result)?;
    builder.ret(None)?;

    let callee = module.declare_function(&format!("callee_{index}"), &signature)?;
    let entry = module.define_function(callee, Linkage::External)?;
    let params = module.params(entry)?;
    let mut builder = module.builder(Position::End(entry))?;
    for (argument, param) in variables[1..].iter().zip(params) {
        argument.store_actual(&mut builder, param)?;
    }
    let result = variables[0].load_source(&mut builder)?;
    builder.ret(Some(result)).map(drop)
}

/// `HALFWORD_EFFORT=N` runs `N` seeds.
fn check_random_calls(platform: &Platform) -> Result<()> {
    let seed_count = std::env::var("HALFWORD_EFFORT").map_or(1, |count| count.parse().unwrap());
    (0..seed_count).try_for_each(|seed| check_seed(platform, seed))
}

fn check_seed(platform: &Platform, seed: u64) -> Result<()> {
    let mut rng = Rng::with_seed(seed << 16 | platform.compiler_command.len() as u64);
    let mut module = Module::new(platform.triples[0]);
    let mut text = include_str!("runtime.c").to_owned();
    // GCC and clang disagree about vectors on MIPS.
    let has_vectors = platform.emulator.starts_with("qemu-arm");
    for index in 0..FUNCTION_COUNT {
        let prototype = Prototype::generate(&mut rng, has_vectors);
        write_c_function(&mut text, &mut rng, index, &prototype);
        build_functions(&mut module, index, &prototype)?;
    }
    let calls = String::from_iter((0..FUNCTION_COUNT).map(|index| format!("check_{index}();")));
    writeln!(text, "static void run_checks(void) {{ {calls} }}").unwrap();

    let directory = tempfile::tempdir().unwrap();
    let run_compiler = |arguments: &str| {
        let mut words = platform.compiler_command.split(' ').chain(arguments.split(' '));
        run_command(Command::new(words.next().unwrap()).args(words).current_dir(&directory))
    };
    fs::write(directory.path().join("peer.c"), text).unwrap();
    run_compiler("-O1 -fno-pic -ffreestanding -fno-stack-protector -fno-inline -w -c peer.c");
    for level in [Level::None, Level::Speed] {
        let mut options = Options::default();
        (options.level, options.float_abi) = (level, platform.float_abi);
        options.triple = Some(platform.triples[1].into());
        options.cpu = has_vectors.then(|| "cortex-a9".into());
        fs::write(directory.path().join("built.o"), module.compile(&options)?).unwrap();
        run_compiler("-nostdlib -static -e start_program -o program peer.o built.o");
        let mismatches =
            run_command(Command::new(platform.emulator).arg("program").current_dir(&directory));
        assert_eq!(mismatches, "done\n", "seed {seed}, {level:?}");
    }
    Ok(())
}

#[test]
fn arm_hard_float_calls_match_gcc() -> Result<()> {
    check_random_calls(&Platform {
        triples: ["armv7-none-eabi", "thumbv7-none-eabihf"],
        float_abi: None,
        compiler_command: "arm-none-eabi-gcc -mcpu=cortex-a9 -mfloat-abi=hard",
        emulator: "qemu-arm",
    })
}

#[test]
fn arm_soft_float_calls_match_gcc() -> Result<()> {
    check_random_calls(&Platform {
        triples: ["armv7-none-eabihf"; 2],
        float_abi: Some(FloatAbi::Soft),
        compiler_command: "arm-none-eabi-gcc -mcpu=cortex-a9 -mfloat-abi=softfp",
        emulator: "qemu-arm",
    })
}

#[test]
fn big_endian_arm_calls_match_gcc() -> Result<()> {
    check_random_calls(&Platform {
        triples: ["armebv7-none-eabi"; 2],
        float_abi: Some(FloatAbi::Hard),
        compiler_command: "arm-none-eabi-gcc -mcpu=cortex-a9 -mfloat-abi=hard -mbig-endian",
        emulator: "qemu-armeb",
    })
}

#[test]
fn little_endian_mips_calls_match_gcc() -> Result<()> {
    check_random_calls(&Platform {
        triples: [TRIPLE, "mipsel-unknown-linux-gnu"],
        float_abi: None,
        compiler_command: "mipsel-linux-gnu-gcc",
        emulator: "qemu-mipsel",
    })
}

#[test]
fn big_endian_mips_calls_match_gcc() -> Result<()> {
    check_random_calls(&Platform {
        triples: ["mips-unknown-linux-gnu"; 2],
        float_abi: None,
        compiler_command: "mips-linux-gnu-gcc",
        emulator: "qemu-mips",
    })
}

/// `main` is redirected to a built function, which calls a function that was read.
#[test]
fn functions_that_were_read_keep_their_convention() -> Result<()> {
    let mut module = read_module(
        r#"@format = constant [7 x i8] c"%d %d\0A\00"
        declare i32 @printf(ptr, ...)
        define {i8, i8, i32} @swap({i8, i8, i32} %value) {
          %first = extractvalue {i8, i8, i32} %value, 0
          %second = extractvalue {i8, i8, i32} %value, 1
          %partial = insertvalue {i8, i8, i32} %value, i8 %second, 0
          %result = insertvalue {i8, i8, i32} %partial, i8 %first, 1
          ret {i8, i8, i32} %result
        }
        define i32 @main() {
          %result = tail call {i8, i8, i32} @swap({i8, i8, i32} {i8 1, i8 2, i32 3})
          %first = extractvalue {i8, i8, i32} %result, 0
          %wide = zext i8 %first to i32
          %third = extractvalue {i8, i8, i32} %result, 2
          call i32 (ptr, ...) @printf(ptr @format, i32 %wide, i32 %third)
          ret i32 0
        }"#,
    );
    let ty = module.struct_type(&[Type::I8, Type::I8, Type::I32])?;
    let swap = module.global("swap").unwrap();
    let forward = module.declare_function("forward", &Signature::new([ty], ty))?;
    let entry = module.define_function(forward, Linkage::Internal)?;
    let params = module.params(entry)?;
    let mut builder = module.builder(Position::End(entry))?;
    let result = builder.call(swap, &params)?;
    builder.ret(Some(result))?;

    let call = list_instructions(&module, "main")[0];
    let address = module.builder(Position::Before(call))?.address(forward)?;
    module.edit(call)?.set_operand(0, address)?;
    assert_eq!(compile_and_run(&module), "2 3\n");
    Ok(())
}
