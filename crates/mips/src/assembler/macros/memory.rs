//! Macros that take an address: `la`, loads and stores, unaligned accesses and calls.
//!
//! Position-independent code loads a symbol's address with `%got_disp`. GNU as chooses between `%got`
//! for a global symbol and `%got` with `%lo` for a local one, but the binding may be unknown here: a
//! later line or the compiler can define the symbol. `%got_disp` is correct for both.

use halfword_mc::{Endian, Imm, PhysReg};

use super::Argument::{self, *};
use super::{ExpansionResult, MacroExpander, int_argument};
use crate::assembler::matcher::is_address;
use crate::emit::modifier;
use crate::expand::apply_specifier;
use crate::isa::{Op, build, fits_signed, reg, split_hi_lo};

const MAX_PIC_ADDEND: u32 = 1 << 20;

impl MacroExpander<'_, '_> {
    /// Computes `base` plus the high part of `offset` in `scratch`, and returns the remaining low
    /// part.
    fn emit_high_part(
        &mut self,
        scratch: PhysReg,
        offset: Imm,
        base: PhysReg,
    ) -> ExpansionResult<Imm> {
        let load_upper = |high| build::inst(Op::Lui, scratch, &[], high);
        let load_entry = |entry| build::inst(Op::Lw, scratch, &[reg::GP.into()], entry);
        let (first, mut low) = match offset {
            Imm::Int(offset) => {
                (load_upper(Imm::Int(split_hi_lo(offset).0)), Imm::Int(split_hi_lo(offset).1))
            }
            _ if !is_address(offset) => return Err(None),
            Imm::Symbol { symbol, addend, .. } if self.dialect.is_pic => {
                let entry = Imm::Symbol { symbol, addend: 0, specifier: modifier::GOT_DISP };
                (load_entry(entry), Imm::Int(addend))
            }
            _ if self.dialect.is_pic => (
                load_entry(apply_specifier(offset, modifier::GOT)),
                apply_specifier(offset, modifier::LO),
            ),
            _ => (
                load_upper(apply_specifier(offset, modifier::HI)),
                apply_specifier(offset, modifier::LO),
            ),
        };
        self.insts.push(first);
        // No second register is available for a large addend, so it is added in steps.
        while let Imm::Int(addend) = low
            && !fits_signed(addend)
        {
            if addend.unsigned_abs() > MAX_PIC_ADDEND {
                return Err(Some(
                    "cannot add more than 1 MiB to a symbol in position-independent code",
                ));
            }
            let step = addend.clamp(i16::MIN.into(), i16::MAX.into());
            self.insts.push(build::immediate(Op::Addiu, scratch, scratch, step));
            low = Imm::Int(addend - step);
        }
        self.insts
            .extend((base != reg::ZERO).then(|| build::binary(Op::Addu, scratch, scratch, base)));
        Ok(low)
    }

    pub(super) fn expand_load_address(
        &mut self,
        result: PhysReg,
        offset: Imm,
        base: PhysReg,
    ) -> ExpansionResult {
        self.emit_native("addiu", &[General(result), General(base), Value(offset)]).or_else(|_| {
            let scratch = if result == base { self.get_temporary()? } else { result };
            match self.emit_high_part(scratch, offset, base)? {
                Imm::Int(0) if scratch == result => Ok(()),
                low => self.emit_native("addiu", &[General(result), General(scratch), Value(low)]),
            }
        })
    }

    pub(super) fn expand_memory_access(
        &mut self,
        name: &str,
        data_register: Argument,
        offset: Imm,
        base: PhysReg,
    ) -> ExpansionResult {
        self.emit_native(name, &[data_register, Address(offset, base)]).or_else(|_| {
            let scratch = match (name, data_register) {
                ("lb" | "lbu" | "lh" | "lhu" | "lw" | "ll", General(result))
                    if ![base, reg::ZERO].contains(&result) =>
                {
                    result
                }
                _ => self.get_temporary()?,
            };
            let low = self.emit_high_part(scratch, offset, base)?;
            self.emit_native(name, &[data_register, Address(low, scratch)])
        })
    }

    /// The unaligned accesses, and `ld` and `sd` of two consecutive registers. Each is two accesses.
    pub(super) fn expand_split_access(
        &mut self,
        name: &str,
        register: PhysReg,
        offset: Imm,
        base: PhysReg,
    ) -> ExpansionResult {
        let distance = match name {
            "ulw" | "usw" => 3,
            "ld" | "sd" => 4,
            _ => 1,
        };
        let (offset, base) = match offset {
            Imm::Int(offset) if fits_signed(offset) && fits_signed(offset + distance) => {
                (offset, base)
            }
            _ => {
                let at = self.get_temporary()?;
                self.expand_load_address(at, offset, base)?;
                (0, at)
            }
        };
        let [first, last] =
            [offset, offset + distance].map(|offset| Address(Imm::Int(offset), base));
        let is_big_endian = self.parser.output().endian == Endian::Big;
        let [high, low] = if is_big_endian { [first, last] } else { [last, first] };
        let value = General(register);
        match name {
            "ulw" => {
                let loaded = if register == base { General(self.get_temporary()?) } else { value };
                self.emit_native("lwl", &[loaded, high])?;
                self.emit_native("lwr", &[loaded, low])?;
                if loaded == value { Ok(()) } else { self.emit_native("move", &[value, loaded]) }
            }
            "usw" => {
                self.emit_native("swl", &[value, high])?;
                self.emit_native("swr", &[value, low])
            }
            "ld" | "sd" => {
                let next =
                    (register != reg::RA).then(|| General(PhysReg(register.0 + 1))).ok_or(None)?;
                let mut accesses = [[value, first], [next, last]];
                if name == "ld" && register == base {
                    accesses.reverse();
                }
                let mnemonic = if name == "ld" { "lw" } else { "sw" };
                accesses.iter().try_for_each(|arguments| self.emit_native(mnemonic, arguments))
            }
            _ => self.expand_unaligned_halfword(name, value, [high, low], base == reg::AT),
        }
    }

    /// `high` and `low` are the addresses of the bytes. If their base is `$at`, it must not be
    /// overwritten before the last access.
    fn expand_unaligned_halfword(
        &mut self,
        name: &str,
        value: Argument,
        [high, low]: [Argument; 2],
        is_base_at: bool,
    ) -> ExpansionResult {
        let at = General(self.get_temporary()?);
        let (high_byte, low_byte) = if is_base_at { (value, at) } else { (at, value) };
        if name == "ush" {
            self.emit_native("sb", &[value, low])?;
            self.emit_native("srl", &[high_byte, value, int_argument(8)])?;
            self.emit_native("sb", &[high_byte, high])?;
            if !is_base_at {
                return Ok(());
            }
            // The shift destroyed `value`, which the stored byte restores.
        } else {
            self.emit_native(if name == "ulh" { "lb" } else { "lbu" }, &[high_byte, high])?;
        }
        self.emit_native("lbu", &[low_byte, low])?;
        self.emit_native("sll", &[high_byte, high_byte, int_argument(8)])?;
        self.emit_native("or", &[value, value, at])
    }

    /// `jal` in position-independent code. The callee expects its address in `$t9` and may change
    /// `$gp`, which is reloaded from where `.cprestore` saved it.
    pub(super) fn expand_pic_call(&mut self, arguments: &[Argument]) -> ExpansionResult {
        if let [Value(callee)] = *arguments {
            self.expand_load_address(reg::T9, callee, reg::ZERO)?;
            self.emit_native("jalr", &[General(reg::T9)])?;
        } else {
            self.emit_native("jalr", arguments)?;
        }
        let Some(offset) = self.dialect.saved_gp_offset else { return Ok(()) };
        if !self.dialect.options.fills_delay_slots {
            self.emit_native("nop", &[])?;
        }
        self.expand_memory_access(
            "lw",
            General(reg::GP),
            Imm::Int(offset),
            self.dialect.frame_register,
        )
    }
}
