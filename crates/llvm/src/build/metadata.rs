//! The metadata kinds that affect code generation. Debug information is handled in
//! [`debug`](super::debug).

use std::borrow::Cow;

use halfword_ir::{Global, GlobalId};

use super::Constant;
use crate::error::{Error, Result};

/// An operand of a metadata tuple.
#[derive(Clone, Debug)]
pub enum TupleOperand<'a> {
    Int(u64),
    String(Cow<'a, [u8]>),
    /// A node, by its reader-assigned ID.
    Node(u32),
    /// The address of a global.
    Global(GlobalId),
    Other,
}

impl TupleOperand<'_> {
    pub fn from_constant(constant: &Constant) -> Self {
        let global = || constant.as_global().map(TupleOperand::Global);
        constant.as_int().map(TupleOperand::Int).or_else(global).unwrap_or(TupleOperand::Other)
    }
}

pub(super) const FLAGS: &[u8] = b"llvm.module.flags";
pub const TYPE_HASH: &[u8] = b"kcfi_type";
pub(super) const PRODUCERS: &[u8] = b"llvm.ident";
pub(super) const COMMAND_LINES: &[u8] = b"llvm.commandline";
pub(super) const DEPENDENT_LIBRARIES: &[u8] = b"llvm.dependent-libraries";
pub(super) const LINKER_OPTIONS: &[u8] = b"llvm.linker.options";
const ASSOCIATED: &[u8] = b"associated";
const EXCLUDE: &[u8] = b"exclude";

/// The maximum operand count of a relevant tuple, excluding branch weights. Readers treat a longer
/// tuple as empty, since it would be decoded again at each use.
pub const MAX_TUPLE_OPERANDS: usize = 4;

/// Whether the named metadata `name` contributes to the module.
pub fn is_used_named_metadata(name: &[u8]) -> bool {
    matches!(name, FLAGS | PRODUCERS | COMMAND_LINES | DEPENDENT_LIBRARIES | LINKER_OPTIONS)
}

/// Whether an attachment of this kind affects the section of a variable.
pub fn is_section_attachment(kind: &[u8]) -> bool {
    matches!(kind, ASSOCIATED | EXCLUDE)
}

/// Applies `node`, a [section attachment](is_section_attachment), to `variable`.
pub fn apply_section_attachment(variable: &mut Global, kind: &[u8], node: &[TupleOperand]) {
    match (kind, node) {
        (EXCLUDE, _) => variable.is_excluded = true,
        (_, [TupleOperand::Global(target)]) => variable.associated = Some(Some(*target)),
        _ => variable.associated = Some(None),
    }
}

/// The Language Reference defines section attachments only for variables.
pub fn check_function_attachment(kind: &[u8]) -> Result<()> {
    match is_section_attachment(kind) {
        true => Err(Error::unsupported(format_args!("`!{}` on a function", kind.escape_ascii()))),
        false => Ok(()),
    }
}

/// The branch weights in a `!prof` node; empty for any other kind of profile node.
pub fn get_branch_weights(node: &[TupleOperand]) -> Vec<u32> {
    let weight = |operand: &TupleOperand| match *operand {
        TupleOperand::Int(weight) => Some(weight.try_into().unwrap_or(u32::MAX)),
        _ => None,
    };
    match node {
        [TupleOperand::String(kind), operands @ ..] if **kind == *b"branch_weights" => {
            operands.iter().filter_map(weight).collect()
        }
        _ => Vec::new(),
    }
}

/// The hash in a `!kcfi_type` node.
pub fn get_type_hash(node: &[TupleOperand]) -> Result<u32> {
    match *node {
        [TupleOperand::Int(hash)] => Ok(hash as u32),
        _ => Err(Error::new("`!kcfi_type` has to hold one integer")),
    }
}

/// The string that a node starts with, such as a register's name.
pub fn get_first_string(node: &[TupleOperand]) -> Option<Box<[u8]>> {
    match node {
        [TupleOperand::String(text), ..] => Some((**text).into()),
        _ => None,
    }
}
