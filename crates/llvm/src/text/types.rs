//! Parses types.

use halfword_ir::{FloatType, Type};
use smallvec::SmallVec;

use super::lexer::TokenKind;
use super::names;
use super::parser::Parser;
use crate::build::types;
use crate::error::{Error, Result};

impl Parser<'_, '_> {
    /// Parses a first-class type.
    #[inline]
    pub fn parse_type(&mut self) -> Result<Type> {
        let ty = match self.cursor.word() {
            b"i32" => Type::I32,
            b"ptr" => {
                self.cursor.advance();
                return self.cursor.skip_address_space().map(|()| Type::Ptr);
            }
            b"i8" => Type::I8,
            b"i1" => Type::I1,
            _ => {
                let start = self.cursor.token.start;
                let ty = self.parse_uncommon_type();
                return self.cursor.with_span_from(start, ty);
            }
        };
        self.cursor.advance();
        Ok(ty)
    }

    pub fn parse_result_type(&mut self) -> Result<Type> {
        if self.cursor.eat_word("void") { Ok(Type::Void) } else { self.parse_type() }
    }

    /// Parses the parameter list of a function type. Returns the number of fixed parameters if it
    /// is variadic.
    pub fn parse_fixed_param_count(&mut self) -> Result<Option<u32>> {
        let (mut count, mut fixed) = (0, None);
        self.parse_list(b"()", |parser| {
            if parser.cursor.eat_word("...") {
                fixed = Some(count);
            } else if !parser.cursor.eat_word("metadata") {
                parser.parse_type()?;
                count += 1;
            }
            Ok(())
        })?;
        Ok(fixed)
    }

    fn parse_uncommon_type(&mut self) -> Result<Type> {
        match self.cursor.token.kind {
            TokenKind::Word => self.parse_scalar_type(),
            TokenKind::Local => self.parse_named_type(),
            _ => self.parse_nested(Self::parse_compound_type),
        }
    }

    fn parse_compound_type(&mut self) -> Result<Type> {
        match self.cursor.token.kind {
            TokenKind::Punctuation(b'{') => self.parse_struct_type(false),
            TokenKind::Punctuation(b'[') => {
                self.cursor.advance();
                let (len, element) = self.parse_count_and_element(b']')?;
                types::make_array(self.types, element, len)
            }
            TokenKind::Punctuation(b'<') => {
                self.cursor.advance();
                if self.cursor.is_at(b'{') {
                    let ty = self.parse_struct_type(true)?;
                    return self.cursor.expect(b'>').map(|()| ty);
                }
                if self.cursor.eat_word("vscale") {
                    return Err(Error::unsupported("a scalable vector"));
                }
                let (lanes, element) = self.parse_count_and_element(b'>')?;
                types::make_vector(element, lanes)
            }
            _ => Err(self.cursor.expected_error("a type")),
        }
    }

    fn parse_scalar_type(&mut self) -> Result<Type> {
        let ty = match self.cursor.word() {
            b"half" => Ok(Type::Float(FloatType::Half)),
            b"bfloat" => Ok(Type::Float(FloatType::BFloat)),
            b"float" => Ok(Type::F32),
            b"double" => Ok(Type::F64),
            b"fp128" => Ok(Type::Float(FloatType::Quad)),
            word
            @ (b"x86_fp80" | b"ppc_fp128" | b"x86_amx" | b"x86_mmx" | b"token" | b"target") => {
                Err(Error::unsupported(format_args!("the type `{}`", word.escape_ascii())))
            }
            [b'i' | b'b', digits @ ..] if let Some(bits) = names::parse_decimal(digits) => {
                types::make_int(bits)
            }
            _ => return Err(self.cursor.expected_error("a type")),
        };
        self.cursor.advance();
        ty
    }

    fn parse_count_and_element(&mut self, close: u8) -> Result<(u64, Type)> {
        let count = self.cursor.parse_unsigned()?;
        self.cursor.expect_word("x")?;
        let element = self.parse_type()?;
        self.cursor.expect(close).map(|()| (count, element))
    }

    fn parse_struct_type(&mut self, packed: bool) -> Result<Type> {
        let mut fields = SmallVec::<[Type; 8]>::new();
        self.parse_list(b"{}", |parser| parser.parse_type().map(|field| fields.push(field)))?;
        types::make_struct(self.types, &fields, packed)
    }

    /// A named type is parsed on first use. A recursive type exceeds the nesting limit.
    fn parse_named_type(&mut self) -> Result<Type> {
        let token = self.cursor.advance();
        let named = self.scope.types.get(&self.cursor.get_name(token));
        let (entity, cached) = named.ok_or_else(|| Error::new("there is no such type"))?;
        if let Some(&ty) = cached.get() {
            return Ok(ty);
        }
        let ty = self.parse_at(entity.span.start, |parser| {
            parser.cursor.expect_word("type")?;
            let ty = match parser.cursor.eat_word("opaque") {
                true => types::make_struct(parser.types, &[], false)?,
                // A type alias has no bracket to count as a nesting level, so count one here.
                false if parser.cursor.token.kind == TokenKind::Local => {
                    parser.parse_nested(Self::parse_type)?
                }
                false => parser.parse_type()?,
            };
            entity.expect_end(&parser.cursor).map(|()| ty)
        })?;
        Ok(*cached.get_or_init(|| ty))
    }
}
