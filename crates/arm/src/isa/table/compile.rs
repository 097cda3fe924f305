//! Compiles a table row into an [`Encoding`]. A malformed row panics; the tests compile every row.

use halfword_mc::table::{BitField, BitPattern, CompiledRow, OperandPosition};

use super::EncodingSpec;
use super::vector::{VectorForm, parse_lane_bits};
use crate::isa::encoding::{
    Encoding, FlagEffect, ImmKind, Mnemonic, OperandField, RegisterField, SyntaxToken,
};
use crate::isa::encoding::{OperandSignature, ShiftSource, TupleLanes};
use crate::isa::field::{ImmediateCodec, ImmediateField, SignBits};
use crate::isa::named_operands::NamedOperandKind;
use crate::isa::operand_roles::is_vector;
use crate::isa::reg::{self, RegBank};
use crate::isa::{Cond, Features, FlagMode, Format, Indexing, InstructionSet, ShiftKind, Width};

/// Compiles `spec` for `set`. `shared` means that the pattern is written for A32 and also encodes
/// Thumb-2.
pub(super) fn compile_encoding(
    spec: &'static EncodingSpec,
    set: InstructionSet,
    shared: bool,
) -> Encoding {
    let pattern = BitPattern::new(spec.pattern);
    let (mnemonic, operand_syntax) = spec.syntax.split_once(' ').unwrap_or((spec.syntax, ""));
    let (mnemonic, is_vector) = (parse_mnemonic(mnemonic), is_vector(spec.op));
    let lane_bits =
        is_vector.then(|| parse_lane_bits(mnemonic.types.trim_start_matches('.')) as u8);
    let (nibble_count, previous_register) = (0, OperandPosition::FIRST_DEF);
    let mut parser =
        FieldParser { pattern: &pattern, set, nibble_count, previous_register, lane_bits };
    let mut encoding = Encoding {
        spec,
        set,
        row: CompiledRow::new(&pattern, operand_syntax, |name| parser.parse_operand(name)),
        signature: OperandSignature::default(),
        features: spec.features,
        cond_bits: pattern.get_field(b'c'),
        s_bit: pattern.get_mask(b's'),
        double_bit: pattern.get_mask(b'z'),
        mnemonic,
        form: VectorForm::default(),
        indexing: parse_indexing(operand_syntax),
    };
    if shared && set == InstructionSet::Thumb {
        encoding.row.fixed_mask |= encoding.cond_bits.mask();
        encoding.row.fixed_bits |= std::mem::take(&mut encoding.cond_bits).deposit(Cond::Al as u32);
        encoding.features |= Features::THUMB2;
    }
    if is_vector {
        encoding.signature = OperandSignature::any_except_predication();
        encoding.row.operands.extend(
            (pattern.get_mask(b'h') != 0).then(|| OperandField::VptMask(pattern.get_field(b'h'))),
        );
    } else {
        add_operands_to_signature(&mut encoding);
    }
    add_modifiers_to_signature(&mut encoding);
    encoding
}

fn parse_mnemonic(text: &'static str) -> Mnemonic {
    let base = super::get_base_mnemonic(text);
    let (flags, suffixes) = match text[base.len()..].split_at_checked(3) {
        Some(("{s}", suffixes)) => (FlagEffect::Optional, suffixes),
        Some(("<s>", suffixes)) => (FlagEffect::OutsideIt, suffixes),
        Some(("[s]", suffixes)) => (FlagEffect::Always, suffixes),
        _ => (FlagEffect::None, &text[base.len()..]),
    };
    let (width, types) =
        if matches!(suffixes, ".w" | ".n") { (suffixes, "") } else { ("", suffixes) };
    Mnemonic { base, flags, width, types }
}

fn parse_indexing(syntax: &str) -> Indexing {
    if syntax.ends_with("]!") {
        Indexing::Pre
    } else if syntax.contains("Rn]") && !syntax.ends_with(']')
        || syntax.contains("|sp], ")
        || syntax.contains("!,")
    {
        Indexing::Post
    } else {
        Indexing::Offset
    }
}

/// Converts the field names of one row's syntax to operand fields.
struct FieldParser<'a> {
    pattern: &'a BitPattern,
    set: InstructionSet,
    nibble_count: u8,
    previous_register: OperandPosition,
    /// For a vector row, the size of its first type.
    lane_bits: Option<u8>,
}

impl FieldParser<'_> {
    fn parse_operand(&mut self, token: &str) -> OperandField {
        let bits = |letter| self.pattern.get_field(letter);
        if let Some(operand) = self.parse_vector_operand(token) {
            return operand;
        }
        let sign =
            SignBits { plus: self.pattern.get_mask(b'+'), minus: self.pattern.get_mask(b'-') };
        let (name, scale) = match token.split_once('*') {
            Some((name, step)) => (name, step.parse::<u32>().expect("a step").ilog2() as u8),
            None => (token, 0),
        };
        if let Some(codec) = self.parse_codec(name.trim_start_matches('@')) {
            let number = ImmediateField { codec, scale, bits: bits(b'i'), sign };
            return if name.starts_with('@') {
                OperandField::Label(number)
            } else {
                OperandField::Immediate(number)
            };
        }
        let amount = |kind| OperandField::ShiftAmount { kind, scale, bits: bits(b'h') };
        let second = |codec| {
            OperandField::SecondWord(ImmediateField { codec, scale, bits: bits(b'j'), sign })
        };
        let named = |names| OperandField::Named(names, bits(b'i'));
        let list = |extra_register| OperandField::List {
            bits: self.pattern.get_mask(b'l'),
            extra_register,
        };
        match name {
            "±" => OperandField::Sign(sign),
            "{!}" => OperandField::WriteBack(self.pattern.get_mask(b'k')),
            "Lsl" => amount(ShiftKind::Lsl),
            "Lsr" => amount(ShiftKind::Lsr),
            "Asr" => amount(ShiftKind::Asr),
            "Ror" => amount(ShiftKind::Ror),
            "Shift" => OperandField::Shift { kind: bits(b't'), amount: bits(b'h') },
            "Kind" => OperandField::ShiftKind(bits(b't')),
            "Second" => second(ImmediateCodec::Unsigned),
            "SecondMod" => second(ImmediateCodec::A32Modified),
            "Width" => OperandField::FieldWidth { bits: bits(b'j'), as_highest: false },
            "Extent" => OperandField::FieldWidth { bits: bits(b'j'), as_highest: true },
            "List" => list(None),
            "List|lr" => list(Some(reg::LR)),
            "List|pc" => list(Some(reg::PC)),
            "Only" => OperandField::SingleRegisterList(bits(b'l')),
            "Floats" => OperandField::FloatList { first: bits(b'd'), word_count: bits(b'l') },
            "Nought" => OperandField::FloatZero,
            "Cond" => OperandField::ItCondition(bits(b'i')),
            "Point" => OperandField::BranchPoint(bits(b'h')),
            "Past" => OperandField::BranchEnd(1 << scale),
            "If" => OperandField::FutureCondition(bits(b'g')),
            "Condition" => named(NamedOperandKind::Condition),
            "Address" => OperandField::MveAddress {
                base: self.parse_register(if bits(b'n').width() == 3 { "Rn" } else { "Rn|sp" }),
                offset: ImmediateField {
                    codec: ImmediateCodec::Signed,
                    scale,
                    bits: bits(b'i'),
                    sign,
                },
                pre_index_bit: self.pattern.get_mask(b'p'),
                writes_back: self.pattern.get_mask(b'k'),
            },
            "Barrier" => named(NamedOperandKind::Barrier),
            "Interrupts" => named(NamedOperandKind::Interrupts),
            "Endian" => named(NamedOperandKind::Endianness),
            "SysReg" => named(NamedOperandKind::MProfileRead),
            "SysRegMask" => named(NamedOperandKind::MProfileWrite),
            "Psr" => named(NamedOperandKind::StatusRead),
            "PsrFields" => named(NamedOperandKind::StatusWrite),
            "Banked" => named(NamedOperandKind::Banked),
            "FpSysReg" => named(NamedOperandKind::FloatSystem),
            _ if let [b'N', b':', letter] = *name.as_bytes() => {
                self.nibble_count += 1;
                OperandField::Nibble { index: self.nibble_count - 1, bits: bits(letter) }
            }
            _ => {
                let register = self.parse_register(name);
                self.previous_register = register.position;
                OperandField::Register(register)
            }
        }
    }

    /// A list of vector registers, or Neon's address.
    fn parse_vector_operand(&self, token: &str) -> Option<OperandField> {
        let bits = |letter| self.pattern.get_field(letter);
        if let Some(sizes) = token.strip_prefix("Element") {
            let alignments = sizes.split(':').filter_map(|size| size.parse::<u32>().ok()).sum();
            let base = self.parse_register("Rn|sp");
            return Some(OperandField::NeonAddress {
                base,
                index: bits(b'm'),
                alignment: bits(b'g'),
                alignments,
            });
        }
        let (first, suffix) = token.split_once('*').filter(|_| token.starts_with(['D', 'Q']))?;
        let lanes = match suffix.split_once('|') {
            Some((_, "lane")) => TupleLanes::One(bits(b'i')),
            Some(_) => TupleLanes::All,
            None => TupleLanes::Whole,
        };
        let (count, stride) = (suffix.as_bytes()[0] - b'0', 1 + u8::from(suffix.contains(':')));
        Some(OperandField::Tuple { first: self.parse_register(first), count, stride, lanes })
    }

    fn parse_codec(&self, name: &str) -> Option<ImmediateCodec> {
        let size = self.lane_bits.unwrap_or(0);
        Some(match name {
            "Left" => ImmediateCodec::BasePlus { base: size, min: 0, max: size - 1 },
            "Long" => ImmediateCodec::BasePlus { base: size, min: 1, max: size - 1 },
            "Word" => ImmediateCodec::BasePlus { base: 0, min: 1, max: 32 },
            "Right" => ImmediateCodec::BaseMinus { base: 2 * size, max: size },
            "Narrow" => ImmediateCodec::BaseMinus { base: size, max: size / 2 },
            "Fraction" => ImmediateCodec::BaseMinus { base: 64, max: size },
            "Filled" => ImmediateCodec::OnesFilled,
            "Bytes" => ImmediateCodec::ByteMask,
            "Step" => ImmediateCodec::Log2,
            "Loop" | "LoopBack" => ImmediateCodec::Loop { backward: name == "LoopBack" },
            "Future" => ImmediateCodec::BranchFuture,
            "Imm" => ImmediateCodec::Unsigned,
            "Minus" => ImmediateCodec::Negative,
            "Signed" => ImmediateCodec::Signed,
            "Twos" => ImmediateCodec::TwosComplement,
            "Jump20" => ImmediateCodec::Jump20,
            "Jump24" => ImmediateCodec::Jump24,
            "Mod" if self.set == InstructionSet::Thumb => ImmediateCodec::ThumbModified,
            "Mod" => ImmediateCodec::A32Modified,
            "SignedMod" => ImmediateCodec::SignedModified,
            "Float" => ImmediateCodec::Float,
            "Count" => ImmediateCodec::MinusOne,
            "Fraction16" => ImmediateCodec::FractionBits(16),
            "Fraction32" => ImmediateCodec::FractionBits(32),
            _ => return None,
        })
    }

    fn parse_register(&self, token: &str) -> RegisterField {
        const SP: u32 = 1 << 13;
        const LR: u32 = 1 << 14;
        const PC: u32 = 1 << 15;
        let (name, extra) = token.split_once('|').unwrap_or((token, ""));
        let (class, letters) =
            name.split_at(name.find(char::is_lowercase).expect("an operand letter"));
        let mut positions =
            letters.bytes().map(|letter| OperandPosition::from_letter(letter).expect(token));
        let position = positions.next().expect("an operand letter");
        let bits = self.pattern.get_field(letters.as_bytes()[0]);
        let general = match self.set {
            _ if bits.width() == 3 => 0xff,
            InstructionSet::Thumb => 0xffff & !SP & !PC,
            InstructionSet::A32 => 0xffff & !PC,
        };
        let within_field = u32::MAX >> (32 - (1 << bits.width().min(5)));
        let (bank, allowed) = match (class, extra) {
            ("R", "") => (Some(RegBank::Core), general),
            ("R", "sp") => (Some(RegBank::Core), general | SP),
            ("R", "pc") => (Some(RegBank::Core), general | PC),
            ("R", "any") => (Some(RegBank::Core), general | SP | PC),
            ("R", "even") => (Some(RegBank::Core), 0x1555),
            ("E", "") => (Some(RegBank::Core), 0x5555),
            ("O", "") => (Some(RegBank::Core), 0x0aaa),
            ("Z", "") => (Some(RegBank::Core), general | PC),
            ("Q", "") => (Some(RegBank::Quad), within_field & 0xffff),
            ("SP", "") => (Some(RegBank::Core), SP),
            ("IP", "") => (Some(RegBank::Core), 1 << 12),
            ("LR", "") => (Some(RegBank::Core), LR),
            ("PC", "") => (Some(RegBank::Core), PC),
            ("S", "") if bits.width() == 4 => (Some(RegBank::Single), within_field),
            ("S", "") => (Some(RegBank::Single), u32::MAX),
            ("D", "") => (Some(RegBank::Double), within_field),
            ("F", "") => (None, u32::MAX),
            _ => panic!("unknown operand {token}"),
        };
        let duplicate_bits =
            if letters == "nm" { self.pattern.get_field(b'm') } else { BitField::default() };
        let tied = positions.next().filter(|_| duplicate_bits.mask() == 0).unwrap_or(position);
        RegisterField {
            position,
            tied,
            bank,
            allowed,
            bits,
            predecessor: (bits.mask() == 0 && !allowed.is_power_of_two())
                .then_some(self.previous_register),
            duplicate_bits,
            is_halved: matches!(class, "E" | "O"),
        }
    }
}

fn add_operands_to_signature(encoding: &mut Encoding) {
    let signature = &mut encoding.signature;
    let mut positions = [false; 7];
    let mut imm = ImmKind::None;
    let mut shift = match encoding.spec.shift.map(|shift| shift.amount()) {
        None => ShiftSource::None,
        Some(Some(_)) => ShiftSource::Constant,
        Some(None) => ShiftSource::Register,
    };
    signature.add_indexing(encoding.indexing);
    positions[usize::from(OperandPosition::UPDATED_BASE.0)] = encoding.indexing.writes_back();
    for token in &encoding.row.tokens {
        let Some(&operand) = token.get_operand() else { continue };
        match operand {
            OperandField::Register(register) => {
                positions[usize::from(register.position.0)] = true;
                positions[usize::from(register.tied.0)] = true;
            }
            OperandField::Immediate(_)
            | OperandField::Label(_)
            | OperandField::Named(..)
            | OperandField::ItCondition(_) => {
                if imm == ImmKind::None {
                    imm = ImmKind::Int;
                }
            }
            OperandField::SecondWord(_)
            | OperandField::FieldWidth { .. }
            | OperandField::Nibble { .. } => imm = ImmKind::Wide,
            OperandField::List { .. }
            | OperandField::SingleRegisterList(_)
            | OperandField::FloatList { .. } => imm = ImmKind::Wide,
            OperandField::Shift { .. } | OperandField::ShiftAmount { .. } => {
                shift = ShiftSource::Constant;
                if matches!(token, SyntaxToken::Optional(_)) {
                    signature.add_shift(ShiftSource::None);
                }
            }
            OperandField::ShiftKind(_) => shift = ShiftSource::Register,
            OperandField::Sign(_) => signature.add_indexing(encoding.indexing.to_subtracting()),
            OperandField::WriteBack(_) => {
                signature.add_indexing(Indexing::Post);
                signature.add_register(OperandPosition::UPDATED_BASE, true);
            }
            OperandField::FloatZero
            | OperandField::BranchPoint(_)
            | OperandField::BranchEnd(_)
            | OperandField::FutureCondition(_)
            | OperandField::Tuple { .. }
            | OperandField::NeonAddress { .. }
            | OperandField::MveAddress { .. }
            | OperandField::VptMask(_) => {}
        }
    }
    for (index, present) in (0..).zip(positions) {
        signature.add_register(OperandPosition(index), present);
    }
    signature.add_shift(shift);
    signature.add_imm(imm);
    let can_be_symbolic = |operand: &OperandField| {
        matches!(operand, OperandField::Immediate(_) | OperandField::Label(_))
    };
    if imm == ImmKind::Int && encoding.row.operands.iter().any(can_be_symbolic) {
        signature.add_imm(ImmKind::Symbolic);
    }
}

fn add_modifiers_to_signature(encoding: &mut Encoding) {
    let signature = &mut encoding.signature;
    if encoding.double_bit == 0 {
        signature.add_format(encoding.spec.format);
    } else {
        signature.add_format(Format::F32);
        signature.add_format(Format::F64);
    }

    signature.add_width(Width::Any);
    signature.add_width(if encoding.row.size == 2 { Width::Narrow } else { Width::Wide });
    if encoding.spec.is_plain() {
        signature.add_width(Width::Plain);
    }

    for in_it in [false, true] {
        let (keeps, sets) = match encoding.mnemonic.flags {
            FlagEffect::None => (true, false),
            FlagEffect::Optional => (true, true),
            FlagEffect::OutsideIt => (in_it, !in_it),
            FlagEffect::Always => (false, true),
        };
        if keeps {
            signature.add_flags(FlagMode::Keep, in_it);
        }
        if sets {
            signature.add_flags(FlagMode::Set, in_it);
        }
        if encoding.mnemonic.flags != FlagEffect::Always {
            signature.add_flags(FlagMode::Any, in_it);
        }
    }

    signature.add_predication(false, false);
    if encoding.cond_bits.mask() != 0 {
        signature.add_predication(true, false);
    } else if encoding.set == InstructionSet::Thumb && !encoding.spec.outside_it {
        signature.add_predication(false, true);
        signature.add_predication(true, true);
    }
}
