//! A row of the instruction table, in source and in compiled form.

use std::fmt;

use halfword_mc::InstProperties;
use halfword_mc::table::{BitField, BitPattern, CompiledRow, OpcodeIndex, OperandPosition};

use super::reg::RegBank;
use super::{CONDITIONS, FixupField, Format, Op, Opcode, OpcodeDetail};

/// One operand of a row. The table describes the names of these.
#[derive(Clone, Copy, Debug)]
pub struct OperandField {
    pub kind: OperandKind,
    pub bits: BitField,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperandKind {
    /// A register of this bank, or else of the instruction's format.
    Register(OperandPosition, Option<RegBank>),
    Base(OperandPosition),
    Index(OperandPosition),
    Offset,
    Zero,
    Value(FixupField),
    Amount,
    Code,
    Position,
    Size,
    Extent,
    Flag,
    Special,
    Hint,
}

impl OperandField {
    /// Returns the field called `name` in a row with `pattern`. An unknown name panics.
    fn from_name(name: &str, pattern: &BitPattern) -> OperandField {
        let (kind, letter) = match name {
            "Offset" => (OperandKind::Offset, b'i'),
            "Zero" => (OperandKind::Zero, b'x'),
            "Signed" => (OperandKind::Value(FixupField::Signed), b'i'),
            "Unsigned" => (OperandKind::Value(FixupField::Unsigned), b'i'),
            "@Branch" => (OperandKind::Value(FixupField::Branch), b'i'),
            "@Jump" => (OperandKind::Value(FixupField::Jump), b'i'),
            "Amount" => (OperandKind::Amount, b'i'),
            "Code" => (OperandKind::Code, b'i'),
            "Position" => (OperandKind::Position, b'i'),
            "Size" => (OperandKind::Size, b'j'),
            "Extent" => (OperandKind::Extent, b'j'),
            "Flag" => (OperandKind::Flag, b'x'),
            "Special" => (OperandKind::Special, b'x'),
            "Hint" => (OperandKind::Hint, b'x'),
            _ => {
                let letter = name.as_bytes()[1];
                let position = OperandPosition::from_letter(letter).expect(name);
                let kind = match &name[..1] {
                    "R" => OperandKind::Register(position, Some(RegBank::General)),
                    "S" => OperandKind::Register(position, Some(RegBank::Single)),
                    "D" => OperandKind::Register(position, Some(RegBank::Double)),
                    "F" => OperandKind::Register(position, None),
                    "B" => OperandKind::Base(position),
                    "X" => OperandKind::Index(position),
                    _ => panic!("unknown operand {name}"),
                };
                (kind, letter)
            }
        };
        OperandField { kind, bits: pattern.get_field(letter) }
    }
}

/// A row as the encoder, decoder, printer and matcher use it.
pub struct CompiledEncoding {
    pub op: Op,
    pub row: CompiledRow<OperandField>,
    pub double_bit: u32,
    pub condition_bits: BitField,
}

impl Op {
    /// Whether this operation has an operand of `kind`.
    pub fn has_operand(self, kind: OperandKind) -> bool {
        self.get_compiled_encoding().row.operands.iter().any(|field| field.kind == kind)
    }

    /// Returns this operation's row, compiling it on first use.
    #[inline]
    pub fn get_compiled_encoding(self) -> &'static CompiledEncoding {
        static INDEX: OpcodeIndex<CompiledEncoding, { Op::ALL.len() }> = OpcodeIndex::empty();
        INDEX.get_or_compile(self as usize, || {
            let pattern = BitPattern::new(self.encoding().pattern);
            let (_, template) = self.encoding().split_syntax();
            CompiledEncoding {
                op: self,
                row: CompiledRow::new(&pattern, template, |name| {
                    OperandField::from_name(name, &pattern)
                }),
                double_bit: pattern.get_mask(b'z'),
                condition_bits: pattern.get_field(b'c'),
            }
        })
    }
}

/// A row as it is written.
pub struct Encoding {
    pub syntax: &'static str,
    /// Empty for a pseudo-instruction.
    pub pattern: &'static str,
    pub properties: InstProperties,
    pub cycles: u8,
}

impl Encoding {
    #[inline]
    pub fn is_pseudo(&self) -> bool {
        self.pattern.is_empty()
    }

    /// Returns the mnemonic and the operand template.
    fn split_syntax(&self) -> (&'static str, &'static str) {
        self.syntax.split_once(' ').unwrap_or((self.syntax, ""))
    }

    /// Returns the index of the use that is the base address.
    pub fn get_base_index(&self) -> usize {
        self.properties.contains(InstProperties::STORE).into()
    }

    #[inline]
    pub fn has_delay_slot(&self) -> bool {
        self.properties.intersects(InstProperties::BRANCH | InstProperties::CALL)
    }
}

impl Opcode {
    /// Yields every native opcode, in table order.
    pub fn all() -> impl Iterator<Item = Opcode> {
        Op::ALL.iter().filter(|op| !op.encoding().is_pseudo()).flat_map(|&op| {
            let formats = [Format::Single, Format::Double];
            let formats =
                formats.into_iter().take(if op.encoding().pattern.contains('z') { 2 } else { 1 });
            let details: Vec<OpcodeDetail> = match op {
                Op::Compare => (0..16).map(OpcodeDetail::Condition).collect(),
                _ => vec![OpcodeDetail::None],
            };
            formats.flat_map(move |format| {
                let opcode = move |detail| Opcode { op, format, number: 0, detail };
                details.clone().into_iter().map(opcode)
            })
        })
    }

    pub fn mnemonic(self) -> impl fmt::Display {
        fmt::from_fn(move |out| {
            for (index, part) in self.op.encoding().split_syntax().0.split('.').enumerate() {
                let part = match (part, self.format, self.detail) {
                    ("fmt", Format::Single, _) => "s",
                    ("fmt", Format::Double, _) => "d",
                    ("cond", _, OpcodeDetail::Condition(number)) => CONDITIONS[usize::from(number)],
                    _ => part,
                };
                write!(out, "{}{part}", if index == 0 { "" } else { "." })?;
            }
            Ok(())
        })
    }
}
