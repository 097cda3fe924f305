//! An operation with its modifiers: predicate, flag mode, shift, indexing, format and width.

use super::{Op, VectorForm};

/// Everything about an instruction but its registers and its immediate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Opcode {
    pub op: Op,
    pub cond: Cond,
    pub flags: FlagMode,
    /// Applies to the last register use: a flexible second operand, or an address's index.
    pub shift: Shift,
    pub indexing: Indexing,
    pub format: Format,
    pub width: Width,
    /// Identifies the instruction when `op` is a vector operation.
    pub form: VectorForm,
    pub vpt_predicate: VptPredicate,
    /// A two-bit subregister index for each use of a compiled vector instruction: see
    /// [`operand_roles`](super::operand_roles). For a scalar instruction, a [`BranchFuture`] or an
    /// explicit immediate encoding.
    pub parts: u8,
}

const _: () = assert!(size_of::<Opcode>() == 12);

impl Opcode {
    /// The operation without modifiers: unconditional, and keeping the flags if it has the choice.
    pub const fn new(op: Op) -> Opcode {
        Opcode {
            op,
            cond: Cond::Al,
            flags: FlagMode::Keep,
            shift: Shift::NONE,
            indexing: Indexing::Offset,
            format: Format::None,
            width: Width::Any,
            form: VectorForm(0),
            vpt_predicate: VptPredicate::Outside,
            parts: 0,
        }
    }

    /// The name of register 15 in an instruction where that number does not mean `pc`.
    pub(super) fn get_pc_alias(self) -> Option<&'static str> {
        match self.op {
            Op::Vector if self.form.mnemonic().starts_with("cx") => Some("apsr_nzcv"),
            op => op.has_zero_register().then_some("zr"),
        }
    }
}

/// A condition code. The discriminant is its encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cond {
    Eq,
    Ne,
    Hs,
    Lo,
    Mi,
    Pl,
    Vs,
    Vc,
    Hi,
    Ls,
    Ge,
    Lt,
    Gt,
    Le,
    Al,
}

impl Cond {
    pub const ALL: [Cond; 15] = {
        use Cond::*;
        [Eq, Ne, Hs, Lo, Mi, Pl, Vs, Vc, Hi, Ls, Ge, Lt, Gt, Le, Al]
    };

    /// The condition that holds exactly when this one fails. `Al` has none, and stays `Al`.
    #[inline]
    pub fn inverse(self) -> Cond {
        *Cond::ALL.get(self as usize ^ 1).unwrap_or(&Cond::Al)
    }

    /// Whether `other` holds for all values of the flags for which this does.
    pub fn implies(self, other: Cond) -> bool {
        use Cond::*;
        self == other
            || matches!(
                (self, other),
                (Gt, Ge | Ne) | (Hi, Hs | Ne) | (Eq, Ls | Le) | (Lo, Ls) | (Lt, Le) | (_, Al)
            )
    }

    /// The equivalent condition after swapping the operands of an integer compare.
    pub fn swapped(self) -> Option<Cond> {
        use Cond::*;
        Some(match self {
            Eq | Ne | Al => self,
            Hs => Ls,
            Ls => Hs,
            Lo => Hi,
            Hi => Lo,
            Ge => Le,
            Le => Ge,
            Lt => Gt,
            Gt => Lt,
            Mi | Pl | Vs | Vc => return None,
        })
    }

    pub fn name(self) -> &'static str {
        ["eq", "ne", "hs", "lo", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le", "al"]
            [self as usize]
    }

    /// The condition with this lower-case name.
    pub fn from_name(name: &[u8]) -> Option<Cond> {
        match name {
            b"cs" => Some(Cond::Hs),
            b"cc" => Some(Cond::Lo),
            _ => Cond::ALL.into_iter().find(|cond| cond.name().as_bytes() == name),
        }
    }
}

/// What an operation that has an S form may do to the flags. Other operations ignore it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FlagMode {
    /// The flags must not change.
    Keep,
    /// The S form is required.
    Set,
    /// The flags are dead, so the encoder takes whichever form is shorter.
    Any,
}

/// The discriminant is the encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ShiftKind {
    Lsl,
    Lsr,
    Asr,
    Ror,
}

impl ShiftKind {
    pub const ALL: [ShiftKind; 4] = [Self::Lsl, Self::Lsr, Self::Asr, Self::Ror];

    pub fn name(self) -> &'static str {
        ["lsl", "lsr", "asr", "ror"][self as usize]
    }
}

/// A shift of a register operand, packed into a byte as `amount << 2 | kind`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shift(u8);

impl Shift {
    pub const NONE: Shift = Shift(0);
    /// A rotation by one through the carry flag, encoded as `ror #0`.
    pub const RRX: Shift = Shift(ShiftKind::Ror as u8);
    const BY_REGISTER: u8 = 63;

    /// A shift by 0 to 31, or by 32 for `lsr` and `asr`. Any shift by 0 is [`Shift::NONE`].
    #[inline]
    pub const fn new(kind: ShiftKind, amount: u8) -> Shift {
        debug_assert!(amount <= 32);
        if amount == 0 { Shift::NONE } else { Shift(amount << 2 | kind as u8) }
    }

    #[inline]
    pub const fn lsl(amount: u8) -> Shift {
        Shift::new(ShiftKind::Lsl, amount)
    }

    /// A shift by the low byte of the instruction's last source.
    #[inline]
    pub const fn by_register(kind: ShiftKind) -> Shift {
        Shift(Shift::BY_REGISTER << 2 | kind as u8)
    }

    #[inline]
    pub const fn kind(self) -> ShiftKind {
        ShiftKind::ALL[self.0 as usize & 3]
    }

    /// The amount, or `None` if a register holds it.
    #[inline]
    pub const fn amount(self) -> Option<u8> {
        if self.0 >> 2 == Shift::BY_REGISTER { None } else { Some(self.0 >> 2) }
    }

    #[inline]
    pub const fn is_none(self) -> bool {
        self.0 == 0
    }
}

/// How a memory access combines its base with its offset.
///
/// An immediate offset carries its own sign: the subtracting modes are for an index register, and
/// only A32 has them. A transfer of several registers uses `Post` to mean that it writes back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Indexing {
    /// `[base, offset]`
    Offset,
    /// `[base, offset]!`
    Pre,
    /// `[base], offset`
    Post,
    OffsetSubtract,
    PreSubtract,
    PostSubtract,
}

impl Indexing {
    #[inline]
    pub fn writes_back(self) -> bool {
        self.to_adding() != Indexing::Offset
    }

    #[inline]
    pub fn subtracts(self) -> bool {
        self.to_adding() != self
    }

    #[inline]
    pub fn to_adding(self) -> Indexing {
        match self {
            Indexing::Offset | Indexing::OffsetSubtract => Indexing::Offset,
            Indexing::Pre | Indexing::PreSubtract => Indexing::Pre,
            Indexing::Post | Indexing::PostSubtract => Indexing::Post,
        }
    }

    pub fn to_subtracting(self) -> Indexing {
        match self {
            Indexing::Offset | Indexing::OffsetSubtract => Indexing::OffsetSubtract,
            Indexing::Pre | Indexing::PreSubtract => Indexing::PreSubtract,
            Indexing::Post | Indexing::PostSubtract => Indexing::PostSubtract,
        }
    }
}

/// The format of a floating-point operation. For a conversion, see its [`Op`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    None,
    F32,
    F64,
}

/// Which encodings the encoder may choose from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Width {
    Any,
    /// `.n`: 16 bits.
    Narrow,
    /// `.w`: 32 bits.
    Wide,
    /// Only `movw`, `addw` or `subw`, whose immediates are plain binary.
    Plain,
}

/// The VPT predication of a Helium instruction: none, the predicate, or its inverse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum VptPredicate {
    Outside,
    Then,
    Else,
}

impl VptPredicate {
    pub fn from_is_else(is_else: bool) -> VptPredicate {
        if is_else { VptPredicate::Else } else { VptPredicate::Then }
    }

    pub fn suffix(self) -> &'static str {
        ["", "t", "e"][self as usize]
    }
}

/// The operands of a branch-future instruction other than its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BranchFuture {
    /// The offset in bytes from the end of this instruction to the branch point; 0 until resolved.
    pub gap: i32,
    /// The condition of `bfcsel`.
    pub cond: Cond,
}

impl BranchFuture {
    pub fn is_valid_gap(gap: i32) -> bool {
        gap % 2 == 0 && (2..=30).contains(&gap)
    }

    pub fn from_opcode(opcode: Opcode) -> BranchFuture {
        let cond = Cond::ALL[usize::from(opcode.parts >> 4).min(Cond::Al as usize)];
        BranchFuture { gap: 2 * i32::from(opcode.parts & 15), cond }
    }

    pub fn store_in(self, opcode: &mut Opcode) {
        opcode.parts = (self.cond as u8) << 4 | (self.gap / 2) as u8;
    }
}
