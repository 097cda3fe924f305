//! Looks up an instruction by name in the vector table, and inserts it into the function.

use halfword_ir::{MachineOp, Op, SideEffect, Type, Value};
use smallvec::SmallVec;

use super::VectorLowering;
use super::value::{RegOperand, RegOperands, get_bank_type};
use crate::isa::operand_roles::{PRIOR_VALUE_INDEX, RegisterOperand};
use crate::isa::reg::RegBank;
use crate::isa::{self, VectorForm};

/// The decoded `code` of a [`MachineOp`] on Arm. The operands are the form's uses, then the prior
/// value, then the predicate as a word; but a contiguous load or store has its address first. A
/// form with no results and no side effects yields the predicate that it sets.
#[derive(Clone, Copy)]
pub struct VectorOpDescriptor {
    pub form: VectorForm,
    pub subreg_indices: u8,
    pub has_prior: bool,
}

impl VectorOpDescriptor {
    pub fn decode(op: MachineOp) -> VectorOpDescriptor {
        let [low, high, subreg_indices, prior] = op.opcode.to_le_bytes();
        VectorOpDescriptor {
            form: VectorForm(u16::from_le_bytes([low, high])),
            subreg_indices,
            has_prior: prior != 0,
        }
    }

    fn encode(self) -> u32 {
        u32::from(self.form.0)
            | u32::from(self.subreg_indices) << 16
            | u32::from(self.has_prior) << 24
    }
}

/// A request for an instruction, which is matched against the forms of the vector table.
#[derive(Clone, Default)]
pub(super) struct InstRequest {
    /// Such as `vadd.i32`.
    pub name: String,
    /// A substring that the form's syntax must contain.
    pub syntax_filter: String,
    pub args: RegOperands,
    pub imm: Option<i32>,
    /// The bank of the first result, where the operands do not determine it.
    pub result_bank: Option<RegBank>,
    pub mask: Option<Value>,
    /// Supplies the inactive lanes, or the rest of a wider register.
    pub prior: Option<RegOperand>,
    /// The result is written to the subregister with this index in a register of this bank.
    pub result_subreg: Option<(RegBank, u8)>,
    /// The instruction stays ordered with other side effects, whatever its form.
    pub is_ordered: bool,
}

impl InstRequest {
    pub fn new(name: impl Into<String>, args: &[RegOperand]) -> InstRequest {
        InstRequest { name: name.into(), args: args.into(), ..InstRequest::default() }
    }

    pub fn with_imm(self, imm: i32) -> InstRequest {
        InstRequest { imm: Some(imm), ..self }
    }

    pub fn with_syntax_filter(self, syntax_filter: impl Into<String>) -> InstRequest {
        InstRequest { syntax_filter: syntax_filter.into(), ..self }
    }

    pub fn with_result_bank(self, bank: RegBank) -> InstRequest {
        InstRequest { result_bank: Some(bank), ..self }
    }

    pub fn with_mask(self, mask: Option<Value>) -> InstRequest {
        InstRequest { mask, ..self }
    }

    /// Writes the result to `subreg_index` of a register of `bank`, whose other subregisters come
    /// from `prior`.
    pub fn with_result_subreg(
        self,
        bank: RegBank,
        subreg_index: u32,
        prior: Option<RegOperand>,
    ) -> InstRequest {
        InstRequest { result_subreg: Some((bank, subreg_index as u8)), prior, ..self }
    }
}

/// Yields each of `ports` once per register that it has.
fn iter_registers(ports: &[RegisterOperand]) -> impl Iterator<Item = &RegisterOperand> {
    ports.iter().flat_map(|port| std::iter::repeat_n(port, port.count.into()))
}

impl VectorLowering<'_> {
    fn find_form(&self, request: &InstRequest) -> Option<VectorForm> {
        let (mnemonic, types) = request.name.split_once('.').unwrap_or((&request.name, ""));
        let candidates = VectorForm::find_by_mnemonic(mnemonic, self.features)
            .filter(|&(_, form_types)| form_types == types);
        candidates.map(|(form, _)| form).find(|&form| {
            let ports = form.get_operand_roles();
            iter_registers(&ports.uses)
                .map(|port| port.bank)
                .eq(request.args.iter().map(|arg| arg.bank))
                && ports.has_immediate == request.imm.is_some()
                && request.imm.is_none_or(|imm| form.accepts_immediate(imm))
                && request
                    .result_bank
                    .is_none_or(|bank| ports.defs.first().map(|port| port.bank) == Some(bank))
                && !(request.prior.is_some() && ports.has_tied_def())
                && form.syntax().contains(&request.syntax_filter)
                && self.features.contains(form.features())
        })
    }

    /// Emits `request` and returns its results, or `None` if the subtarget has no matching form.
    pub(super) fn emit_request_results(&mut self, mut request: InstRequest) -> Option<RegOperands> {
        let form = self.find_form(&request)?;
        let (ports, inst) = (form.get_operand_roles(), form.build_inst());
        let is_undefined = |reg: &RegOperand| self.ir.op(reg.value) == Op::Undef;
        request.prior = request.prior.filter(|prior| !is_undefined(prior));
        let (mut operands, mut subreg_indices) = (SmallVec::<[Value; 6]>::new(), 0);
        for (port, &arg) in iter_registers(&ports.uses).zip(&request.args) {
            // A register list uses fixed registers, which copies fill. Tying a subregister would
            // tie its whole super-register.
            let is_updated = ports.is_tied(port) && !form.syntax().starts_with("vmov");
            let arg =
                if port.count > 1 || is_updated { self.copy_to_whole_register(arg)? } else { arg };
            subreg_indices |= arg.subreg_index << (2 * port.index);
            operands.push(arg.value);
        }
        if let Some(prior) = request.prior {
            operands.push(self.copy_to_whole_register(prior)?.value);
        }
        operands.extend(request.mask);
        subreg_indices |= request
            .result_subreg
            .map_or(0, |(_, subreg_index)| subreg_index << (2 * PRIOR_VALUE_INDEX));

        let is_store = request.name.starts_with("vst");
        let effect = match inst.op.op {
            isa::Op::VectorTransfer if is_store => {
                operands.swap(0, 1);
                SideEffect::Store
            }
            isa::Op::VectorTransfer => SideEffect::Load,
            _ if request.is_ordered || is_store || request.name.starts_with("vld") => {
                SideEffect::Any
            }
            _ => SideEffect::None,
        };
        let descriptor =
            VectorOpDescriptor { form, subreg_indices, has_prior: request.prior.is_some() };
        let (imm, is_masked) = (request.imm.unwrap_or(0), request.mask.is_some());
        let op = Op::Machine(MachineOp { opcode: descriptor.encode(), imm, effect, is_masked });
        let mut banks: SmallVec<[RegBank; 4]> =
            iter_registers(&ports.defs).map(|port| port.bank).collect();
        match request.result_subreg {
            Some((bank, _)) => banks[0] = bank,
            None if ports.has_tied_def() && self.ir.ty(operands[0]) == Type::V128 => {
                banks[0] = RegBank::Quad
            }
            None if banks.is_empty() && effect == SideEffect::None => banks.push(RegBank::Core),
            None => {}
        }
        let ty = match banks[..] {
            [] => Type::Void,
            [bank] => get_bank_type(bank),
            _ => Type::Tuple,
        };
        let value = self.emit(op, ty, &operands);
        let results: RegOperands = (0..)
            .zip(banks)
            .map(|(result_index, bank)| match ty {
                Type::Tuple => RegOperand::new(
                    self.emit(Op::Result(result_index), get_bank_type(bank), &[value]),
                    bank,
                ),
                _ => RegOperand::new(value, bank),
            })
            .collect();
        self.requests.extend(results.first().map(|first| (first.value, request)));
        Some(results)
    }

    /// Re-emits the definition of `result` under the predicate `mask`, taking the inactive lanes
    /// from `inactive`.
    pub(super) fn reemit_predicated(
        &mut self,
        result: RegOperand,
        mask: Value,
        inactive: RegOperand,
    ) -> Option<RegOperand> {
        let is_unpredicated = |call: &&InstRequest| {
            call.mask.is_none() && call.prior.is_none() && call.result_subreg.is_none()
        };
        let request = self.requests.get(&result.value).filter(is_unpredicated)?.clone();
        let form = self.find_form(&request)?;
        let is_plain = self.ir.op(result.value).is_pure() && self.ir.ty(result.value) == Type::V128;
        if !is_plain || !form.is_predicable() || form.predicate_use() != isa::PredicateUse::None {
            return None;
        }
        let prior = match form.get_operand_roles().has_tied_def() {
            true => (request.args[0].value == inactive.value).then_some(None)?,
            false => Some(inactive),
        };
        self.emit_request(InstRequest { mask: Some(mask), prior, ..request })
    }

    /// Emits `request` and returns its first result.
    pub(super) fn emit_request(&mut self, request: InstRequest) -> Option<RegOperand> {
        self.emit_request_results(request)?.first().copied()
    }

    pub(super) fn emit_named(
        &mut self,
        name: impl Into<String>,
        args: &[RegOperand],
    ) -> Option<RegOperand> {
        self.emit_request(InstRequest::new(name, args))
    }

    /// Like [`Self::emit_request_results`], but uses a core register for the last operand if it is
    /// a splat and Helium has such a form.
    pub(super) fn emit_with_scalar_operand(&mut self, request: InstRequest) -> Option<RegOperands> {
        let word = request.args.last().and_then(|last| last.splat).filter(|_| self.is_helium);
        let with_word = word
            .filter(|_| request.args.len() > 1 && request.name.contains('.'))
            .and_then(|word| {
                let mut request = request.clone();
                *request.args.last_mut()? = RegOperand::from_word(word);
                self.emit_request_results(request)
            });
        with_word.or_else(|| self.emit_request_results(request))
    }
}
