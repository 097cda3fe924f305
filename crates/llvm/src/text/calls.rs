//! Parses `call`, `invoke` and `callbr`.

use halfword_ir::{Attributes, TailCall, Type, Value};

use super::body::BodyParser;
use super::lexer::TokenKind;
use crate::build::{CallSite, Callee, InlineAsmCallee, NamedIntrinsic, Symbol, TYPE_HASH_BUNDLE};
use crate::error::Result;

impl BodyParser<'_, '_> {
    /// A call after `tail`, `musttail` or `notail`.
    pub fn parse_tail_marked_call(&mut self, tail: TailCall) -> Result<Option<Value>> {
        self.cursor().expect_word("call")?;
        self.parse_call(tail)
    }

    pub fn parse_invoke(&mut self) -> Result<Option<Value>> {
        let call = self.parse_call(TailCall::Never)?;
        self.cursor().expect_word("to")?;
        let normal = self.parse_label()?;
        self.cursor().expect_word("unwind")?;
        let unwind = self.parse_label()?;
        self.builder.emit_invoke(call, normal, unwind).map(|()| call)
    }

    pub fn parse_callbr(&mut self) -> Result<Option<Value>> {
        let asm = self.parse_call(TailCall::Never)?;
        self.cursor().expect_word("to")?;
        let mut targets = vec![self.parse_label()?];
        targets.extend(self.parse_labels()?);
        self.builder.emit_asm_goto(asm, &targets).map(|()| asm)
    }

    pub fn parse_call(&mut self, tail: TailCall) -> Result<Option<Value>> {
        let parser = &mut self.parser;
        let (flags, conv) = (parser.parse_flags(), parser.parse_calling_convention()?);
        let result = parser.parse_param_attributes()?;
        parser.cursor.skip_address_space()?;
        let mut site =
            CallSite::new(conv, result.with_type(parser.parse_result_type()?), tail, flags);
        if parser.cursor.is_at(b'(') {
            site.signature.fixed_param_count = parser.parse_fixed_param_count()?;
        }
        let mut undeclared = None;
        let callee = self.parse_callee(&mut undeclared)?;
        self.parse_arguments(&mut site)?;
        let attributes = self.parser.parse_function_attributes()?;
        if self.cursor().is_at(b'[') {
            self.parse_bundles(&callee, &mut site)?;
        }
        self.builder.emit_call(
            callee,
            site,
            attributes.as_deref().unwrap_or(&Attributes::default()),
        )
    }

    fn parse_bundles(&mut self, callee: &Callee, site: &mut CallSite) -> Result<()> {
        self.cursor().expect(b'[')?;
        let mut first = true;
        while self.cursor().next_item(b']', std::mem::take(&mut first))? {
            let tag = String::from_utf8_lossy(&self.cursor().parse_string()?).into_owned();
            if tag == TYPE_HASH_BUNDLE {
                self.cursor().expect(b'(')?;
                let ty = self.parser.parse_type()?;
                let hash = self.parse_value(ty)?;
                self.cursor().expect(b')')?;
                self.builder.check_type_hash(callee, hash)?;
            } else {
                site.bundle.get_or_insert(tag);
                self.cursor().skip_parentheses()?;
            }
        }
        Ok(())
    }

    fn parse_arguments(&mut self, site: &mut CallSite) -> Result<()> {
        self.cursor().expect(b'(')?;
        let mut first = true;
        while self.cursor().next_item(b')', std::mem::take(&mut first))? {
            if self.cursor().eat_word("metadata") {
                let text = self.parser.parse_metadata_argument()?;
                site.metadata = site.metadata.take().or(text);
            } else if !self.cursor().eat_word("...") {
                let (ty, attributes) =
                    (self.parser.parse_type()?, self.parser.parse_param_attributes()?);
                site.push_argument(self.parse_value(ty)?, ty, &attributes);
            }
        }
        Ok(())
    }

    fn parse_inline_asm(&mut self) -> Result<InlineAsmCallee> {
        let cursor = self.cursor();
        let (side_effects, align_stack) =
            (cursor.eat_word("sideeffect"), cursor.eat_word("alignstack"));
        cursor.eat_word("inteldialect");
        cursor.eat_word("unwind");
        let text = cursor.parse_string()?.into();
        cursor.expect(b',')?;
        let constraints = String::from_utf8_lossy(&cursor.parse_string()?).into();
        Ok(InlineAsmCallee { text, constraints, side_effects, align_stack })
    }
}

impl<'m> BodyParser<'_, 'm> {
    /// Intrinsics need no declaration. One that has none is kept in `undeclared`.
    fn parse_callee<'c>(&mut self, undeclared: &'c mut Option<NamedIntrinsic>) -> Result<Callee<'c>>
    where
        'm: 'c,
    {
        if self.cursor().eat_word("asm") {
            return self.parse_inline_asm().map(Callee::Asm);
        }
        let token = self.cursor().token;
        if token.kind == TokenKind::Global {
            let name = self.cursor().get_name(token);
            let callee = match self.parser.scope.symbols.get(&name) {
                Some(Symbol::Intrinsic(intrinsic)) => Some(Callee::Intrinsic(intrinsic)),
                Some(symbol) => {
                    Some(Callee::Value(self.builder.materialize_operand(&symbol.get_address()?)?))
                }
                None => {
                    *undeclared = NamedIntrinsic::new(name.bytes());
                    undeclared.as_ref().map(Callee::Intrinsic)
                }
            };
            if let Some(callee) = callee {
                self.cursor().advance();
                return Ok(callee);
            }
        }
        self.parse_value(Type::Ptr).map(Callee::Value)
    }
}
