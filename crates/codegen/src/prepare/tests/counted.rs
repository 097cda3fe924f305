//! Exhaustive tests of small counted loops, over start values, steps, guards and exit tests.

use super::*;

#[derive(Clone, Copy, Debug)]
struct LoopParameters {
    step: i32,
    /// The latch's condition. The loop exits if `Eq` holds, and continues if any other condition
    /// does.
    test: IntCond,
    tests_next: bool,
    /// If set, the loop is entered only if this comparison of the limit with a constant holds.
    guard: Option<(IntCond, i32)>,
    /// Whether 1 is added to the limit after the guard.
    is_limit_raised: bool,
    /// Whether the stores are volatile, which allows the loop to be infinite.
    volatile: bool,
    /// A constant or, if `None`, the first argument; likewise `limit` and the second argument.
    start: Option<i32>,
    limit: Option<i32>,
}

fn build_counted_loop(parameters: LoopParameters) -> Builder {
    let mut builder = Builder::new();
    let [start, limit, base] = builder.arguments;
    let [start, limit] =
        [(parameters.start, start), (parameters.limit, limit)].map(|(word, argument)| {
            word.map_or(argument, |word| builder.function.intern_i32_constant(word as u32))
        });
    let ((body, [counter]), (exit, [result])) = (builder.new_block(), builder.new_block());
    let guard = parameters
        .guard
        .map(|(cond, bound)| builder.emit_with_constant(Op::ICmp(cond), limit, bound));
    let limit = if parameters.is_limit_raised {
        builder.emit_with_constant(Op::Add, limit, 1)
    } else {
        limit
    };
    let edges: [(_, &[_]); 2] = [(body, &[start]), (exit, &[base])];
    builder.terminate_block(guard, &edges[..1 + usize::from(guard.is_some())], body);

    let offset = builder.emit_with_constant(Op::Shl, counter, 2);
    let address = builder.emit(Op::Add, &[base, offset]);
    let access = MemoryFlags { volatile: parameters.volatile, ..MemoryFlags::simple(Align::WORD) };
    builder.emit(Op::Store(access), &[address, base]);
    let next = builder.emit_with_constant(Op::Add, counter, parameters.step);
    let tested = if parameters.tests_next { next } else { counter };
    let test = builder.emit(Op::ICmp(parameters.test), &[tested, limit]);
    let mut edges: [(_, &[_]); 2] = [(body, &[next]), (exit, &[address])];
    edges.rotate_left(usize::from(parameters.test == IntCond::Eq));
    builder.terminate_block(Some(test), &edges, exit);
    builder.emit(Op::Return, &[result]);
    builder
}

fn enumerate_loop_parameters() -> Vec<LoopParameters> {
    let mut bounds =
        [(None, Some(-2)), (Some(0), Some(0)), (Some(-2), Some(2)), (Some(1), Some(-2))]
            .map(|(start, limit)| (start, limit, None, false))
            .to_vec();
    for guard in [None, Some((IntCond::Ne, 0)), Some((IntCond::Sgt, 1))] {
        bounds.extend([None, Some(0), Some(1)].map(|start| (start, None, guard, false)));
        bounds.extend([Some(0), Some(1)].map(|start| (start, None, guard, true)));
    }
    let mut cases = Vec::new();
    for (start, limit, guard, is_limit_raised) in bounds {
        for step in [1, -1, 2, -4, 3] {
            for test in [IntCond::Ne, IntCond::Eq, IntCond::Sgt] {
                cases.extend((0..4).map(|bits| {
                    let (tests_next, volatile) = (bits & 1 != 0, bits & 2 != 0);
                    LoopParameters {
                        step,
                        test,
                        tests_next,
                        guard,
                        is_limit_raised,
                        volatile,
                        start,
                        limit,
                    }
                }));
            }
        }
    }
    cases
}

#[test]
fn small_counted_loops_keep_their_trip_counts() {
    /// Exceeds the trace length of every loop here whose counter does not wrap.
    const MAX_TRACE_LENGTH: usize = 16;
    let mut hardware_loop_count = 0;
    for parameters in enumerate_loop_parameters() {
        let original = build_counted_loop(parameters).function;
        let prepared = [&HARDWARE_LOOP_TARGET, &POST_INCREMENT_TARGET].map(|cost_info| {
            build_counted_loop(parameters).run_prepare(OptLevel::Speed, cost_info).0
        });
        let values = |constant: Option<i32>| if constant.is_some() { 0..=0 } else { -2..=2 };
        for start in values(parameters.start) {
            for limit in values(parameters.limit) {
                let arguments = [start as u32, limit as u32, 0x1000];
                let expected = interpreter::interpret(&original, &arguments, MAX_TRACE_LENGTH);
                // A loop with non-volatile stores is assumed not to wrap around the address space.
                for function in prepared
                    .iter()
                    .filter(|_| parameters.volatile || expected.len() < MAX_TRACE_LENGTH)
                {
                    let actual = interpreter::interpret(function, &arguments, MAX_TRACE_LENGTH);
                    assert_eq!(actual, expected, "{parameters:?} from {start} to {limit}");
                }
            }
        }
        let is_hardware_loop_test =
            |value| matches!(prepared[0].op(value), Op::ICmp(IntCond::Ugt | IntCond::Ule));
        hardware_loop_count += usize::from(prepared[0].values().any(is_hardware_loop_test));
    }
    assert!(hardware_loop_count > 200, "only {hardware_loop_count} loops became hardware loops");
}
