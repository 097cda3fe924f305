//! Tests each kind of instruction that the builder supports against Rust's own arithmetic.

use halfword::{
    Access, AtomicOp, BinaryOp, Block, Builder, Comparison, Contents, Conversion, Global,
    Intrinsic, Linkage, Module, Opcode, Ordering, Param, Position, Result, Signature, Type, Value,
};

use crate::{TRIPLE, compile_and_run};

/// A `main` that prints integers, and its expected output.
struct TestProgram {
    module: Module,
    block: Block,
    expected: String,
}

impl TestProgram {
    fn new() -> Result<TestProgram> {
        let mut module = Module::new(TRIPLE);
        module.declare_function("printf", &Signature::new([Type::Ptr], Type::I32).variadic())?;
        let main = module.declare_function("main", &Signature::new([Type::I32], Type::I32))?;
        let block = module.define_function(main, Linkage::External)?;
        let mut program = TestProgram { module, block, expected: String::new() };
        program.define_variable("format", b"%llx\n\0", &[])?;
        Ok(program)
    }

    fn define_variable(
        &mut self,
        name: &str,
        bytes: &[u8],
        pointers: &[(u64, Global)],
    ) -> Result<Global> {
        let variable = self.module.declare_variable(name, self.module.array_type(Type::I64, 2)?)?;
        let mut contents = Contents::default();
        (contents.bytes, contents.pointers) = (bytes.into(), pointers.into());
        self.module.define_variable(variable, Linkage::Internal, &contents).map(|()| variable)
    }

    fn builder(&mut self) -> Builder<'_> {
        self.module.builder(Position::End(self.block)).unwrap()
    }

    fn expect_value(
        &mut self,
        bits: impl Into<u64>,
        build: impl FnOnce(&mut Builder) -> Result<Value>,
    ) -> Result<Opcode> {
        let mut value = build(&mut self.builder())?;
        let inspector = self.module.inspect(value)?;
        let (ty, opcode) = (inspector.ty(), inspector.opcode());
        let [printf, format] = ["printf", "format"].map(|name| self.module.global(name).unwrap());
        let mut builder = self.builder();
        if ty != Type::I64 {
            let conversion = if ty == Type::F64 { Conversion::Bitcast } else { Conversion::ZExt };
            value = builder.convert(conversion, value, Type::I64)?;
        }
        let format = builder.address(format)?;
        builder.call(printf, &[format, value])?;
        self.expected += &format!("{:x}\n", bits.into());
        Ok(opcode)
    }

    fn run_and_check(mut self) -> Result<()> {
        let zero = self.builder().int(Type::I32, 0)?;
        self.builder().ret(Some(zero))?;
        assert_eq!(compile_and_run(&self.module), self.expected);
        Ok(())
    }
}

#[test]
fn integer_operations_match_rust() -> Result<()> {
    use {BinaryOp::*, Comparison::*, Intrinsic::*};
    let mut program = TestProgram::new()?;
    for (a, b) in [(-1234_i32, 5_i32), (i32::MAX - 8, 9), (7, 7), (3, 30)] {
        let (x, y) = (a as u32, b as u32);
        let left = program.builder().int(Type::I32, a.into())?;
        let right = program.builder().int(Type::I32, b.into())?;
        let wrapping =
            [(Add, x.wrapping_add(y)), (Sub, x.wrapping_sub(y)), (Mul, x.wrapping_mul(y))];
        let bitwise = [(And, x & y), (Or, x | y), (Xor, x ^ y), (Shl, x << y), (LShr, x >> y)];
        let unsigned = [(UDiv, x / y), (URem, x % y), (UMin, x.min(y)), (UMax, x.max(y))];
        let signed =
            [(SDiv, a / b), (SRem, a % b), (AShr, a >> b), (SMin, a.min(b)), (SMax, a.max(b))];
        let signed = signed.map(|(op, result)| (op, result as u32));
        for (op, result) in [&wrapping[..], &bitwise, &unsigned, &signed].concat() {
            let opcode = program.expect_value(result, |builder| builder.binary(op, left, right))?;
            assert_eq!(opcode, Opcode::Binary(op));
        }
        let predicates = [Eq, Ne, Ult, Ule, Ugt, Uge, Slt, Sle, Sgt, Sge];
        let results = [a == b, a != b, x < y, x <= y, x > y, x >= y, a < b, a <= b, a > b, a >= b];
        for (predicate, expected) in predicates.into_iter().zip(results) {
            program.expect_value(expected, |builder| builder.compare(predicate, left, right))?;
        }
        for (op, overflows) in [
            (CheckedSAdd, a.overflowing_add(b).1),
            (CheckedUAdd, x.overflowing_add(y).1),
            (CheckedSSub, a.overflowing_sub(b).1),
            (CheckedUSub, x.overflowing_sub(y).1),
            (CheckedSMul, a.overflowing_mul(b).1),
            (CheckedUMul, x.overflowing_mul(y).1),
        ] {
            let pair = program.builder().intrinsic(op, &[left, right])?;
            program.expect_value(overflows, |builder| builder.extract(pair, 1))?;
        }
        let false_value = program.builder().int(Type::I1, 0)?;
        program.expect_value(x.count_ones(), |builder| builder.intrinsic(CountOnes, &[left]))?;
        program.expect_value(x.swap_bytes(), |builder| builder.intrinsic(SwapBytes, &[left]))?;
        program.expect_value(x.leading_zeros(), |builder| {
            builder.intrinsic(LeadingZeros, &[left, false_value])
        })?;
        program.expect_value(x.trailing_zeros(), |builder| {
            builder.intrinsic(TrailingZeros, &[left, false_value])
        })?;
        program.expect_value(y, |builder| builder.select(false_value, left, right))?;
        program
            .expect_value(a as u8, |builder| builder.convert(Conversion::Trunc, left, Type::I8))?;
        program
            .expect_value(a as u64, |builder| builder.convert(Conversion::SExt, left, Type::I64))?;
    }
    program.expect_value((1_u64 << 50) - 1, |builder| {
        let (wide, shift) = (builder.int(Type::Int(150), -2)?, builder.int(Type::Int(150), 100)?);
        let top = builder.binary(LShr, wide, shift)?;
        builder.convert(Conversion::Trunc, top, Type::I64)
    })?;
    program.run_and_check()
}

#[test]
fn float_operations_match_rust() -> Result<()> {
    use {BinaryOp::*, Comparison::*, Conversion::*};
    let mut program = TestProgram::new()?;
    for (a, b) in [(-7.5_f64, 2.0), (2.0, 2.0), (9.1, 2.0), (1.0, f64::NAN)] {
        let (left, right) = (program.builder().f64(a)?, program.builder().f64(b)?);
        let ordered = [a == b, a != b && !b.is_nan(), a < b, a <= b, a > b, a >= b, false];
        let ordered_predicates = [FOeq, FOne, FOlt, FOle, FOgt, FOge, FFalse];
        let unordered = [FUeq, FUne, FUlt, FUle, FUgt, FUge, FUno];
        let unordered = unordered.into_iter().zip(ordered.map(|expected| expected || b.is_nan()));
        let others = [(FOrd, !b.is_nan()), (FTrue, true)];
        for (predicate, expected) in
            ordered_predicates.into_iter().zip(ordered).chain(unordered).chain(others)
        {
            program.expect_value(expected, |builder| builder.compare(predicate, left, right))?;
        }
        let results = [(FAdd, a + b), (FSub, a - b), (FMul, a * b), (FDiv, a / b), (FRem, a % b)];
        for (op, result) in results.into_iter().filter(|_| !b.is_nan()) {
            program.expect_value(result.to_bits(), |builder| builder.binary(op, left, right))?;
        }
        program
            .expect_value((-a).to_bits(), |builder| builder.intrinsic(Intrinsic::FNeg, &[left]))?;
        let magnitude = program.builder().intrinsic(Intrinsic::FAbs, &[left])?;
        program.expect_value(a.abs().sqrt().to_bits(), |builder| {
            builder.intrinsic(Intrinsic::Sqrt, &[magnitude])
        })?;
        program.expect_value(a.abs() as u32, |builder| {
            builder.convert(FpToUi, magnitude, Type::I32)
        })?;
        let truncated = program.builder().convert(FpToSi, left, Type::I32)?;
        program.expect_value(a.trunc().to_bits(), |builder| {
            builder.convert(SiToFp, truncated, Type::F64)
        })?;
        let unsigned = f64::from(a as i32 as u32).to_bits();
        program.expect_value(unsigned, |builder| builder.convert(UiToFp, truncated, Type::F64))?;
        let narrow = program.builder().convert(FpTrunc, left, Type::F32)?;
        program.expect_value(f64::from(a as f32).to_bits(), |builder| {
            builder.convert(FpExt, narrow, Type::F64)
        })?;
        let same = program.builder().f32(a as f32)?;
        program.expect_value(true, |builder| builder.compare(FOeq, narrow, same))?;
    }
    program.run_and_check()
}

#[test]
fn memory_operations_give_expected_values() -> Result<()> {
    let mut program = TestProgram::new()?;
    let bytes = program.define_variable("a \"name\", odd", &[1, 2, 3, 4, 5], &[])?;
    let table = program.define_variable("table", &[0; 8], &[(4, bytes)])?;
    program.module.set_section(table, ".data.tables")?;
    let pair = program.module.struct_type(&[Type::I8, Type::I64])?;
    assert_eq!(program.module.member(pair, 1)?, (Type::I64, 8));
    assert_eq!(program.module.size_of(pair)?, 16);

    let mut builder = program.builder();
    let [one, four, eight] = [1, 4, 8].map(|number| builder.int(Type::I32, number).unwrap());
    let (table, slot) = (builder.address(table)?, builder.stack_slot(pair)?);
    let entry = builder.offset(table, four)?;
    let bytes = builder.load(Type::Ptr, entry, Access::Volatile)?;
    let unaligned = builder.offset(bytes, one)?;
    let (undefined, number) = (builder.undefined(pair)?, builder.int(Type::I64, 0xa_0000_000b)?);
    let filled = builder.insert(undefined, 1, number)?;
    builder.store(slot, filled, Access::Plain)?;
    let member = builder.offset(slot, eight)?;
    builder.copy(member, unaligned, one)?;
    builder.fence(Ordering::Release)?;
    program.expect_value(0x0504_0302_u32, |builder| {
        builder.load(Type::I32, unaligned, Access::Unaligned)
    })?;
    let acquire = Access::Atomic(Ordering::Acquire);
    program.expect_value(0xa_0000_0002_u64, |builder| builder.load(Type::I64, member, acquire))?;

    use AtomicOp::*;
    let (mut old_value, ordering) = (2_u32, Ordering::SequentiallyConsistent);
    for (op, operand, result) in
        [(Add, 13, 15), (Sub, 1, 14), (And, 7, 6), (Or, 3, 7), (Xor, 9, 14), (Exchange, 4, 4)]
    {
        let operand = program.builder().int(Type::I32, operand)?;
        program.expect_value(old_value, |builder| {
            builder.atomic_update(op, member, operand, ordering)
        })?;
        old_value = result;
    }
    for succeeds in [true, false] {
        let pair = program.builder().compare_exchange(member, four, one, Ordering::Release)?;
        program.expect_value(succeeds, |builder| builder.extract(pair, 1))?;
    }
    program.run_and_check()
}

#[test]
fn calls_and_switches_give_expected_values() -> Result<()> {
    let mut program = TestProgram::new()?;
    let module = &mut program.module;
    module.add_assembly(".type twice, %function\ntwice: add r0, r0, r0\nbx lr");
    let signature = Signature::new([Param::signed(Type::I8)], Type::I32);
    let twice = module.declare_function("twice", &signature)?;
    let classify = module.declare_function("classify", &signature)?;
    module.set_attribute(classify, "target-features", "+thumb-mode")?;
    let entry = module.define_function(classify, Linkage::Weak)?;
    let [small, large, other] = [(); 3].map(|()| module.add_block(classify, &[]).unwrap());
    let key = module.params(entry)?[0];
    let cases = [(-1, small), (1, small), (100, large)];
    module.builder(Position::End(entry))?.switch(key, other, &cases)?;
    for (block, result) in [(small, 1), (large, 2), (other, 3)] {
        let mut builder = module.builder(Position::End(block))?;
        let result = builder.int(Type::I32, result)?;
        builder.ret(Some(result))?;
    }

    let address = program.builder().address(classify)?;
    for (key, class) in [(-1_i32, 1_u32), (1, 1), (100, 2), (-7, 3)] {
        let argument = program.builder().int(Type::I8, key.into())?;
        program.expect_value(class, |builder| {
            builder.call_indirect(&signature, address, &[argument])
        })?;
        program.expect_value((2 * key) as u32, |builder| builder.call(twice, &[argument]))?;
    }
    let arguments = program.module.params(program.block)?;
    program.expect_value(9_u32, |builder| {
        builder.inline_assembly("add $0, $1, $1, lsl #3", "=r,r", &arguments, Type::I32)
    })?;
    program.run_and_check()
}
