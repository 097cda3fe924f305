//! API misuse must return an error and never panic, and a rejected operation must change nothing.

use fastrand::Rng;
use halfword::{
    Access, AtomicOp, BinaryOp, Block, Comparison, Contents, Conversion, Intrinsic, Level, Linkage,
    Location, Module, Options, Ordering, Position, Result, Signature, Type, Value,
};

use crate::{TRIPLE, assert_rejected, list_instructions, read_module};

const SEED_COUNT: u64 = 60;

const INITIAL_IR: &str = "
declare i32 @personality(...)
declare i32 @other(i32)
define i32 @f(i32 %a, i64 %b, ptr %p, float %x, i1 %c) personality ptr @personality {
entry:
  %slot = alloca i32
  store i32 %a, ptr %slot
  br label %loop
loop:
  %count = phi i32 [ 0, %entry ], [ %next, %again ]
  %next = invoke i32 @other(i32 %count) to label %again unwind label %pad
again:
  switch i32 %next, label %loop [ i32 4, label %done ]
pad:
  %caught = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %caught
done:
  %last = tail call i32 @f(i32 %next, i64 %b, ptr %p, float %x, i1 %c)
  ret i32 %last
}";

#[test]
fn invalid_operations_are_diagnosed() -> Result<()> {
    let (mut module, other_module) = (read_module(INITIAL_IR), read_module(INITIAL_IR));
    let (local, foreign) =
        (list_instructions(&module, "f"), list_instructions(&other_module, "f")[0]);
    let entry = module.inspect(local[0])?.block().unwrap();
    let (params, signature) = (module.params(entry)?, Signature::new([Type::I8], Type::Void));
    assert_rejected(module.inspect(foreign), "another module");
    assert_rejected(module.size_of(other_module.array_type(Type::I8, 1)?), "another module");
    assert_rejected(module.size_of(Type::Int(0)), "0 bits");
    assert_rejected(module.declare_function("f", &signature), "`f` is declared already");
    assert_rejected(module.declare_function("a\0b", &signature), "the byte 0");
    assert_rejected(module.define_function(entry.function(), Linkage::Weak), "has a body already");
    assert_rejected(module.builder(Position::End(entry))?.unreachable(), "has its terminator");

    let mut builder = module.builder(Position::Before(local[0]))?;
    assert_rejected(
        builder.binary(BinaryOp::Add, params[0], params[1]),
        "the operands are (i32, i64)",
    );
    assert_rejected(builder.binary(BinaryOp::Add, params[0], foreign), "another function");
    assert_rejected(builder.ret(Some(params[0])), "must end its block");

    let variable = module.declare_variable("byte", Type::I8)?;
    let mut contents = Contents::default();
    contents.bytes = vec![1, 2];
    assert_rejected(module.define_variable(variable, Linkage::External, &contents), "larger");
    assert_rejected(Module::read(b"define"), "expected");
    assert_rejected(Module::new("x86_64-linux").compile(&Options::default()), "x86_64");
    Module::new(TRIPLE).verify()
}

#[test]
fn random_edits_never_panic() {
    let mut compiled_count = 0;
    for seed in 0..SEED_COUNT {
        let (mut module, mut rng) = (read_module(INITIAL_IR), Rng::with_seed(seed));
        let blocks = module.blocks(module.functions()[0]).unwrap();
        let mut values =
            [list_instructions(&module, "f"), module.params(blocks[0]).unwrap()].concat();
        let mut options = Options::default();
        options.level = [Level::None, Level::Speed, Level::MinSize][rng.usize(..3)];
        options.triple = rng.bool().then(|| "thumbv6m-none-eabi".into());
        let mut listing = module.to_string();
        for _ in 0..200 {
            match apply_random_edit(&mut module, &mut rng, &values, &blocks) {
                Ok(value) if module.verify().is_ok() => {
                    values.extend(value);
                    listing = module.to_string();
                }
                // Undo most edits that fail verification, so that the function keeps growing.
                Ok(Some(value)) => module.edit(value).unwrap().erase().unwrap(),
                Ok(None) => break,
                Err(_) => assert_eq!(module.to_string(), listing, "seed {seed}"),
            }
        }
        let result = module.compile(&options).map(drop);
        assert_eq!(result.is_ok(), module.verify().is_ok(), "seed {seed}: {result:?}");
        compiled_count += u64::from(result.is_ok());
    }
    assert!(compiled_count > SEED_COUNT / 4, "only {compiled_count} functions were valid");
}

fn pick<T: Copy>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())]
}

/// Applies a random edit, and returns the value that it created, if any.
fn apply_random_edit(
    module: &mut Module,
    rng: &mut Rng,
    values: &[Value],
    blocks: &[Block],
) -> Result<Option<Value>> {
    let [a, b, c, anchor] = [(); 4].map(|()| pick(rng, values));
    let positions =
        [Position::Before(anchor), Position::After(anchor), Position::End(pick(rng, blocks))];
    let position = pick(rng, &positions);
    let [pair, vector] =
        [module.struct_type(&[Type::I8, Type::F64])?, module.vector_type(Type::I16, 3)?];
    let scalars = [Type::Void, Type::I1, Type::Int(48), Type::I32, Type::I64, Type::F16, Type::F32];
    let ty = pick(rng, &[&scalars[..], &[Type::Ptr, Type::F128, pair, vector]].concat());
    let ordering = pick(rng, &[Ordering::Relaxed, Ordering::Acquire, Ordering::AcquireRelease]);
    let access = pick(rng, &[Access::Unaligned, Access::Volatile, Access::Atomic(ordering)]);
    let arguments = &[a, b, c][..rng.usize(..=3)];
    let edited = match rng.u32(..400) {
        0 => module.edit(a)?.move_to(position),
        1 => module.edit(a)?.replace_uses_with(b),
        2 => module.edit(a)?.set_operand(rng.usize(..3), b),
        3 => module.edit(a)?.erase(),
        4..10 => module.edit(a)?.set_location(Some(&Location::new("a", rng.u32(..), rng.u32(..)))),
        10..40 => return module.edit(a)?.clone_to(position).map(Some),
        _ => {
            use {BinaryOp::*, Conversion::*, Intrinsic::*};
            let mut builder = module.builder(position)?;
            let conversions = [Trunc, SExt, FpExt, FpToSi, UiToFp, PtrToInt, IntToPtr, Bitcast];
            let built = match rng.u32(..18) {
                0 => builder.binary(pick(rng, &[Add, SDiv, Shl, UMin, FRem]), a, b),
                1 => builder.compare(pick(rng, &[Comparison::Slt, Comparison::FUeq]), a, b),
                2 => builder.convert(pick(rng, &conversions), a, ty),
                3 => {
                    builder.intrinsic(pick(rng, &[CheckedSMul, SwapBytes, LeadingZeros]), arguments)
                }
                4 => builder.intrinsic(pick(rng, &[Sqrt, CountOnes, Trap]), arguments),
                5 => builder.select(a, b, c),
                6 => builder.extract(a, rng.u32(..3)),
                7 => builder.insert(a, rng.u32(..3), b),
                8 => builder.load(ty, a, access),
                9 => builder.store(a, b, access),
                10 => builder.atomic_update(AtomicOp::Add, a, b, ordering),
                11 => builder.compare_exchange(a, b, c, ordering),
                12 => builder.copy(a, b, c),
                13 => builder.offset(a, b),
                14 => builder.call_indirect(
                    &Signature::new([Type::Void; 0], ty).variadic(),
                    a,
                    arguments,
                ),
                15 => builder.int(ty, rng.i128(..)),
                16 => builder.stack_slot(ty),
                _ => builder.fence(ordering),
            };
            return built.map(Some);
        }
    };
    edited.map(|()| None)
}
