//! The IR verifier. Checks that globals and source functions are well formed, so that later passes
//! can assume it.
//!
//! After [`verify_function`], each block ends in its only terminator and has the edges that the
//! terminator requires, each operation has operands of the right number and types, edge arguments
//! match their targets' parameters, and in reachable blocks each use is dominated by its
//! definition.

mod control_flow;
mod globals;
mod intrinsics;
#[cfg(test)]
mod tests;
mod types;

pub use globals::verify_globals;
pub use types::{verify_instruction, verify_operation};

use crate::analysis::ControlFlow;
use crate::{Function, GlobalId, Module, Op, TailCall, Type, Value, print};

/// A formatted verification failure.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("invalid IR: {0}")]
pub struct Error(String);

/// The message for a violated invariant, and the offending instruction if there is one.
struct VerifierError(&'static str, Option<Value>);

/// `Err` holds the message for the violated invariant.
type CheckResult = Result<(), &'static str>;

#[inline]
fn require(condition: bool, message: &'static str) -> CheckResult {
    if condition { Ok(()) } else { Err(message) }
}

/// Checks the body of the function `id`.
pub fn verify_function(module: &Module, id: GlobalId, function: &Function) -> Result<(), Error> {
    verify_and_analyze_function(module, id, function).map(drop)
}

/// Like [`verify_function`], and returns the control-flow analyses that the check computed.
pub fn verify_and_analyze_function(
    module: &Module,
    id: GlobalId,
    function: &Function,
) -> Result<ControlFlow, Error> {
    check_function(module, id, function).map_err(|error| format_error(module, function, error))
}

/// Checks only terminators, edges and dominance, whose invariants also hold for legal functions.
pub fn verify_control_flow(module: &Module, function: &Function) -> Result<(), Error> {
    control_flow::check_control_flow(function)
        .map(drop)
        .map_err(|error| format_error(module, function, error))
}

fn format_error(
    module: &Module,
    function: &Function,
    VerifierError(message, value): VerifierError,
) -> Error {
    match value {
        Some(value) => {
            Error(format!("{message}: `{}`", print::display_instruction(module, function, value)))
        }
        None => Error(message.into()),
    }
}

fn check_function(
    module: &Module,
    id: GlobalId,
    function: &Function,
) -> Result<ControlFlow, VerifierError> {
    let declaration = module.globals[id].as_function().filter(|_| function.block_count() > 0);
    let declaration =
        declaration.ok_or(VerifierError("a body needs a function and a block", None))?;
    let signature = &declaration.signature;
    let arguments = function.params(function.entry()).iter().map(|&param| function.ty(param));
    require(
        arguments.eq(signature.params.iter().map(|param| param.ty)),
        "the entry block's parameters must be those of the function",
    )
    .map_err(|message| VerifierError(message, None))?;

    let check_in_context = |value| match function.get_op_and_operands(value) {
        (Op::Return, result) => require(
            result.first().map_or(Type::Void, |&result| function.ty(result)) == signature.result.ty,
            "a function must return a value of its result type",
        ),
        (Op::LandingPad(_) | Op::Resume, _) => {
            require(declaration.personality.is_some(), "handling exceptions needs a personality")
        }
        (Op::Intrinsic(crate::Intrinsic::VaStart), _) => {
            require(signature.fixed_param_count.is_some(), "`va_start` needs a variadic function")
        }
        (Op::Call(call), _) if function.calls[call].tail == TailCall::Required => {
            let callee_params = function.calls[call].signature.params.iter();
            require(
                callee_params
                    .map(|param| param.ty)
                    .eq(signature.params.iter().map(|param| param.ty)),
                "a `musttail` call must have the caller's parameter types",
            )
        }
        (Op::Global(global, _), _) => require(module.globals.is_valid(global), "no such global"),
        _ => Ok(()),
    };
    for value in function.values() {
        if function.get_parent_block(value).is_some() || function.op(value).is_constant() {
            verify_instruction(&module.types, function, value)
                .and_then(|()| check_in_context(value))
                .map_err(|message| VerifierError(message, Some(value)))?;
        }
    }
    let control_flow = control_flow::check_control_flow(function)?;
    if !function.landing_pads.is_empty() {
        control_flow::check_invoke_results(function, &control_flow)?;
    }
    Ok(control_flow)
}
