//! Use analysis of the source function, computed before the forward pass.
//!
//! Each use that needs a narrow integer extended is a vote for that extension. A value without
//! votes inherits the preferred extension of a user that preserves extension. Preferences are only
//! hints: correctness never depends on them.

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;
use halfword_ir::analysis::Cfg;
use halfword_ir::{Extension, Function, InstFlags, IntCond, Intrinsic, Op, Signature, Type, Value};

use crate::legalize::expand::{PreferredExtension, get_no_wrap_flag};

bitflags::bitflags! {
    /// The kinds of use that a value has.
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub struct UseKinds: u8 {
        /// As the address of a load or store.
        const ADDRESS = 1 << 0;
        /// Its bits are stored or reinterpreted.
        const BITS = 1 << 1;
        const ZERO_TEST = 1 << 2;
        const OTHER = 1 << 3;
    }
}

/// Counts saturate.
#[derive(Clone, Copy, Default)]
struct ValueUses {
    count: u8,
    /// The last instruction visited that uses the value.
    user: PackedOption<Value>,
    use_kinds: UseKinds,
    zero_votes: u8,
    sign_votes: u8,
    any_votes: u8,
    preferred_extension: PreferredExtension,
    /// For a block parameter: its arguments are extended according to `preferred_extension`.
    is_kept_extended: bool,
}

pub struct UseAnalysis {
    uses: Vec<ValueUses>,
    pub has_dynamic_alloca: bool,
    pub has_va_start: bool,
}

fn is_narrow(function: &Function, value: Value) -> bool {
    matches!(function.ty(value), Type::Int(..32)) && !function.op(value).is_constant()
}

fn to_preferred_extension(extension: Extension) -> PreferredExtension {
    match extension {
        Extension::None => PreferredExtension::None,
        Extension::Zero => PreferredExtension::Zero,
        Extension::Sign => PreferredExtension::Sign,
    }
}

impl UseAnalysis {
    pub fn new(function: &Function, cfg: &Cfg, signature: &Signature) -> UseAnalysis {
        let uses = vec![ValueUses::default(); function.value_count()];
        let mut analysis = UseAnalysis { uses, has_dynamic_alloca: false, has_va_start: false };
        // The narrow values with votes, and each narrow parameter with each of its arguments.
        let (mut voted_values, mut incoming) = (Vec::new(), Vec::new());
        for &block in cfg.order() {
            for user in function.insts(block) {
                let (op, operands) = function.get_op_and_operands(user);
                analysis.has_dynamic_alloca |= matches!(op, Op::DynamicAlloca(_));
                analysis.has_va_start |= matches!(op, Op::Intrinsic(Intrinsic::VaStart));
                for (index, &operand) in operands.iter().enumerate() {
                    analysis.record_use(operand, classify_use(function, op, operands, index));
                    analysis.uses[operand.index()].user = user.into();
                    if is_narrow(function, operand) {
                        analysis.record_vote(
                            operand,
                            get_required_extension(function, signature, user, index),
                            &mut voted_values,
                        );
                    }
                }
            }
            for edge in function.edges(block) {
                for (&param, &arg) in
                    function.params(edge.target).iter().zip(function.edge_args(edge))
                {
                    analysis.record_use(arg, UseKinds::OTHER);
                    if is_narrow(function, param) {
                        incoming.push((param, arg));
                    }
                }
            }
        }
        incoming.sort_unstable();
        analysis.propagate_preferences(function, voted_values, &incoming);
        for args in incoming.chunk_by(|a, b| a.0 == b.0) {
            let (param, preferred_extension) =
                (args[0].0, analysis.get_preferred_extension(args[0].0));
            let unextended_count = args
                .iter()
                .filter(|(_, arg)| {
                    !analysis.is_likely_extended(function, *arg, preferred_extension)
                })
                .count();
            analysis.uses[param.index()].is_kept_extended =
                preferred_extension != PreferredExtension::None && unextended_count <= 1;
        }
        analysis
    }

    fn record_use(&mut self, value: Value, use_kind: UseKinds) {
        let uses = &mut self.uses[value.index()];
        uses.count = uses.count.saturating_add(1);
        uses.use_kinds |= use_kind;
    }

    fn record_vote(
        &mut self,
        value: Value,
        vote: PreferredExtension,
        voted_values: &mut Vec<Value>,
    ) {
        let uses = &mut self.uses[value.index()];
        let votes = match vote {
            PreferredExtension::None => return,
            PreferredExtension::Any => &mut uses.any_votes,
            PreferredExtension::Zero => &mut uses.zero_votes,
            PreferredExtension::Sign => &mut uses.sign_votes,
        };
        *votes = votes.saturating_add(1);
        if uses.preferred_extension == PreferredExtension::None {
            voted_values.push(value);
        }
        uses.preferred_extension = match (uses.zero_votes, uses.sign_votes) {
            (0, 0) => PreferredExtension::Any,
            (zero, sign) if zero >= sign => PreferredExtension::Zero,
            _ => PreferredExtension::Sign,
        };
    }

    /// Propagates preferences from users to operands. A preference only becomes more specific, so
    /// each value is visited at most twice.
    fn propagate_preferences(
        &mut self,
        function: &Function,
        mut worklist: Vec<Value>,
        incoming: &[(Value, Value)],
    ) {
        while let Some(value) = worklist.pop() {
            let preferred_extension = self.get_preferred_extension(value);
            let first = incoming.partition_point(|&(param, _)| param < value);
            let args =
                incoming[first..].iter().take_while(|entry| entry.0 == value).map(|entry| entry.1);
            for source in get_extension_sources(function, value, preferred_extension)
                .iter()
                .copied()
                .chain(args)
            {
                let inherited = &mut self.uses[source.index()].preferred_extension;
                let is_less_specific = *inherited == PreferredExtension::None
                    || (*inherited == PreferredExtension::Any
                        && preferred_extension != PreferredExtension::Any);
                if is_less_specific && is_narrow(function, source) {
                    *inherited = preferred_extension;
                    worklist.push(source);
                }
            }
        }
    }

    /// Whether `value` is likely to have `preferred_extension` at no extra cost.
    fn is_likely_extended(
        &self,
        function: &Function,
        value: Value,
        preferred_extension: PreferredExtension,
    ) -> bool {
        let (uses, signed) =
            (self.uses[value.index()], preferred_extension == PreferredExtension::Sign);
        let agrees = (uses.preferred_extension == PreferredExtension::Sign) == signed;
        let has_votes = uses.zero_votes | uses.sign_votes | uses.any_votes != 0;
        match function.op(value) {
            Op::ZExt => true,
            Op::SExt | Op::AShr => signed,
            Op::ICmp(_) | Op::FCmp(_) | Op::LShr | Op::UDiv | Op::URem | Op::Call(_) => !signed,
            Op::Load(_) | Op::Param => agrees,
            Op::Trunc if function.inst(value).flags.contains(get_no_wrap_flag(signed)) => true,
            op => {
                op.is_constant()
                    || agrees
                        && (has_votes
                            || !get_extension_sources(function, value, preferred_extension)
                                .is_empty())
            }
        }
    }

    /// The number of uses, up to 255.
    pub fn get_use_count(&self, value: Value) -> u8 {
        self.uses[value.index()].count
    }

    /// The user of `value`, if it has exactly one use.
    pub fn get_single_user(&self, value: Value) -> Option<Value> {
        self.uses[value.index()].user.expand().filter(|_| self.get_use_count(value) == 1)
    }

    pub fn is_only_used_as(&self, value: Value, use_kinds: UseKinds) -> bool {
        use_kinds.contains(self.uses[value.index()].use_kinds)
    }

    pub fn get_preferred_extension(&self, value: Value) -> PreferredExtension {
        self.uses[value.index()].preferred_extension
    }

    /// `Some(signed)` if the block parameter `param` is kept extended.
    pub fn get_param_extension(&self, param: Value) -> Option<bool> {
        let uses = self.uses[param.index()];
        uses.is_kept_extended.then_some(uses.preferred_extension == PreferredExtension::Sign)
    }

    /// `Some(signed)` if several users need `value` extended and none needs the other extension.
    pub fn get_shared_extension(&self, value: Value) -> Option<bool> {
        let ValueUses { zero_votes, sign_votes, any_votes, .. } = self.uses[value.index()];
        let votes = zero_votes.max(sign_votes);
        let is_unanimous = votes != 0 && zero_votes.min(sign_votes) == 0;
        (is_unanimous && votes.saturating_add(any_votes) >= 2).then_some(sign_votes != 0)
    }
}

fn classify_use(function: &Function, op: Op, operands: &[Value], index: usize) -> UseKinds {
    match (op, index) {
        (Op::Load(_) | Op::Store(_), 0) => UseKinds::ADDRESS,
        (Op::Store(_) | Op::Bitcast, _) => UseKinds::BITS,
        (Op::ICmp(cond), 0) if cond.is_equality() && function.as_int(operands[1]) == Some(0) => {
            UseKinds::ZERO_TEST
        }
        _ => UseKinds::OTHER,
    }
}

/// The extension that `user` needs of its operand `index`.
fn get_required_extension(
    function: &Function,
    signature: &Signature,
    user: Value,
    index: usize,
) -> PreferredExtension {
    use Intrinsic::*;
    let (op, operands) = function.get_op_and_operands(user);
    let constant = || function.as_int(operands[1]);
    let is_all_ones = |bits: u64| function.ty(operands[1]) == Type::Int(bits.count_ones() as u16);
    match op {
        Op::ZExt | Op::UiToFp if function.inst(user).flags.contains(InstFlags::NON_NEGATIVE) => {
            PreferredExtension::Any
        }
        Op::ZExt | Op::UiToFp | Op::IntToPtr | Op::UDiv | Op::URem | Op::Branch => {
            PreferredExtension::Zero
        }
        Op::SExt | Op::SiToFp | Op::SDiv | Op::SRem => PreferredExtension::Sign,
        Op::Select if index == 0 => PreferredExtension::Zero,
        Op::Shl | Op::LShr | Op::AShr if index == 1 => PreferredExtension::Zero,
        Op::LShr if constant().is_none() => PreferredExtension::Zero,
        Op::AShr if constant().is_none() => PreferredExtension::Sign,
        Op::AShr if matches!(function.op(operands[0]), Op::Load(_)) => PreferredExtension::Sign,
        Op::ICmp(IntCond::Slt) if constant() == Some(0) => PreferredExtension::None,
        Op::ICmp(IntCond::Sgt) if constant().is_some_and(is_all_ones) => PreferredExtension::None,
        Op::ICmp(cond) if cond.is_signed() => PreferredExtension::Sign,
        Op::ICmp(_) | Op::Switch(_) | Op::Intrinsic(UMin | UMax) => PreferredExtension::Any,
        Op::Intrinsic(SMin | SMax | Abs | SCmp | SAddSat | SSubSat) => PreferredExtension::Sign,
        Op::Intrinsic(UAddSat | USubSat | Ctlz | Ctpop) => PreferredExtension::Zero,
        Op::Call(call) if index > 0 => {
            to_preferred_extension(function.calls[call].signature.params[index - 1].extension)
        }
        Op::Return => to_preferred_extension(signature.result.extension),
        _ => PreferredExtension::None,
    }
}

/// The operands whose extension makes `value` extended in the same way.
fn get_extension_sources(
    function: &Function,
    value: Value,
    preferred_extension: PreferredExtension,
) -> &[Value] {
    let (op, operands) = function.get_op_and_operands(value);
    let cannot_wrap = function
        .inst(value)
        .flags
        .contains(get_no_wrap_flag(preferred_extension == PreferredExtension::Sign));
    match op {
        Op::Select => &operands[1..],
        Op::And
        | Op::Or
        | Op::Xor
        | Op::Freeze
        | Op::Intrinsic(Intrinsic::UMin | Intrinsic::UMax) => operands,
        Op::Add | Op::Sub | Op::Mul | Op::Shl if cannot_wrap => operands,
        _ => &[],
    }
}
