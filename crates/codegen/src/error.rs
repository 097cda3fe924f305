//! Code generation errors and warnings. The module driver adds the function's name.

use halfword_ir::{DebugLoc, GlobalId};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// Valid input that requires a feature that Halfword or the CPU lacks. The text names the
    /// construct.
    #[error("{0} is not supported")]
    Unsupported(String),
    /// Input that violates a rule or exceeds a limit.
    #[error("{0}")]
    Invalid(String),
    /// A verifier or the register allocation checker detected a compiler bug.
    #[error("internal error: {0}")]
    Internal(String),
    /// Code that cannot be assembled or laid out, optionally with a location in assembly text.
    #[error(transparent)]
    Assembly(#[from] halfword_mc::Error),
    /// Machine IR text that is malformed or invalid at `line`, whose number is `line_number`.
    #[error("{message}")]
    MachineIrText { line_number: usize, line: String, message: String },
    /// Not a failure: the pipeline has ended after the pass that
    /// [`Options::pass_selection`](crate::Options::pass_selection) names, with this machine IR.
    #[error("the pipeline was stopped")]
    Stopped(String),
    /// An error that the source instruction at `location` caused. `cause` has no location.
    #[error("{cause}")]
    Located { location: DebugLoc, cause: Box<Error> },
}

impl Error {
    pub fn unsupported(construct: impl Into<String>) -> Error {
        Error::Unsupported(construct.into())
    }

    /// Attributes the error to the instruction at `location`, unless it has a location already.
    pub fn with_location(self, location: DebugLoc) -> Error {
        if location == DebugLoc::NONE || matches!(self, Error::Located { .. }) {
            return self;
        }
        Error::Located { location, cause: Box::new(self) }
    }

    /// The source instruction that caused the error, if that is known.
    pub fn get_location(&self) -> DebugLoc {
        if let Error::Located { location, .. } = *self { location } else { DebugLoc::NONE }
    }

    /// Whether layout failed because no available form of a branch reaches its target.
    pub fn is_branch_out_of_range(&self) -> bool {
        matches!(self.get_cause(), Error::Assembly(cause) if cause.is_branch_out_of_range())
    }

    /// The error without its location.
    pub fn get_cause(&self) -> &Error {
        match self {
            Error::Located { cause, .. } => cause,
            _ => self,
        }
    }
}

/// A diagnostic that does not stop the compilation.
#[derive(Debug)]
pub struct Warning {
    pub kind: WarningKind,
    /// The function that causes it, if any one does.
    pub function: Option<GlobalId>,
    pub cause: Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WarningKind {
    /// From inline assembly or module assembly.
    Assembly,
    /// A call of a function with C's `warning` attribute.
    Attribute,
}

/// Why a module could not be compiled. `E` is the reader's error.
#[derive(Debug)]
pub enum Failure<E> {
    Read(E),
    /// With the function or variable that caused the error, if there is one.
    Compile(Option<GlobalId>, Error),
}

impl<E> Failure<E> {
    pub(crate) fn in_global(global: GlobalId, error: Error) -> Self {
        Failure::Compile(Some(global), locate_statement(error).1)
    }

    pub(crate) fn in_module(error: Error) -> Self {
        let (function, error) = locate_statement(error);
        Failure::Compile(function, error)
    }
}

/// If inline assembly caused `error`, returns its function and adds the statement's location.
pub(crate) fn locate_statement(error: Error) -> (Option<GlobalId>, Error) {
    let site = match error.get_cause() {
        Error::Assembly(cause) => cause.location.as_ref().and_then(|location| location.site),
        _ => None,
    };
    let Some(site) = site else { return (None, error) };
    (Some(GlobalId::from_u32(site.function)), error.with_location(DebugLoc(site.location)))
}
