//! Legalises and prepares a function for a CPU, and compares the two evaluators on it.

use fastrand::Rng;
use halfword_codegen::legalize::LegalizeAction::{Expand, Legal, Libcall};
use halfword_codegen::legalize::{
    self, ActionTable, LegalFunction, LegalityInfo, Operation, flatten_type,
};
use halfword_codegen::prepare::{TargetCostInfo, prepare_function};
use halfword_codegen::{Error, OptLevel, Options};
use halfword_ir::analysis::{Cfg, ControlFlow};
use halfword_ir::{Extension, Function, FunctionLoader, GlobalId, Module, Op, Param, Type, print};
use num_bigint::BigUint;

use crate::floats;
use crate::integers::ApInt;
use crate::legal_evaluator::{self, RegisterValues};
use crate::memory::{BASE_ADDRESS, MEMORY_SIZE, Memory};
use crate::runtime_library::{self, TestCpu};
use crate::source_evaluator::{self, RuntimeValue, get_lane_order, unpack_bits};

pub const OPT_LEVELS: [OptLevel; 4] =
    [OptLevel::Speed, OptLevel::Size, OptLevel::MinSize, OptLevel::Debug];

const WORD: &[Type] = &[Type::I32];

/// Every optional integer operation is legal, and no floating-point type is native.
const INTEGER_ACTIONS: ActionTable = {
    use Operation::*;
    let operations = [
        Divide,
        WideningMultiply,
        LongShift,
        CountLeadingZeros,
        BitReverse,
        ByteSwap,
        SaturatingAdd,
    ];
    ActionTable::BASELINE.with_action(Legal, &operations, WORD)
};

/// A CPU on which every optional operation is legal.
pub const FULL_FEATURED: LegalityInfo = LegalityInfo {
    actions: {
        use Operation::*;
        let operations =
            [FloatArithmetic, FusedMultiplyAdd, FloatMinMax, RoundToIntegral, SaturatingFloatToInt];
        INTEGER_ACTIONS.with_action(Legal, &operations, &[Type::F32, Type::F64]).with_action(
            Legal,
            &[HalfConversion],
            &[Type::F32],
        )
    },
    cheap_select: true,
    unaligned_access: true,
    pair_align: Some(halfword_ir::Align::DOUBLEWORD),
    atomic_access_bytes: 8,
    atomic_update_bytes: 8,
    libcalls: runtime_library::get_eabi_like_libcall,
    ..LegalityInfo::MINIMAL
};

pub fn create_test_cpus() -> [TestCpu; 5] {
    use Operation::*;
    let legality = [
        FULL_FEATURED,
        LegalityInfo {
            actions: INTEGER_ACTIONS
                .with_action(Legal, &[FloatArithmetic], &[Type::F32])
                .with_action(Libcall, &[Divide, BitReverse], WORD),
            atomic_update_bytes: 4,
            atomic_access_bytes: 4,
            ..FULL_FEATURED
        },
        LegalityInfo {
            actions: ActionTable::BASELINE.with_action(Legal, &[Divide, LongShift, ByteSwap], WORD),
            libcalls: runtime_library::get_eabi_like_libcall,
            ..LegalityInfo::MINIMAL
        },
        LegalityInfo::MINIMAL,
        LegalityInfo {
            actions: ActionTable::BASELINE.with_action(Expand, &[JumpTable], WORD),
            libcalls: runtime_library::get_minimal_libcall,
            ..LegalityInfo::MINIMAL
        },
    ];
    legality.map(TestCpu::new)
}

/// The cost model for `legality`. CPUs with more instructions also get more addressing modes.
fn get_cost_info(legality: &LegalityInfo) -> TargetCostInfo {
    TargetCostInfo {
        allows_tail_calls: true,
        register_count: if legality.cheap_select { 14 } else { 8 },
        has_hardware_loops: legality.is_legal(Operation::BitReverse, Type::I32),
        has_post_increment: legality.cheap_select,
        max_offset: 31,
        offset_limits: [8, 16, 32],
        min_instruction_bytes: 2,
        max_index_shift: legality.is_legal(Operation::LongShift, Type::I32).then_some(3),
    }
}

/// Each of `left` with each of `right`.
pub fn cartesian_product<A: Clone, B>(
    left: impl IntoIterator<Item = A>,
    right: impl IntoIterator<Item = B> + Clone,
) -> impl Iterator<Item = (A, B)> {
    left.into_iter().flat_map(move |a| right.clone().into_iter().map(move |b| (a.clone(), b)))
}

/// An integer that is likely to be near a boundary.
pub fn generate_boundary_bits(rng: &mut Rng, width: u32) -> BigUint {
    let one = || num_bigint::BigInt::from(1);
    let random: BigUint =
        BigUint::from_slice(&(0..width.div_ceil(32)).map(|_| rng.u32(..)).collect::<Vec<_>>());
    let value = match rng.u8(..8) {
        0 => rng.i8(-3..=3).into(),
        1 => rng.u8(..).into(),
        2 => (one() << rng.u32(..width)) + rng.i8(-1..=1),
        3 => (one() << rng.u32(..=width)) - (one() << rng.u32(..width)),
        4 => (one() << (width - 1)) + rng.i8(-2..=1),
        5 => (ApInt::wrap(width, random).to_bigint(true)) >> rng.u32(..width),
        _ => random.into(),
    };
    ApInt::wrap(width, value).bits
}

/// The bit pattern of a random scalar or vector. Floats are often of moderate magnitude, or near a
/// rounding boundary.
pub fn generate_boundary_value(rng: &mut Rng, ty: Type) -> BigUint {
    match ty {
        Type::Ptr => BASE_ADDRESS.into(),
        Type::Int(width) => generate_boundary_bits(rng, width.into()),
        Type::Float(format) if rng.bool() => {
            let width = rng.u32(1..=128);
            let integral = floats::from_int(
                format,
                generate_boundary_bits(rng, width).try_into().unwrap(),
                rng.bool(),
            );
            let scaled = floats::evaluate_op(
                Op::FDiv,
                format,
                &[integral, floats::from_int(format, 1 << rng.u32(..4), false)],
            );
            (scaled ^ u128::from(rng.u8(..4) == 0)).into()
        }
        Type::Float(format) => generate_boundary_bits(rng, format.bits()),
        Type::Vector(lane, lanes) => {
            let width = halfword_ir::Types::default().get_bit_width(lane.into());
            (0..lanes).fold(BigUint::ZERO, |high, _| {
                high << width | generate_boundary_value(rng, lane.into())
            })
        }
        _ => panic!("cannot generate values of type {ty:?}"),
    }
}

/// The function under test: the last definition of a module. If there are several, the first is the
/// reference implementation.
pub struct TestFunction {
    text: String,
    module: Module,
    id: GlobalId,
    source: Function,
    reference: Option<Function>,
}

impl TestFunction {
    pub fn new(text: &str) -> TestFunction {
        let (module, bodies) = halfword_llvm::read_module(text.as_bytes())
            .unwrap_or_else(|error| panic!("{error}\n{text}"));
        let mut defined = module
            .globals
            .iter()
            .filter(|(_, global)| global.is_defined() && global.as_function().is_some());
        let id = defined.next_back().unwrap().0;
        let source =
            bodies.load_function(&module, id).unwrap_or_else(|error| panic!("{error}\n{text}"));
        halfword_ir::verify::verify_function(&module, id, &source)
            .unwrap_or_else(|error| panic!("{error}\n{text}"));
        let reference = defined.next().map(|(id, _)| bodies.load_function(&module, id).unwrap());
        drop(defined);
        TestFunction { text: text.into(), module, id, source, reference }
    }

    pub fn legalize(
        &self,
        legality: &LegalityInfo,
        opt_level: OptLevel,
    ) -> Result<LegalFunction, Error> {
        let global = &self.module.globals[self.id];
        let decl = global.as_function().unwrap();
        let legal = legalize::legalize(
            &self.module,
            &global.name,
            decl,
            &self.source,
            &Cfg::new(&self.source),
            legality,
            opt_level,
        )?;
        legalize::verify(&self.module, &decl.signature, &legal.function, legality)?;
        Ok(legal)
    }

    fn params(&self) -> &[Param] {
        &self.module.globals[self.id].as_function().unwrap().signature.params
    }

    pub fn generate_inputs(&self, rng: &mut Rng, count: usize) -> Vec<Vec<BigUint>> {
        (0..count)
            .map(|_| {
                self.params().iter().map(|param| generate_boundary_value(rng, param.ty)).collect()
            })
            .collect()
    }

    /// Asserts that legalisation and preparation preserve the function's semantics on `inputs`.
    /// Returns the number of inputs without undefined behaviour.
    pub fn check_equivalence(
        &self,
        cpu: &TestCpu,
        opt_level: OptLevel,
        inputs: &[Vec<BigUint>],
    ) -> usize {
        let mut legal = self
            .legalize(&cpu.legality, opt_level)
            .unwrap_or_else(|error| panic!("{error}\n{}", self.text));
        let control_flow = ControlFlow::new(&legal.function);
        prepare_function(
            &mut legal,
            control_flow,
            opt_level,
            &get_cost_info(&cpu.legality),
            &Options::default(),
        );
        let mut rng = Rng::with_seed(0);
        let is_defined = |input: &&Vec<BigUint>| {
            let _reporter = PanicReporter(&|| {
                let legal = print::display_function(&self.module, &legal.function);
                format!(
                    "{}\n{legal}\n{opt_level:?}, {:?}\nwith {input:x?}",
                    self.text, cpu.legality
                )
            });
            self.check_input(cpu, &legal, input, &mut rng).is_some()
        };
        inputs.iter().filter(is_defined).count()
    }

    fn check_input(
        &self,
        cpu: &TestCpu,
        legal: &LegalFunction,
        input: &[BigUint],
        rng: &mut Rng,
    ) -> Option<()> {
        let types = &self.module.types;
        let size =
            if self.params().iter().any(|param| param.ty == Type::Ptr) { MEMORY_SIZE } else { 0 };
        let bytes = (0..size).map(|_| Some(rng.u8(..))).collect();
        let mut memory = Memory { bytes, big_endian: types.layout().big_endian };
        let mut expected_memory = memory.clone();
        let arguments = self.params().iter().zip(input);
        let data =
            arguments.clone().map(|(param, bits)| unpack_bits(types, param.ty, Some(bits.clone())));
        let reference = self.reference.as_ref().unwrap_or(&self.source);
        let expected = source_evaluator::evaluate_function(
            types,
            reference,
            data.collect(),
            &mut expected_memory,
        )?;
        let parts = arguments
            .flat_map(|(param, bits)| self.get_argument_parts(cpu, param, bits, rng))
            .collect();
        let results = legal_evaluator::evaluate_function(legal, cpu, parts, &mut memory);

        let result = self.module.globals[self.id].as_function()?.signature.result;
        let mut remaining_results = &results[..];
        for (index, field) in flatten_type(types, &cpu.legality, result.ty).into_iter().enumerate()
        {
            let parts = remaining_results.split_off(..field.part_count as usize)?;
            let actual = parts
                .iter()
                .rev()
                .fold(BigUint::ZERO, |high, &part| (high << 32) | BigUint::from(part));
            if let (Type::Int(bits @ ..32), RuntimeValue::Bits(expected)) = (result.ty, &expected)
                && result.extension != Extension::None
            {
                let int = ApInt { width: bits.into(), bits: expected.clone() };
                assert_eq!(
                    actual,
                    ApInt::wrap(32, int.to_bigint(result.extension == Extension::Sign)).bits
                );
            }
            let expected =
                if field.ty == result.ty { expected.clone() } else { expected.get_member(index) };
            let actual = unpack_bits(types, field.ty, Some(actual));
            for lane in get_lane_order(types, field.ty) {
                let agrees = match (
                    expected.get_member(lane),
                    actual.get_member(lane),
                    field.ty.scalar_type(),
                ) {
                    (RuntimeValue::Bits(expected), RuntimeValue::Bits(actual), _) => {
                        expected == actual
                    }
                    (RuntimeValue::Nan, RuntimeValue::Bits(actual), Type::Float(format)) => {
                        floats::is_nan(format, actual.try_into().ok()?)
                    }
                    (expected, ..) => matches!(expected, RuntimeValue::Poison),
                };
                assert!(agrees, "result {index}: expected {expected:x?}, found {actual:x?}");
            }
        }
        for (offset, (expected, actual)) in
            expected_memory.bytes.iter().zip(&memory.bytes).enumerate()
        {
            assert!(
                expected.is_none() || expected == actual,
                "byte {offset}: expected {expected:x?}, found {actual:x?}"
            );
        }
        Some(())
    }

    /// An argument's ABI parts, with random values in the bits that the calling convention leaves
    /// unspecified.
    fn get_argument_parts(
        &self,
        cpu: &TestCpu,
        param: &Param,
        bits: &BigUint,
        rng: &mut Rng,
    ) -> RegisterValues {
        if cpu.legality.is_native_float(param.ty) {
            return vec![bits.try_into().unwrap()];
        }
        let int =
            ApInt { width: self.module.types.get_bit_width(param.ty) as u32, bits: bits.clone() };
        let padded = match param.extension {
            Extension::None => {
                int.to_bigint(false) | num_bigint::BigInt::from(rng.u32(..)) << int.width
            }
            extension => int.to_bigint(extension == Extension::Sign),
        };
        let word = |index| ApInt::wrap(32, &padded >> (32 * index)).bits.try_into().unwrap();
        (0..int.width.div_ceil(32)).map(word).collect()
    }
}

/// Prints the current test case if it is dropped during a panic.
struct PanicReporter<'a>(&'a dyn Fn() -> String);

impl Drop for PanicReporter<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.0());
        }
    }
}
