//! The defs, uses and tied operands of a vector form, derived from its syntax.
//!
//! In compiled code an operand may be a super-register, from which [`Opcode::parts`](super::Opcode)
//! selects a subregister. A form without the use `b` may hold its first def's prior value there,
//! which supplies the subregisters or lanes that it does not write.

use halfword_mc::table::OperandPosition;
use halfword_mc::{InstProperties, PhysReg, TiedOperands};
use smallvec::SmallVec;

use super::encoding::{Encoding, OperandField, RegisterField};
use super::reg::{self, RegBank};
use super::{Inst, Op, VectorForm, VptPredicate};

/// The index of the use that may hold a prior value.
pub const PRIOR_VALUE_INDEX: usize = 3;

/// One register operand, or a list of them.
#[derive(Clone, Copy, Debug)]
pub struct RegisterOperand {
    /// An index into the instruction's `defs` or `uses`.
    pub index: u8,
    pub bank: RegBank,
    /// A bit for each register number that is allowed.
    pub allowed: u32,
    pub count: u8,
    pub stride: u8,
}

#[derive(Debug)]
pub struct OperandRoles {
    pub defs: SmallVec<[RegisterOperand; 2]>,
    /// In the order of the syntax.
    pub uses: SmallVec<[RegisterOperand; 4]>,
    pub has_immediate: bool,
    properties: InstProperties,
    /// Indexed by whether there is a prior value, then by whether the base is written back.
    ties: [[Vec<TiedOperands>; 2]; 2],
}

impl OperandRoles {
    pub(super) fn new(
        encoding: &Encoding,
        is_early_clobber: bool,
        has_side_effects: bool,
    ) -> OperandRoles {
        let (mut defs, mut uses) =
            (SmallVec::<[RegisterOperand; 2]>::new(), SmallVec::<[RegisterOperand; 4]>::new());
        let (mut encoding_ties, mut has_immediate) = (Vec::new(), false);
        for operand in &encoding.row.operands {
            let (field, count, stride) = match *operand {
                OperandField::Register(field) | OperandField::NeonAddress { base: field, .. } => {
                    (field, 1, 1)
                }
                OperandField::MveAddress { base, .. } => (base, 1, 1),
                OperandField::Tuple { first, count, stride, lanes } => {
                    has_immediate |= lanes.is_indexed();
                    (first, count, stride)
                }
                _ => {
                    has_immediate |= matches!(operand, OperandField::Immediate(_));
                    continue;
                }
            };
            let operand_role = RegisterOperand::new(field, count, stride);
            match field.position.0.checked_sub(OperandPosition::FIRST_USE.0) {
                Some(index) if uses.iter().any(|existing| existing.index == index) => {}
                Some(index) => uses.push(RegisterOperand { index, ..operand_role }),
                None if defs.iter().any(|existing| existing.index == field.position.0) => {}
                None => {
                    defs.push(RegisterOperand { index: field.position.0, ..operand_role });
                    if let Some(source) = field.tied.0.checked_sub(OperandPosition::FIRST_USE.0) {
                        uses.push(RegisterOperand { index: source, ..operand_role });
                        // A list has fixed registers, so the allocator need not tie them.
                        encoding_ties.extend((operand_role.count == 1).then_some(TiedOperands {
                            def_index: field.position.0,
                            use_index: source,
                        }));
                    }
                }
            }
        }
        let base = uses
            .iter()
            .find(|source| source.index == 0)
            .filter(|_| encoding.indexing.writes_back());
        defs.extend(
            base.map(|&base| RegisterOperand { index: OperandPosition::UPDATED_BASE.0, ..base }),
        );
        let mut properties = InstProperties::empty();
        properties.set(InstProperties::LOAD, encoding.mnemonic.base.starts_with("vld"));
        properties.set(InstProperties::STORE, encoding.mnemonic.base.starts_with("vst"));
        properties.set(InstProperties::EARLY_CLOBBER, is_early_clobber);
        properties.set(InstProperties::SIDE_EFFECTS, has_side_effects);
        let allows_prior_value =
            uses.iter().all(|source| usize::from(source.index) != PRIOR_VALUE_INDEX);
        let ties = [false, allows_prior_value].map(|has_prior| {
            [false, true].map(|writes_back| {
                let prior = has_prior
                    .then_some(TiedOperands { def_index: 0, use_index: PRIOR_VALUE_INDEX as u8 });
                let base = writes_back.then_some(TiedOperands { def_index: 2, use_index: 0 });
                encoding_ties.iter().copied().chain(prior).chain(base).collect()
            })
        });
        OperandRoles { defs, uses, has_immediate, properties, ties }
    }

    /// Whether the first def is tied to a use.
    pub fn has_tied_def(&self) -> bool {
        self.ties[0][0].iter().any(|tie| tie.def_index == 0)
    }

    /// Whether a def is tied to `source`.
    pub fn is_tied(&self, source: &RegisterOperand) -> bool {
        self.ties[0][0].iter().any(|tie| tie.use_index == source.index)
    }

    pub(super) fn get_tied_operands(&'static self, inst: &Inst) -> &'static [TiedOperands] {
        let has_prior = inst.uses[PRIOR_VALUE_INDEX].is_some();
        &self.ties[usize::from(has_prior)][usize::from(inst.op.indexing.writes_back())]
    }

    pub(super) fn get_properties(&self, inst: &Inst) -> InstProperties {
        let is_predicated = inst.op.vpt_predicate != VptPredicate::Outside;
        self.properties
            | if is_predicated { InstProperties::SIDE_EFFECTS } else { InstProperties::empty() }
    }

    /// Whether the defs of `inst` are distinct and satisfy the form's early-clobber constraint.
    pub(super) fn is_predictable(&self, inst: &Inst) -> bool {
        let [first, second, _] = inst.defs;
        let mut untied = self.uses.iter().filter(|source| !self.is_tied(source));
        let overlaps =
            untied.any(|source| [first, second].contains(&inst.uses[usize::from(source.index)]));
        (second.is_none() || first != second)
            && !(overlaps && self.properties.contains(InstProperties::EARLY_CLOBBER))
    }
}

impl RegisterOperand {
    /// Pairs of consecutive D registers count as Q registers.
    fn new(field: RegisterField, count: u8, stride: u8) -> RegisterOperand {
        let operand_role = RegisterOperand {
            index: 0,
            bank: field.bank.unwrap_or(RegBank::Core),
            allowed: field.allowed,
            count,
            stride,
        };
        match (operand_role.bank, count % 2, stride) {
            (RegBank::Double, 0, 1) => RegisterOperand {
                bank: RegBank::Quad,
                allowed: 0xffff,
                count: count / 2,
                ..operand_role
            },
            _ => operand_role,
        }
    }

    /// Returns the subregister of `super_register` at `subregister_index` in this operand's bank.
    fn get_subregister(self, super_register: PhysReg, subregister_index: u8) -> PhysReg {
        let mut parts = self.bank.iter_registers(reg::get_units(super_register));
        if self.bank == RegBank::Core {
            super_register
        } else {
            parts.nth(subregister_index.into()).unwrap_or(super_register)
        }
    }
}

/// Whether `op` is encoded by the vector table.
#[inline]
pub fn is_vector(op: Op) -> bool {
    matches!(op, Op::Vector | Op::VectorTransfer)
}

/// Replaces each super-register operand of `inst` with the subregister to encode.
pub fn resolve_subregisters(mut inst: Inst) -> Inst {
    let (roles, parts) = (inst.op.form.get_operand_roles(), std::mem::take(&mut inst.op.parts));
    let narrow = |register: &mut halfword_mc::Reg, operand_role: &RegisterOperand, source: u8| {
        if let Some(super_register) = register.as_physical() {
            *register =
                operand_role.get_subregister(super_register, parts >> (2 * source) & 3).into();
        }
    };
    for operand_role in &roles.uses {
        narrow(&mut inst.uses[usize::from(operand_role.index)], operand_role, operand_role.index);
    }
    for operand_role in &roles.defs {
        let tie = roles.ties[0][0].iter().find(|tie| tie.def_index == operand_role.index);
        let source = tie.map_or(PRIOR_VALUE_INDEX as u8, |tie| tie.use_index);
        narrow(&mut inst.defs[usize::from(operand_role.index)], operand_role, source);
    }
    inst
}

impl VectorForm {
    /// Builds an instruction of this form with no operands set.
    pub fn build_inst(self) -> Inst {
        let encoding = self.get_encoding(super::InstructionSet::Thumb);
        let mut inst = super::build::nullary(encoding.spec.op);
        (inst.op.form, inst.op.indexing) = (self, encoding.indexing);
        inst
    }

    /// Whether `value` is encodable as the form's immediate or offset.
    pub fn accepts_immediate(self, value: i32) -> bool {
        self.get_encoding(super::InstructionSet::Thumb).row.operands.iter().all(|operand| {
            match operand {
                OperandField::Immediate(number)
                | OperandField::MveAddress { offset: number, .. } => number.encode(value).is_some(),
                _ => true,
            }
        })
    }

    /// Whether this memory access can post-increment its base by `step` bytes.
    pub fn accepts_post_increment(self, step: i32) -> bool {
        match self.get_encoding(super::InstructionSet::Thumb).row.operands[..] {
            [OperandField::Tuple { count, .. }, _] => step == 8 * i32::from(count),
            _ => self.accepts_immediate(step),
        }
    }
}
