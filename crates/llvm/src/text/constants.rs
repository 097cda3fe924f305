//! Parses constants and initialisers.

use halfword_ir::{GlobalId, InstFlags, Op, Type, print};
use smallvec::SmallVec;

use super::lexer::TokenKind;
use super::literals;
use super::parser::Parser;
use crate::build::{Constant, InitializerBuilder, Symbol, types};
use crate::error::{Error, Result};

/// The binary operation that the keyword `word` names, in an instruction or constant expression.
pub fn lookup_binary_op(word: &[u8]) -> Option<Op> {
    Some(match word {
        b"add" => Op::Add,
        b"sub" => Op::Sub,
        b"mul" => Op::Mul,
        b"udiv" => Op::UDiv,
        b"sdiv" => Op::SDiv,
        b"urem" => Op::URem,
        b"srem" => Op::SRem,
        b"and" => Op::And,
        b"or" => Op::Or,
        b"xor" => Op::Xor,
        b"shl" => Op::Shl,
        b"lshr" => Op::LShr,
        b"ashr" => Op::AShr,
        b"fadd" => Op::FAdd,
        b"fsub" => Op::FSub,
        b"fmul" => Op::FMul,
        b"fdiv" => Op::FDiv,
        b"frem" => Op::FRem,
        _ => return None,
    })
}

pub fn lookup_conversion_op(word: &[u8]) -> Option<Op> {
    Some(match word {
        b"trunc" => Op::Trunc,
        b"zext" => Op::ZExt,
        b"sext" => Op::SExt,
        b"fptrunc" => Op::FpTrunc,
        b"fpext" => Op::FpExt,
        b"fptoui" => Op::FpToUi,
        b"fptosi" => Op::FpToSi,
        b"uitofp" => Op::UiToFp,
        b"sitofp" => Op::SiToFp,
        b"ptrtoint" | b"ptrtoaddr" => Op::PtrToInt,
        b"inttoptr" => Op::IntToPtr,
        b"bitcast" | b"addrspacecast" => Op::Bitcast,
        _ => return None,
    })
}

fn lookup_flag(word: &[u8]) -> Option<InstFlags> {
    Some(match word {
        b"nuw" => InstFlags::NO_UNSIGNED_WRAP,
        b"nsw" | b"nusw" => InstFlags::NO_SIGNED_WRAP,
        b"exact" => InstFlags::EXACT,
        b"disjoint" => InstFlags::DISJOINT,
        b"nneg" => InstFlags::NON_NEGATIVE,
        b"inbounds" => InstFlags::IN_BOUNDS,
        b"samesign" => InstFlags::empty(),
        b"nnan" => InstFlags::NO_NANS,
        b"ninf" => InstFlags::NO_INFINITIES,
        b"nsz" => InstFlags::NO_SIGNED_ZEROS,
        b"arcp" => InstFlags::RECIPROCAL,
        b"contract" => InstFlags::CONTRACT,
        b"afn" => InstFlags::APPROXIMATE,
        b"reassoc" => InstFlags::REASSOCIATE,
        b"fast" => InstFlags::FAST,
        _ => return None,
    })
}

impl<'s> Parser<'_, 's> {
    #[inline]
    pub fn parse_flags(&mut self) -> InstFlags {
        std::iter::from_fn(|| self.cursor.eat_keyword(lookup_flag)).collect()
    }

    pub fn parse_typed_constant(&mut self) -> Result<Constant> {
        let ty = self.parse_type()?;
        self.parse_constant(ty)
    }

    #[inline]
    pub fn parse_constant(&mut self, ty: Type) -> Result<Constant> {
        if let (TokenKind::Number, Type::Int(_)) = (self.cursor.token.kind, ty)
            && let Some(constant) = literals::parse_integer(self.types, ty, self.cursor.text())
        {
            self.cursor.advance();
            return Ok(constant);
        }
        self.parse_nested(|parser| {
            let constant = parser.parse_unchecked_constant(ty)?;
            types::expect_type(parser.types, ty, constant.ty).map(|()| constant)
        })
    }

    /// Parses an initialiser, or its member at `offset`. Aggregates are written directly to
    /// `builder`, without building a tree.
    pub fn parse_initializer(
        &mut self,
        builder: &mut InitializerBuilder,
        ty: Type,
        offset: u64,
    ) -> Result<()> {
        if !matches!((self.cursor.token.kind, ty), (TokenKind::Punctuation(_), Type::Aggregate(_)))
        {
            let start = self.cursor.token.start;
            let constant = self.parse_constant(ty)?;
            return self.cursor.with_span_from(start, builder.write_constant(offset, &constant));
        }
        self.parse_nested(|parser| {
            let mut count = 0;
            parser.parse_members(|parser| {
                let start = parser.cursor.token.start;
                let (member, member_offset) = types::get_member(parser.types, ty, count)?;
                let parsed_type = parser.parse_type()?;
                parser
                    .cursor
                    .with_span_from(start, types::expect_type(parser.types, member, parsed_type))?;
                count += 1;
                parser.parse_initializer(builder, member, offset + member_offset)
            })?;
            types::expect_member_count(parser.types, ty, count)
        })
    }

    /// `@name`
    pub fn parse_symbol(&mut self) -> Result<&'s Symbol> {
        let token = self.cursor.expect_kind(TokenKind::Global, "a global name")?;
        let symbol = self.scope.symbols.get(&self.cursor.get_name(token));
        symbol.ok_or_else(|| Error::new("there is no such global").with_span(token.span()))
    }

    /// Parses a constant that must be the address of a global.
    pub fn parse_global(&mut self) -> Result<GlobalId> {
        let start = self.cursor.token.start;
        let global = self.parse_constant(Type::Ptr)?.as_global();
        self.cursor.with_span_from(start, global.ok_or_else(|| Error::new("expected a global")))
    }

    /// `ty` is used for constants whose syntax does not determine a type. The caller checks the
    /// result's type.
    fn parse_unchecked_constant(&mut self, ty: Type) -> Result<Constant> {
        match self.cursor.token.kind {
            TokenKind::Global => return self.parse_symbol()?.get_address(),
            TokenKind::Punctuation(b'[' | b'{' | b'<') => {
                let mut members = Vec::new();
                self.parse_members(|parser| {
                    parser.parse_typed_constant().map(|member| members.push(member))
                })?;
                return Constant::composite(self.types, ty, members);
            }
            _ => {}
        }
        let simple = match self.cursor.word() {
            b"null" => Constant::zero(self.types, Type::Ptr),
            b"true" => Constant::scalar(self.types, Type::I1, 1),
            b"false" => Constant::zero(self.types, Type::I1),
            b"undef" | b"poison" => Constant::undef(ty),
            b"zeroinitializer" => Constant::zero(self.types, ty),
            [] | [b'u' | b's' | b'f', b'0', b'x', ..] => return self.parse_literal(ty),
            _ => return self.parse_keyword_constant(ty),
        };
        self.cursor.advance();
        Ok(simple)
    }

    fn parse_literal(&mut self, ty: Type) -> Result<Constant> {
        let mut last = self.cursor.clone();
        // A NaN's payload is in parentheses.
        if last.text().ends_with(b"nan") && last.lexer.peek() == Some(b'(') {
            for _ in 0..3 {
                last.advance();
            }
        }
        let text = &self.scope.source[self.cursor.token.start..last.token.end];
        let constant = match ty {
            Type::Int(_) => literals::parse_integer(self.types, ty, text),
            Type::Float(float) => literals::parse_float(self.types, float, text),
            _ => None,
        };
        let constant = constant.ok_or_else(|| {
            self.cursor.expected_error(&format!(
                "a value of type `{}`",
                print::display_type(self.types, ty)
            ))
        })?;
        self.cursor = last;
        self.cursor.advance();
        Ok(constant)
    }

    /// Calls `parse_member` for each member of an array, structure or vector.
    fn parse_members(&mut self, parse_member: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        let packed = self.cursor.is_at(b'<') && self.cursor.lexer.peek() == Some(b'{');
        if packed {
            self.cursor.advance();
        }
        let brackets = match self.cursor.token.kind {
            TokenKind::Punctuation(b'[') => b"[]",
            TokenKind::Punctuation(b'<') => b"<>",
            _ => b"{}",
        };
        self.parse_list(brackets, parse_member)?;
        if packed { self.cursor.expect(b'>') } else { Ok(()) }
    }

    fn parse_keyword_constant(&mut self, ty: Type) -> Result<Constant> {
        let before = self.cursor.clone();
        self.cursor.advance();
        let constant = match before.word() {
            b"c" => return Constant::string(self.types, ty, &self.cursor.parse_string()?),
            b"dso_local_equivalent" | b"no_cfi" => return self.parse_symbol()?.get_address(),
            b"getelementptr" => return self.parse_constant_gep(),
            b"splat" => {
                self.cursor.expect(b'(')?;
                self.parse_typed_constant()?.splat(self.types, ty)
            }
            b"blockaddress" => {
                self.cursor.expect(b'(')?;
                let function = self.parse_global()?;
                self.cursor.expect(b',')?;
                Ok(Constant::block_address(function, self.parse_local()?))
            }
            word if let Some(op) = lookup_conversion_op(word) => {
                self.cursor.expect(b'(')?;
                let value = self.parse_typed_constant()?;
                self.cursor.expect_word("to")?;
                Constant::build_expression(self.types, op, self.parse_type()?, &[value])
            }
            b"extractelement" => return self.parse_constant_operation(Op::ExtractElement, ty),
            b"insertelement" => return self.parse_constant_operation(Op::InsertElement, ty),
            word if let Some(op) = lookup_binary_op(word) => {
                return self.parse_constant_operation(op, ty);
            }
            word @ (b"shufflevector" | b"ptrauth") => {
                Err(Error::unsupported(format_args!("a constant `{}`", word.escape_ascii())))
            }
            _ => Err(before.expected_error("a value")),
        }?;
        self.cursor.expect(b')').map(|()| constant)
    }

    fn parse_constant_operation(&mut self, op: Op, ty: Type) -> Result<Constant> {
        self.parse_flags();
        let operands = self.collect_list(b"()", Self::parse_typed_constant)?;
        Constant::build_expression(self.types, op, ty, &operands)
    }

    fn parse_constant_gep(&mut self) -> Result<Constant> {
        self.parse_flags();
        if self.cursor.eat_word("inrange") {
            self.cursor.skip_parentheses()?;
        }
        self.cursor.expect(b'(')?;
        let source_type = self.parse_type()?;
        self.cursor.expect(b',')?;
        let base = self.parse_typed_constant()?;
        let mut indices = SmallVec::<[Constant; 4]>::new();
        while self.cursor.next_item(b')', false)? {
            indices.push(self.parse_typed_constant()?);
        }
        Constant::build_gep(self.types, source_type, &base, &indices)
    }
}
