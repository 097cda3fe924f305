//! Verifies that a function satisfies the definition of legal IR.

use halfword_ir::{
    Align, Function, Intrinsic, MemoryWidth, Module, Op, OverflowOp, Signature, Type, Value, print,
};
use smallvec::SmallVec;

use super::expand::MAX_CHAIN_WORDS;
use super::{LegalityInfo, Operation, flatten_type};
use crate::Error;

const WORD: Type = Type::I32;

/// `Err` describes the violated invariant.
type CheckResult = Result<(), &'static str>;

fn require(condition: bool, rule: &'static str) -> CheckResult {
    if condition { Ok(()) } else { Err(rule) }
}

/// Verifies that `function` is legal under `legality` and consistent with `signature`.
pub fn verify(
    module: &Module,
    signature: &Signature,
    function: &Function,
    legality: &LegalityInfo,
) -> Result<(), Error> {
    let make_error = |rule: &str| Error::Internal(format!("illegal IR: {rule}"));
    let verifier = Verifier { module, function, legality, signature };
    verifier.check_arguments(function.params(function.entry()), signature).map_err(make_error)?;
    let values = function
        .blocks()
        .flat_map(|block| function.params(block).iter().copied().chain(function.insts(block)));
    for value in values {
        verifier.check_instruction(value).map_err(|rule| {
            make_error(&format!(
                "{rule}: `{}`",
                print::display_instruction(module, function, value)
            ))
        })?;
    }
    halfword_ir::verify::verify_control_flow(module, function)
        .map_err(|error| make_error(&error.to_string()))
}

struct Verifier<'a> {
    module: &'a Module,
    function: &'a Function,
    legality: &'a LegalityInfo,
    signature: &'a Signature,
}

impl Verifier<'_> {
    fn get_part_types(&self, ty: Type) -> impl Iterator<Item = Type> + use<> {
        let fields = flatten_type(&self.module.types, self.legality, ty).into_iter();
        fields.flat_map(|field| (0..field.part_count).map(move |_| field.part_type))
    }

    fn check_parts(&self, values: &[Value], types: impl Iterator<Item = Type>) -> CheckResult {
        let expected = types.flat_map(|ty| self.get_part_types(ty));
        require(
            values.iter().map(|&value| self.function.ty(value)).eq(expected),
            "the ABI parts must match the signature",
        )
    }

    fn check_arguments(&self, values: &[Value], signature: &Signature) -> CheckResult {
        self.check_parts(values, signature.params.iter().map(|param| param.ty))
    }

    fn check_call(&self, value: Value, arguments: &[Value], signature: &Signature) -> CheckResult {
        let mut results = self.get_part_types(signature.result.ty);
        let expected = match (results.next(), results.next()) {
            (None, _) => Type::Void,
            (Some(part_type), None) => part_type,
            _ => Type::Tuple,
        };
        require(self.function.ty(value) == expected, "the result must match the signature")?;
        self.check_arguments(arguments, signature)
    }

    fn is_register_type(&self, ty: Type) -> bool {
        ty == WORD || self.legality.is_native_float(ty)
    }

    fn check_instruction(&self, value: Value) -> CheckResult {
        let function = self.function;
        let (ty, (op, operands)) = (function.ty(value), function.get_op_and_operands(value));
        require(
            self.is_register_type(ty) || matches!(ty, Type::Void | Type::Tuple),
            "a value must fit a register",
        )?;
        match (op, operands) {
            (Op::Result(_), &[tuple]) => {
                let is_same_block =
                    function.get_parent_block(tuple) == function.get_parent_block(value);
                return require(
                    function.ty(tuple) == Type::Tuple && is_same_block,
                    "a result must be read from a tuple in the same block",
                );
            }
            (Op::Invoke | Op::AsmGoto, [_]) => return Ok(()),
            _ => {}
        }
        for &operand in operands {
            require(self.is_register_type(function.ty(operand)), "an operand must fit a register")?;
            let is_source_only =
                matches!(function.op(operand), Op::WideConst(_) | Op::Zero | Op::Composite);
            require(!is_source_only, "a constant must be a scalar")?;
        }
        match (op, operands) {
            (Op::Call(id), [_, arguments @ ..]) => {
                self.check_call(value, arguments, &function.calls[id].signature)
            }
            (Op::InlineAsm(id), _) => {
                self.check_call(value, operands, &function.inline_asms[id].signature)
            }
            (Op::Return, _) => self.check_parts(operands, [self.signature.result.ty].into_iter()),
            _ => {
                let types: SmallVec<[Type; 8]> =
                    operands.iter().map(|&operand| function.ty(operand)).collect();
                require(
                    self.has_legal_types(op, ty, &types),
                    "legal IR has no such operation on these types",
                )?;
                require(
                    self.is_legal_on_target(op, ty, &types),
                    "the operation is illegal on this target",
                )?;
                self.check_canonical_form(op, operands)
            }
        }
    }

    fn has_legal_types(&self, op: Op, ty: Type, operands: &[Type]) -> bool {
        use Op::*;
        let has_word_operands = |count: usize| {
            operands.len() == count && operands.iter().all(|&operand| operand == WORD)
        };
        let has_float_operands = |count: usize, ty| {
            ty != WORD && operands.len() == count && operands.iter().all(|&operand| operand == ty)
        };
        let has_multiword_operands =
            (2..=MAX_CHAIN_WORDS).any(|length| has_word_operands(2 * length));
        match op {
            Param | TargetIntrinsic(_) | Machine(_) => true,
            Add | Sub | Mul | UDiv | SDiv | And | Or | Xor | Shl | LShr | AShr | LongShl
            | LongLShr | RotateRight | ICmp(_) => has_word_operands(2) && ty == WORD,
            Overflows(kind) => {
                has_word_operands(2)
                    && ty == WORD
                    && !matches!(kind, OverflowOp::SMul | OverflowOp::UMul)
            }
            SignExtendInReg(1..32)
            | AssertExtended { .. }
            | LoadNarrow { .. }
            | DynamicAlloca(_) => has_word_operands(1) && ty == WORD,
            MulWide { .. } => has_word_operands(2) && ty == Type::Tuple,
            AddMultiword | SubMultiword => has_multiword_operands && ty == Type::Tuple,
            CompareMultiword(cond) => has_multiword_operands && ty == WORD && !cond.is_equality(),
            Select => operands == [WORD, ty, ty],
            FAdd | FSub | FMul | FDiv => has_float_operands(2, ty),
            FNeg => has_float_operands(1, ty),
            FCmp(cond) => {
                (has_float_operands(2, Type::F32) || has_float_operands(2, Type::F64))
                    && !cond.is_empty()
                    && !cond.is_all()
            }
            FpExt => matches!((operands, ty), ([WORD], Type::F32) | ([Type::F32], Type::F64)),
            FpTrunc => matches!((operands, ty), ([Type::F32], WORD) | ([Type::F64], Type::F32)),
            FpToSi | FpToUi => matches!((operands, ty), ([Type::Float(_)], WORD)),
            SiToFp | UiToFp => matches!((operands, ty), ([WORD], Type::Float(_))),
            Bitcast => matches!((operands, ty), ([WORD], Type::F32) | ([Type::F32], WORD)),
            SplitDouble => operands == [Type::F64] && ty == Type::Tuple,
            JoinDouble => has_word_operands(2) && ty == Type::F64,
            Load(_) => has_word_operands(1) && self.is_register_type(ty),
            Store(_) => matches!(operands, [WORD, _]),
            StoreNarrow { .. } => has_word_operands(2),
            LoadPair(_) => has_word_operands(1) && ty == Type::Tuple,
            StorePair(_) => has_word_operands(3),
            AtomicUpdate { bytes, .. } => has_word_operands(1 + usize::from(bytes.div_ceil(4))),
            CompareExchange { bytes, .. } => {
                has_word_operands(1 + 2 * usize::from(bytes.div_ceil(4))) && ty == Type::Tuple
            }
            LandingPad(_) => ty == Type::Tuple,
            Fence { .. } | LifetimeStart(_) | LifetimeEnd(_) | Jump | Unreachable => {
                has_word_operands(0)
            }
            Branch | JumpTable(_) | IndirectJump => has_word_operands(1),
            Intrinsic(intrinsic) => match get_intrinsic_operands(intrinsic) {
                Some(IntrinsicOperands::Words(count)) => has_word_operands(count) && ty == WORD,
                Some(IntrinsicOperands::Floats(count)) => has_float_operands(count, ty),
                Some(IntrinsicOperands::MachineState) => true,
                None => false,
            },
            _ => false,
        }
    }

    fn is_legal_on_target(&self, op: Op, ty: Type, operands: &[Type]) -> bool {
        use Intrinsic::*;
        let legality = self.legality;
        let is_aligned = |align, natural, is_float: bool| {
            align >= natural || (legality.unaligned_access && !is_float)
        };
        match op {
            Op::UDiv | Op::SDiv => legality.is_legal(Operation::Divide, WORD),
            Op::MulWide { .. } => legality.is_legal(Operation::WideningMultiply, WORD),
            Op::LongShl | Op::LongLShr => legality.is_legal(Operation::LongShift, WORD),
            Op::FpExt | Op::FpTrunc if ty == WORD || operands == [WORD] => {
                legality.is_legal(Operation::HalfConversion, Type::F32)
            }
            Op::Load(access) => is_aligned(access.align, Align::WORD, ty != WORD),
            Op::Store(access) => is_aligned(access.align, Align::WORD, operands[1] != WORD),
            Op::LoadNarrow { access, width: MemoryWidth::Halfword, .. }
            | Op::StoreNarrow { access, width: MemoryWidth::Halfword } => {
                is_aligned(access.align, Align::HALFWORD, false)
            }
            Op::LoadPair(access) | Op::StorePair(access) => {
                access.align >= Align::WORD
                    && (legality.pair_align.is_some() || legality.atomic_access_bytes >= 8)
            }
            Op::AtomicUpdate { bytes, .. } | Op::CompareExchange { bytes, .. } => {
                bytes <= legality.atomic_update_bytes
            }
            Op::JumpTable(_) => legality.is_legal(Operation::JumpTable, WORD),
            Op::Intrinsic(Ctlz) => legality.is_legal(Operation::CountLeadingZeros, WORD),
            Op::Intrinsic(BitReverse) => legality.is_legal(Operation::BitReverse, WORD),
            Op::Intrinsic(Bswap) => legality.is_legal(Operation::ByteSwap, WORD),
            Op::Intrinsic(SAddSat | SSubSat) => legality.is_legal(Operation::SaturatingAdd, WORD),
            Op::Intrinsic(intrinsic)
                if matches!(
                    get_intrinsic_operands(intrinsic),
                    Some(IntrinsicOperands::Floats(_))
                ) =>
            {
                legality.is_legal_float_intrinsic(intrinsic, ty)
            }
            _ => true,
        }
    }

    fn check_canonical_form(&self, op: Op, operands: &[Value]) -> CheckResult {
        let &[left, right] = operands else { return Ok(()) };
        let is_number = |value| matches!(self.function.op(value), Op::Int(_) | Op::Float(_));
        if op.is_commutative() || matches!(op, Op::ICmp(_) | Op::FCmp(_)) {
            require(is_number(right) || !is_number(left), "a constant must be the right operand")?;
        }
        match (op, self.function.as_int(right)) {
            (Op::Shl | Op::LShr | Op::AShr | Op::RotateRight, Some(shift_count)) => {
                require((1..32).contains(&shift_count), "a constant shift amount must be 1 to 31")
            }
            (Op::Sub, Some(_)) => Err("a constant must be added, not subtracted"),
            _ => Ok(()),
        }
    }
}

/// The operands of an intrinsic in legal IR.
enum IntrinsicOperands {
    Words(usize),
    Floats(usize),
    MachineState,
}

fn get_intrinsic_operands(intrinsic: Intrinsic) -> Option<IntrinsicOperands> {
    use Intrinsic::*;
    Some(match intrinsic {
        Abs | Ctlz | BitReverse | Bswap => IntrinsicOperands::Words(1),
        SMin | SMax | UMin | UMax | SAddSat | SSubSat => IntrinsicOperands::Words(2),
        FAbs | Sqrt | Floor | Ceil | FTrunc | Rint | NearbyInt | Round | RoundEven => {
            IntrinsicOperands::Floats(1)
        }
        MinNum | MaxNum => IntrinsicOperands::Floats(2),
        Fma => IntrinsicOperands::Floats(3),
        VaStart
        | StackSave
        | StackRestore
        | ReturnAddress
        | AddressOfReturnAddress
        | FrameAddress
        | StackPointerOnEntry
        | SaveAllRegisters
        | SetJump
        | LongJump
        | ThreadPointer
        | ReadRegister(_)
        | WriteRegister(_)
        | ReadCycleCounter
        | GetRounding
        | SetRounding
        | GetFpEnv
        | SetFpEnv
        | ResetFpEnv
        | GetFpMode
        | SetFpMode
        | ResetFpMode
        | Prefetch
        | Trap
        | DebugTrap
        | UbsanTrap
        | EhTypeId => IntrinsicOperands::MachineState,
        _ => return None,
    })
}
