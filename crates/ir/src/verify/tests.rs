//! Violates, one at a time, the structural invariants that the readers cannot violate.

use smallvec::smallvec;

use crate::{
    Block, CallConv, Function, FunctionDecl, Global, GlobalKind, Module, Op, Param, Signature,
    Type, Value,
};

/// `b0(x): sum = add x, x; jump -> b1(sum)` and `b1(y): return y`.
struct TestFunction {
    function: Function,
    blocks: [Block; 2],
    sum: Value,
    jump: Value,
}

/// Builds the test function, applies `mutate` and returns the verifier's result.
fn verify_mutated(mutate: impl FnOnce(&mut TestFunction)) -> Result<(), String> {
    let i32_param = Param::new(Type::I32);
    let signature = Signature {
        conv: CallConv::C,
        params: smallvec![i32_param],
        result: i32_param,
        fixed_param_count: None,
    };
    let declaration = FunctionDecl {
        type_hash: None,
        signature,
        attributes: Default::default(),
        personality: None,
        defined: true,
    };
    let mut module = Module::default();
    let id = module.globals.push(Global::new([].into(), GlobalKind::Function(declaration.into())));

    let mut function = Function::default();
    let blocks = [function.create_block(), function.create_block()];
    let [x, y] = blocks.map(|block| function.add_param(block, Type::I32));
    let sum = function.create_inst(Op::Add, Type::I32, &[x, x]);
    let jump = function.create_inst(Op::Jump, Type::Void, &[]);
    let exit = function.create_inst(Op::Return, Type::Void, &[y]);
    for (block, value) in [(0, sum), (0, jump), (1, exit)] {
        function.append_inst(blocks[block], value);
    }
    function.add_edge(blocks[0], blocks[1], &[sum], 0);

    let mut fixture = TestFunction { function, blocks, sum, jump };
    mutate(&mut fixture);
    super::verify_function(&module, id, &fixture.function).map_err(|error| error.to_string())
}

#[track_caller]
fn assert_rejected(expected_message: &str, mutate: impl FnOnce(&mut TestFunction)) {
    let message = verify_mutated(mutate).unwrap_err();
    assert!(message.contains(expected_message), "{message}");
}

#[test]
fn accepts_valid_function() {
    assert_eq!(verify_mutated(|_| {}), Ok(()));
}

#[test]
fn rejects_invalid_blocks() {
    assert_rejected("cannot be empty", |fixture| _ = fixture.function.create_block());
    assert_rejected("one terminator", |fixture| fixture.function.remove_inst(fixture.jump));
    assert_rejected("those of the function", |fixture| {
        _ = fixture.function.add_param(fixture.blocks[0], Type::I8)
    });
}

#[test]
fn rejects_invalid_edges() {
    assert_rejected("wrong number of edges", |fixture| {
        fixture.function.clear_edges(fixture.blocks[0])
    });
    assert_rejected("for each parameter", |fixture| {
        fixture.function.set_edge_args(fixture.blocks[0], 0, &[])
    });
    assert_rejected("other than the entry block", |fixture| {
        fixture.function.edges_mut(fixture.blocks[0])[0].target = fixture.blocks[0]
    });
}

#[test]
fn rejects_invalid_values() {
    assert_rejected("may not have been defined", |fixture| {
        fixture.function.remove_inst(fixture.sum)
    });
    assert_rejected("cannot have these operands", |fixture| {
        fixture.function.inst_mut(fixture.sum).op = Op::AddMultiword
    });
    assert_rejected("cannot have these operands", |fixture| {
        _ = fixture.function.intern_constant(Op::Int(256), Type::I8)
    });
}
