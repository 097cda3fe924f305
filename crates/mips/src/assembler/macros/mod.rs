//! Assembler macros: instruction aliases and short instruction sequences.
//!
//! Each expands to further statements, the same ones as in GNU as unless a comment says otherwise.

mod arithmetic;
mod branches;
mod memory;

use halfword_mc::{Imm, PhysReg, Reg, RelocationSpecifier};

use self::branches::BranchCondition;
use super::matcher::Argument::{self, *};
use super::matcher::{get_candidates, match_instruction};
use super::{Dialect, Parser};
use crate::isa::{Inst, Op, OperandKind, build, reg};

const ZERO: Argument = General(reg::ZERO);

const ALIASES: [(&str, &str); 6] = [
    ("l.s", "lwc1"),
    ("l.d", "ldc1"),
    ("s.s", "swc1"),
    ("s.d", "sdc1"),
    ("ror", "rotr"),
    ("rorv", "rotrv"),
];

fn int_argument(value: i32) -> Argument {
    Value(Imm::Int(value))
}

/// Whether a third operand would be a trap code, so that `teq $2, 5` must not become `teq $2, $2,
/// 5`.
fn has_optional_code(name: &str) -> bool {
    get_candidates(name).iter().any(|opcode| opcode.op.has_operand(OperandKind::Code))
}

pub(super) struct MacroExpander<'s, 'a> {
    dialect: &'s Dialect,
    parser: &'s mut Parser<'a>,
    /// The expansion so far, including the `nop`s of `.set reorder`.
    insts: Vec<Inst>,
}

/// The error is the reason for rejecting a statement, or `None` if no form matches its operands.
type ExpansionResult<T = ()> = Result<T, Option<&'static str>>;

impl<'s, 'a> MacroExpander<'s, 'a> {
    pub fn new(dialect: &'s Dialect, parser: &'s mut Parser<'a>) -> Self {
        MacroExpander { dialect, parser, insts: Vec::new() }
    }

    pub fn expand(mut self, name: &str, arguments: &[Argument]) -> Result<Vec<Inst>, String> {
        self.expand_statement(name, arguments).map(|()| self.insts).map_err(|reason| match reason {
            Some(reason) => format!("`{name}` {reason}"),
            None if get_candidates(name).is_empty() => {
                format!("no instruction or macro `{name}` takes these operands")
            }
            None => format!("`{name}` cannot take these operands"),
        })
    }

    /// Appends a native instruction, and under `.set reorder` a `nop` for its delay slot.
    fn emit_native(&mut self, name: &str, arguments: &[Argument]) -> ExpansionResult {
        let inst = match_instruction(name, arguments).ok_or(None)?;
        self.insts.push(inst);
        if self.dialect.options.fills_delay_slots && inst.op.op.encoding().has_delay_slot() {
            self.insts.push(build::nullary(Op::Nop));
        }
        Ok(())
    }

    /// Appends a branch over its delay slot and `skipped_count` further instructions. The caller
    /// fills the delay slot.
    fn emit_skip(
        &mut self,
        branch: &str,
        tested: &[Argument],
        skipped_count: usize,
    ) -> ExpansionResult {
        // No instruction of the expansion has been emitted, so the label is at its start.
        let (label, addend) =
            (self.parser.bind_new_label(), 4 * (self.insts.len() + 2 + skipped_count) as i32);
        let target = Value(Imm::Label { label, addend, specifier: RelocationSpecifier::NONE });
        self.insts.push(match_instruction(branch, &[tested, &[target]].concat()).ok_or(None)?);
        Ok(())
    }

    fn get_temporary(&self) -> ExpansionResult<PhysReg> {
        (self.dialect.options.has_temporary)
            .then_some(reg::AT)
            .ok_or(Some("needs `$at` for these operands, after `.set noat`"))
    }

    /// Returns `argument` as a register, loading it into `$at` if it is a non-zero constant.
    fn force_into_register(&mut self, argument: Argument) -> ExpansionResult<Argument> {
        match argument {
            Value(Imm::Int(0)) => Ok(ZERO),
            Value(Imm::Int(value)) => {
                let at = self.get_temporary()?;
                self.insts.extend(build::load_word(at.into(), value));
                Ok(General(at))
            }
            _ => Ok(argument),
        }
    }

    fn expand_statement(&mut self, name: &str, arguments: &[Argument]) -> ExpansionResult {
        let name = ALIASES.iter().find(|alias| alias.0 == name).map_or(name, |alias| alias.1);
        match (name, arguments) {
            ("j", [Value(_)]) if self.dialect.is_pic => return self.emit_native("b", arguments),
            ("jal", _) if self.dialect.is_pic => return self.expand_pic_call(arguments),
            _ if self.emit_native(name, arguments).is_ok() => return Ok(()),
            _ => {}
        }
        match (name, arguments) {
            ("j", [General(_)]) => self.emit_native("jr", arguments),
            ("jal", [General(_), ..]) => self.emit_native("jalr", arguments),
            ("di" | "ei", []) => self.emit_native(name, &[ZERO]),
            // These accept an unsigned 16-bit immediate, which the instruction still sign-extends.
            ("addi" | "addiu" | "slti" | "sltiu", &[result, left, Value(Imm::Int(bits))]) => {
                let bits = u16::try_from(bits).map_err(|_| None)?;
                self.emit_native(name, &[result, left, int_argument(bits.cast_signed().into())])
            }
            ("li" | "la", &[General(result), Value(Imm::Int(value))]) => {
                self.insts.extend(build::load_word(Reg::from(result), value));
                Ok(())
            }
            ("la", &[General(result), Value(address)]) => {
                self.expand_load_address(result, address, reg::ZERO)
            }
            ("la", &[General(result), Address(offset, base)]) => {
                self.expand_load_address(result, offset, base)
            }
            (
                "seq" | "sne" | "sgt" | "sgtu" | "sge" | "sgeu" | "sle" | "sleu",
                &[result, left, right],
            ) => self.expand_comparison(name, result, left, right),
            ("abs", &[result, source]) => self.expand_absolute_value(result, source),
            ("rol", &[result, source, amount]) => self.expand_left_rotation(result, source, amount),
            ("mulo" | "mulou", &[result, left, right]) => {
                self.expand_checked_multiply(name == "mulo", result, left, right)
            }
            (
                "ulw" | "usw" | "ulh" | "ulhu" | "ush" | "ld" | "sd",
                &[General(register), address],
            ) => {
                let (offset, base) = match address {
                    Address(offset, base) => (offset, base),
                    Value(address) => (address, reg::ZERO),
                    _ => return Err(None),
                };
                self.expand_split_access(name, register, offset, base)
            }
            ("beq" | "bne" | "beql" | "bnel", &[left, right, target]) => {
                let right = self.force_into_register(right)?;
                self.emit_native(name, &[left, right, target])
            }
            ("beqzl" | "bnezl", &[tested, target]) => {
                self.emit_native(&name.replace('z', ""), &[tested, ZERO, target])
            }
            (_, &[left, right, target])
                if let Some(condition) = BranchCondition::from_mnemonic(name) =>
            {
                self.expand_compare_and_branch(condition, [left, right], target)
            }
            ("div" | "divu" | "rem" | "remu", &[result, left, right]) => {
                self.expand_division(name, result, left, right)
            }
            (_, &[result @ General(_), left @ General(_), right]) => {
                self.expand_arithmetic(name, result, left, right)
            }
            (_, &[data_register, Address(offset, base)]) => {
                self.expand_memory_access(name, data_register, offset, base)
            }
            (_, &[data_register, Value(address)])
                if match_instruction(name, &[data_register, Address(Imm::Int(0), reg::ZERO)])
                    .is_some() =>
            {
                self.expand_memory_access(name, data_register, address, reg::ZERO)
            }
            // A destination that is also the first source may be written only once.
            (_, &[register, right]) if !name.starts_with('b') && !has_optional_code(name) => {
                self.expand_statement(name, &[register, register, right])
            }
            ("not" | "neg" | "negu" | "abs", &[register]) => {
                self.expand_statement(name, &[register, register])
            }
            _ => Err(None),
        }
    }
}
