//! Parses instructions other than calls.

use halfword_ir::{Align, AtomicOp, IntCond, MemoryFlags, Op, Ordering, TailCall, Type, Value};
use smallvec::SmallVec;

use super::body::BodyParser;
use super::constants::{lookup_binary_op, lookup_conversion_op};
use super::parser::Cursor;
use crate::build::{LocalId, attributes, parse_float_predicate};
use crate::error::{Error, Result};

fn lookup_int_predicate(word: &[u8]) -> Option<IntCond> {
    Some(match word {
        b"eq" => IntCond::Eq,
        b"ne" => IntCond::Ne,
        b"ult" => IntCond::Ult,
        b"ule" => IntCond::Ule,
        b"ugt" => IntCond::Ugt,
        b"uge" => IntCond::Uge,
        b"slt" => IntCond::Slt,
        b"sle" => IntCond::Sle,
        b"sgt" => IntCond::Sgt,
        b"sge" => IntCond::Sge,
        _ => return None,
    })
}

fn lookup_ordering(word: &[u8]) -> Option<Ordering> {
    Some(match word {
        b"unordered" => Ordering::Unordered,
        b"monotonic" => Ordering::Relaxed,
        b"acquire" => Ordering::Acquire,
        b"release" => Ordering::Release,
        b"acq_rel" => Ordering::AcquireRelease,
        b"seq_cst" => Ordering::SequentiallyConsistent,
        _ => return None,
    })
}

fn lookup_atomic_op(word: &[u8]) -> Option<AtomicOp> {
    Some(match word {
        b"xchg" => AtomicOp::Exchange,
        b"add" => AtomicOp::Add,
        b"sub" => AtomicOp::Sub,
        b"and" => AtomicOp::And,
        b"nand" => AtomicOp::Nand,
        b"or" => AtomicOp::Or,
        b"xor" => AtomicOp::Xor,
        b"max" => AtomicOp::SMax,
        b"min" => AtomicOp::SMin,
        b"umax" => AtomicOp::UMax,
        b"umin" => AtomicOp::UMin,
        b"fadd" => AtomicOp::FAdd,
        b"fsub" => AtomicOp::FSub,
        b"fmax" => AtomicOp::FMax,
        b"fmin" => AtomicOp::FMin,
        b"fmaximum" => AtomicOp::FMaximum,
        b"fminimum" => AtomicOp::FMinimum,
        b"uinc_wrap" => AtomicOp::IncrementWrap,
        b"udec_wrap" => AtomicOp::DecrementWrap,
        b"usub_cond" => AtomicOp::SubIfFits,
        b"usub_sat" => AtomicOp::SubSaturating,
        _ => return None,
    })
}

impl<'a> BodyParser<'a, '_> {
    /// Reads an instruction, and returns its result if it has one.
    pub fn parse_instruction(&mut self) -> Result<Option<Value>> {
        let (word, position) = (self.cursor().word(), self.cursor().advance().start);
        let result = match word {
            b"load" => self.parse_load(),
            b"store" => self.parse_store(),
            b"getelementptr" => self.parse_gep(),
            b"icmp" => self.parse_compare(|word| lookup_int_predicate(word).map(Op::ICmp)),
            b"fcmp" => self.parse_compare(|word| parse_float_predicate(word).map(Op::FCmp)),
            b"phi" => self.parse_phi(),
            b"alloca" => self.parse_alloca(),
            b"call" => return self.parse_call(TailCall::Never),
            b"tail" => return self.parse_tail_marked_call(TailCall::Allowed),
            b"musttail" => return self.parse_tail_marked_call(TailCall::Required),
            b"notail" => return self.parse_tail_marked_call(TailCall::Never),
            b"invoke" => return self.parse_invoke(),
            b"callbr" => return self.parse_callbr(),
            b"br" => return self.parse_branch().map(|()| None),
            b"ret" => return self.parse_return().map(|()| None),
            b"switch" => return self.parse_switch().map(|()| None),
            b"indirectbr" => return self.parse_indirect_branch().map(|()| None),
            b"unreachable" => {
                return self.builder.emit_terminator(Op::Unreachable, &[]).map(|()| None);
            }
            b"resume" => {
                let exception = self.parse_typed_value()?;
                return self.builder.emit_terminator(Op::Resume, &[exception]).map(|()| None);
            }
            b"select" => self.parse_operation::<3>(Op::Select, |[_, ty, _]| ty),
            b"fneg" => self.parse_operation(Op::FNeg, |[ty]| ty),
            b"freeze" => self.parse_operation(Op::Freeze, |[ty]| ty),
            b"extractelement" => {
                self.parse_operation(Op::ExtractElement, |[ty, _]| ty.scalar_type())
            }
            b"insertelement" => self.parse_operation(Op::InsertElement, |[ty, _, _]| ty),
            b"shufflevector" => {
                let [first, second, mask] = self.parse_operands()?;
                self.builder.emit_shuffle(first, second, mask)
            }
            b"extractvalue" => {
                let ([aggregate], path) = (self.parse_operands()?, self.parse_index_path()?);
                self.builder.emit_extract_value(aggregate, &path)
            }
            b"insertvalue" => {
                let ([aggregate, member], path) =
                    (self.parse_operands()?, self.parse_index_path()?);
                self.builder.emit_insert_value(aggregate, member, &path)
            }
            b"va_arg" => {
                let list = self.parse_typed_value()?;
                self.cursor().expect(b',')?;
                self.builder.emit(Op::VaArg, self.parser.parse_type()?, &[list])
            }
            b"atomicrmw" => self.parse_atomic_rmw(),
            b"cmpxchg" => self.parse_compare_exchange(),
            b"fence" => {
                let (single_thread, ordering) = (self.parse_sync_scope()?, self.parse_ordering()?);
                self.builder.emit(Op::Fence { ordering, single_thread }, Type::Void, &[])
            }
            b"landingpad" => self.parse_landing_pad(),
            _ if let Some(op) = lookup_binary_op(word) => self.parse_binary(op),
            _ if let Some(op) = lookup_conversion_op(word) => self.parse_conversion(op),
            b"catchswitch" | b"catchpad" | b"cleanuppad" | b"catchret" | b"cleanupret" => {
                Err(Error::unsupported(format_args!("the instruction `{}`", word.escape_ascii())))
            }
            _ => {
                self.cursor().seek(position);
                Err(self.cursor().expected_error("an instruction"))
            }
        };
        result.map(Some)
    }

    #[inline]
    pub fn cursor(&mut self) -> &mut Cursor<'a> {
        &mut self.parser.cursor
    }

    /// Parses `N` comma-separated typed values.
    #[inline]
    fn parse_operands<const N: usize>(&mut self) -> Result<[Value; N]> {
        let mut operands = [self.parse_typed_value()?; N];
        for operand in &mut operands[1..] {
            self.cursor().expect(b',')?;
            *operand = self.parse_typed_value()?;
        }
        Ok(operands)
    }

    /// A type and two values of it.
    #[inline]
    fn parse_operand_pair(&mut self) -> Result<[Value; 2]> {
        let left = self.parse_typed_value()?;
        self.cursor().expect(b',')?;
        Ok([left, self.parse_value(self.builder.ty(left))?])
    }

    /// An instruction whose type follows from those of its operands.
    fn parse_operation<const N: usize>(
        &mut self,
        op: Op,
        ty: fn([Type; N]) -> Type,
    ) -> Result<Value> {
        let (flags, operands) = (self.parser.parse_flags(), self.parse_operands::<N>()?);
        let ty = ty(operands.map(|operand| self.builder.ty(operand)));
        self.builder.emit_with_flags(op, ty, &operands, flags)
    }

    fn parse_binary(&mut self, op: Op) -> Result<Value> {
        let (flags, operands) = (self.parser.parse_flags(), self.parse_operand_pair()?);
        self.builder.emit_with_flags(op, self.builder.ty(operands[0]), &operands, flags)
    }

    fn parse_compare(&mut self, predicate: fn(&[u8]) -> Option<Op>) -> Result<Value> {
        let flags = self.parser.parse_flags();
        let op = self.cursor().eat_keyword(predicate);
        let op = op.ok_or_else(|| self.cursor().expected_error("a predicate"))?;
        let operands = self.parse_operand_pair()?;
        self.builder.emit_compare(op, operands, flags)
    }

    fn parse_conversion(&mut self, op: Op) -> Result<Value> {
        let (flags, value) = (self.parser.parse_flags(), self.parse_typed_value()?);
        self.cursor().expect_word("to")?;
        self.builder.emit_conversion(op, value, self.parser.parse_type()?, flags)
    }

    /// The indices of a member of nested aggregates.
    fn parse_index_path(&mut self) -> Result<SmallVec<[u32; 4]>> {
        let mut path = SmallVec::new();
        self.cursor().expect(b',')?;
        loop {
            path.push(self.cursor().parse_unsigned()?.try_into().unwrap_or(u32::MAX));
            if !self.cursor().eat_operand_comma() {
                return Ok(path);
            }
        }
    }

    fn parse_phi(&mut self) -> Result<Value> {
        self.parser.parse_flags();
        let ty = self.parser.parse_type()?;
        let phi = self.builder.start_phi(ty)?;
        let mut has_more = self.cursor().is_at(b'[');
        while has_more {
            self.cursor().expect(b'[')?;
            let value = self.parse_value(ty)?;
            self.cursor().expect(b',')?;
            self.builder.add_phi_input(self.parser.parse_local()?, value);
            self.cursor().expect(b']')?;
            has_more = self.cursor().eat_operand_comma();
        }
        Ok(phi)
    }

    fn parse_landing_pad(&mut self) -> Result<Value> {
        let (ty, cleanup) = (self.parser.parse_type()?, self.cursor().eat_word("cleanup"));
        let mut clauses = Vec::new();
        while self.cursor().eat_word("catch") || self.cursor().eat_word("filter") {
            clauses.push(self.parser.parse_typed_constant()?);
        }
        self.builder.add_landing_pad(ty, cleanup, &clauses)
    }
}

/// Memory.
impl BodyParser<'_, '_> {
    fn parse_gep(&mut self) -> Result<Value> {
        let (flags, source_type) = (self.parser.parse_flags(), self.parser.parse_type()?);
        self.cursor().expect(b',')?;
        let base = self.parse_typed_value()?;
        let mut indices = SmallVec::<[Value; 4]>::new();
        while self.cursor().eat_operand_comma() {
            indices.push(self.parse_typed_value()?);
        }
        self.builder.build_gep(source_type, base, &indices, flags)
    }

    fn parse_alloca(&mut self) -> Result<Value> {
        if let word @ (b"inalloca" | b"swifterror") = self.cursor().word() {
            return Err(Error::unsupported(format_args!("`{}`", word.escape_ascii())));
        }
        let ty = self.parser.parse_type()?;
        let (mut count, mut align) = (None, None);
        while self.cursor().eat_operand_comma() {
            match self.cursor().word() {
                b"addrspace" => self.cursor().skip_address_space()?,
                _ if self.cursor().eat_word("align") => {
                    align = Some(self.cursor().parse_alignment()?)
                }
                _ => count = Some(self.parse_typed_value()?),
            }
        }
        let count = count.map_or_else(|| self.builder.materialize_int(Type::I32, 1), Ok)?;
        self.builder.emit_alloca(ty, count, align)
    }

    fn parse_load(&mut self) -> Result<Value> {
        let (atomic, volatile) =
            (self.cursor().eat_word("atomic"), self.cursor().eat_word("volatile"));
        let ty = self.parser.parse_type()?;
        self.cursor().expect(b',')?;
        let address = self.parse_typed_value()?;
        let mut access = self.parse_memory_flags(atomic, volatile)?;
        access.align = self.parse_access_align(|body| body.parser.types.get_abi_align(ty))?;
        self.builder.emit(Op::Load(access), ty, &[address])
    }

    fn parse_store(&mut self) -> Result<Value> {
        let (atomic, volatile) =
            (self.cursor().eat_word("atomic"), self.cursor().eat_word("volatile"));
        let [value, address] = self.parse_operands()?;
        let mut access = self.parse_memory_flags(atomic, volatile)?;
        access.align = self
            .parse_access_align(|body| body.parser.types.get_abi_align(body.builder.ty(value)))?;
        self.builder.emit(Op::Store(access), Type::Void, &[address, value])
    }

    fn parse_atomic_rmw(&mut self) -> Result<Value> {
        let (volatile, op) =
            (self.cursor().eat_word("volatile"), self.cursor().eat_keyword(lookup_atomic_op));
        let op = op.ok_or_else(|| self.cursor().expected_error("an atomic operation"))?;
        let [address, value] = self.parse_operands()?;
        let mut access = self.parse_memory_flags(true, volatile)?;
        access.align = self.parse_access_align(|body| body.get_natural_align(value))?;
        self.builder.emit(Op::AtomicRmw(op, access), self.builder.ty(value), &[address, value])
    }

    fn parse_compare_exchange(&mut self) -> Result<Value> {
        let (weak, volatile) = (self.cursor().eat_word("weak"), self.cursor().eat_word("volatile"));
        let operands = self.parse_operands::<3>()?;
        let (mut access, failure) =
            (self.parse_memory_flags(true, volatile)?, self.parse_ordering()?);
        access.align = self.parse_access_align(|body| body.get_natural_align(operands[1]))?;
        self.builder.emit_compare_exchange(operands, access, failure, weak)
    }

    fn get_natural_align(&self, value: Value) -> Align {
        Align::new(self.parser.types.get_store_size(self.builder.ty(value))).unwrap_or(Align::BYTE)
    }

    /// Parses the synchronisation scope and ordering if `atomic`. The caller sets the alignment.
    #[inline]
    fn parse_memory_flags(&mut self, atomic: bool, volatile: bool) -> Result<MemoryFlags> {
        let mut access = MemoryFlags { volatile, ..MemoryFlags::simple(Align::BYTE) };
        if atomic {
            (access.single_thread, access.ordering) =
                (self.parse_sync_scope()?, self.parse_ordering()?);
        }
        Ok(access)
    }

    #[inline]
    fn parse_access_align(&mut self, default: impl FnOnce(&Self) -> Align) -> Result<Align> {
        if !self.cursor().eat_operand_comma() {
            return Ok(default(self));
        }
        self.cursor().expect_word("align")?;
        attributes::clamp_alignment(self.cursor().parse_unsigned()?)
    }

    /// Parses an optional `syncscope` and returns whether it is `singlethread`.
    fn parse_sync_scope(&mut self) -> Result<bool> {
        if !self.cursor().eat_word("syncscope") {
            return Ok(false);
        }
        self.cursor().expect(b'(')?;
        let scope = self.cursor().parse_string()?;
        self.cursor().expect(b')').map(|()| *scope == *b"singlethread")
    }

    fn parse_ordering(&mut self) -> Result<Ordering> {
        self.cursor()
            .eat_keyword(lookup_ordering)
            .ok_or_else(|| self.cursor().expected_error("an ordering"))
    }
}

/// Terminators.
impl BodyParser<'_, '_> {
    fn parse_return(&mut self) -> Result<()> {
        let value =
            if self.cursor().eat_word("void") { None } else { Some(self.parse_typed_value()?) };
        self.builder.emit_return(value)
    }

    fn parse_branch(&mut self) -> Result<()> {
        if self.cursor().eat_word("label") {
            return self.builder.emit_jump(self.parser.parse_local()?);
        }
        let condition = self.parse_typed_value()?;
        let (if_true, if_false) = (self.parse_next_label()?, self.parse_next_label()?);
        self.builder.emit_branch(condition, if_true, if_false)
    }

    fn parse_switch(&mut self) -> Result<()> {
        let (value, default) = (self.parse_typed_value()?, self.parse_next_label()?);
        self.cursor().expect(b'[')?;
        let mut cases = Vec::new();
        while !self.cursor().eat(b']') {
            cases.push((self.parse_typed_value()?, self.parse_next_label()?));
        }
        self.builder.emit_switch(value, default, &cases)
    }

    fn parse_indirect_branch(&mut self) -> Result<()> {
        let address = self.parse_typed_value()?;
        self.cursor().expect(b',')?;
        let targets = self.parse_labels()?;
        self.builder.emit_indirect_jump(address, &targets)
    }

    /// `, label %name`
    fn parse_next_label(&mut self) -> Result<LocalId> {
        self.cursor().expect(b',')?;
        self.parse_label()
    }

    /// `[label %name, ...]`
    pub fn parse_labels(&mut self) -> Result<Vec<LocalId>> {
        self.parser.collect_list(b"[]", |parser| {
            parser.cursor.expect_word("label")?;
            parser.parse_local()
        })
    }
}
