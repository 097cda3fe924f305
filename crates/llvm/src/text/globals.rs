//! Parses variables, aliases and function headers.

use halfword_ir::{
    FunctionDecl, Global, GlobalId, GlobalKind, Linkage, Signature, TlsModel, Type, UnnamedAddr,
    Variable, Visibility,
};
use smallvec::SmallVec;

use super::index::TopLevelEntity;
use super::lexer::TokenKind;
use super::names::Name;
use super::parser::Parser;
use crate::build::{Constant, ModuleBuilder, metadata};
use crate::error::{Error, Result};

/// The start offsets of the parts of a function definition.
#[derive(Clone)]
pub struct FunctionDefinition {
    pub entity: TopLevelEntity,
    pub parameters: usize,
    pub subprogram: Option<usize>,
    pub body: usize,
}

/// The keywords between the `=`, `define` or `declare` and the type.
struct GlobalPrefix {
    /// `None` unless it is explicit.
    linkage: Option<Linkage>,
    visibility: Visibility,
    dso_local: bool,
    unnamed_addr: UnnamedAddr,
    tls: Option<TlsModel>,
}

impl GlobalPrefix {
    fn into_global(self, name: &[u8], kind: GlobalKind) -> Global {
        let GlobalPrefix { linkage, visibility, dso_local, unnamed_addr, tls } = self;
        let linkage = linkage.unwrap_or(Linkage::External);
        Global {
            linkage,
            visibility,
            dso_local,
            unnamed_addr,
            tls,
            ..Global::new(name.into(), kind)
        }
    }
}

fn lookup_linkage(word: &[u8]) -> Option<Linkage> {
    Some(match word {
        b"external" => Linkage::External,
        b"internal" => Linkage::Internal,
        b"private" => Linkage::Private,
        b"weak" | b"linkonce" => Linkage::WeakAny,
        b"weak_odr" | b"linkonce_odr" => Linkage::WeakOdr,
        b"common" => Linkage::Common,
        b"extern_weak" => Linkage::ExternWeak,
        b"available_externally" => Linkage::AvailableExternally,
        _ => return None,
    })
}

impl Parser<'_, '_> {
    pub fn parse_variable(
        &mut self,
        entity: &TopLevelEntity,
        module: &mut ModuleBuilder,
    ) -> Result<()> {
        let prefix = self.parse_prefix()?;
        let externally_initialized = self.cursor.eat_word("externally_initialized");
        let constant = self.cursor.eat_word("constant");
        if !constant {
            self.cursor.expect_word("global")?;
        }
        let ty = self.parse_type()?;
        let mut initializer = None;
        if !matches!(prefix.linkage, Some(Linkage::External | Linkage::ExternWeak)) {
            let mut builder = module.start_initializer(ty)?;
            self.parse_initializer(&mut builder, ty, 0)?;
            initializer = Some(builder.finish());
        }
        let variable =
            Variable { ty, constant, externally_initialized, initializer, attributes: None };
        let mut global = prefix
            .into_global(self.cursor.get_name(entity.name).bytes(), GlobalKind::Variable(variable));
        self.parse_properties(&mut global, module)?;
        if let GlobalKind::Variable(variable) = &mut global.kind {
            variable.attributes = self.parse_function_attributes()?;
        }
        module.add_global(global);
        entity.expect_end(&self.cursor)
    }

    /// The value of a variable such as `llvm.used`.
    pub fn parse_special_variable(&mut self) -> Result<Constant> {
        while !(self.cursor.eat_word("global") || self.cursor.eat_word("constant")) {
            self.cursor.skip_token_tree()?;
        }
        self.parse_typed_constant()
    }

    /// An alias or an indirect function.
    pub fn parse_alias(
        &mut self,
        entity: &TopLevelEntity,
        module: &mut ModuleBuilder,
    ) -> Result<()> {
        let prefix = self.parse_prefix()?;
        let is_ifunc = self.cursor.eat_word("ifunc");
        if !is_ifunc {
            self.cursor.expect_word("alias")?;
        }
        let ty = Some(self.parse_result_type()?).filter(|_| !self.cursor.is_at(b'('));
        self.cursor.skip_parentheses()?;
        self.cursor.expect(b',')?;
        // An expression comes without its type.
        if self.cursor.word() == b"ptr" {
            self.parse_type()?;
        }
        let kind = match is_ifunc {
            true => GlobalKind::IFunc { resolver: self.parse_global()? },
            false => ModuleBuilder::make_alias(&self.parse_constant(Type::Ptr)?, ty)?,
        };
        let mut global = prefix.into_global(self.cursor.get_name(entity.name).bytes(), kind);
        self.parse_properties(&mut global, module)?;
        module.add_global(global);
        entity.expect_end(&self.cursor)
    }

    /// Reads a function up to its body.
    pub fn parse_function_header(
        &mut self,
        entity: &TopLevelEntity,
        module: &mut ModuleBuilder,
    ) -> Result<Option<FunctionDefinition>> {
        let (defined, id) = (self.cursor.word() == b"define", module.module.globals.next_key());
        self.cursor.advance();
        self.skip_attachments(module, id)?;
        let mut prefix = self.parse_prefix()?;
        let conv = self.parse_calling_convention()?;
        let result = self.parse_param_attributes()?.with_type(self.parse_result_type()?);
        let mut signature =
            Signature { conv, params: SmallVec::new(), result, fixed_param_count: None };
        self.cursor.expect_kind(TokenKind::Global, "the name of the function")?;
        let parameters = self.cursor.token.start;
        self.parse_parameters(&mut signature)?;
        self.parse_prefix_keywords(&mut prefix)?;
        // An alignment may also come before the attributes.
        let align =
            self.cursor.eat_word("align").then(|| self.cursor.parse_alignment()).transpose()?;
        let attributes = self.parse_function_attributes()?.unwrap_or_default();

        let declaration =
            FunctionDecl { signature, attributes, personality: None, type_hash: None, defined };
        let kind = GlobalKind::Function(Box::new(declaration));
        let mut global = prefix.into_global(self.cursor.get_name(entity.name).bytes(), kind);
        global.align = align;
        while self.parse_property(&mut global, module)? {}
        module.add_global(global);
        if !defined {
            return entity.expect_end(&self.cursor).map(|()| None);
        }
        let subprogram = self.skip_attachments(module, id)?;
        if !self.cursor.is_at(b'{') {
            return Err(self.cursor.expected_error("`{`"));
        }
        let body = self.cursor.token.start;
        Ok(Some(FunctionDefinition { entity: entity.clone(), parameters, subprogram, body }))
    }

    fn parse_parameters(&mut self, signature: &mut Signature) -> Result<()> {
        self.parse_list(b"()", |parser| {
            if signature.fixed_param_count.is_some() {
                return Err(Error::new("`...` must be the last parameter")
                    .with_span(parser.cursor.token.span()));
            } else if parser.cursor.eat_word("...") {
                signature.fixed_param_count = Some(signature.params.len() as u32);
                return Ok(());
            }
            let ty = parser.parse_type()?;
            signature.params.push(parser.parse_param_attributes()?.with_type(ty));
            if parser.cursor.token.kind == TokenKind::Local {
                parser.cursor.advance();
            }
            Ok(())
        })
    }

    /// Skips the metadata attachments of the function `id` and returns the offset of its `!dbg`
    /// node.
    fn skip_attachments(
        &mut self,
        module: &mut ModuleBuilder,
        id: GlobalId,
    ) -> Result<Option<usize>> {
        let mut debug = None;
        while self.cursor.token.kind == TokenKind::Metadata {
            let is_debug = self.cursor.text() == b"!dbg";
            metadata::check_function_attachment(&self.cursor.text()[1..])?;
            module.record_metadata_use(&self.cursor.text()[1..], Some(id));
            let is_type_hash = self.cursor.text()[1..] == *metadata::TYPE_HASH;
            self.cursor.advance();
            debug = is_debug.then_some(self.cursor.token.start).or(debug);
            if is_type_hash {
                let hash =
                    metadata::get_type_hash(&self.parse_tuple(metadata::MAX_TUPLE_OPERANDS)?)?;
                module.set_type_hash(id, Some(hash));
            } else {
                self.cursor.skip_metadata()?;
            }
        }
        Ok(debug)
    }

    fn parse_prefix(&mut self) -> Result<GlobalPrefix> {
        let mut prefix = GlobalPrefix {
            linkage: self.cursor.eat_keyword(lookup_linkage),
            visibility: Visibility::Default,
            dso_local: false,
            unnamed_addr: UnnamedAddr::No,
            tls: None,
        };
        self.parse_prefix_keywords(&mut prefix).map(|()| prefix)
    }

    fn parse_prefix_keywords(&mut self, prefix: &mut GlobalPrefix) -> Result<()> {
        loop {
            match self.cursor.word() {
                b"dso_local" => prefix.dso_local = true,
                b"hidden" => prefix.visibility = Visibility::Hidden,
                b"protected" => prefix.visibility = Visibility::Protected,
                b"unnamed_addr" => prefix.unnamed_addr = UnnamedAddr::Everywhere,
                b"local_unnamed_addr" => prefix.unnamed_addr = UnnamedAddr::InModule,
                b"dso_preemptable" | b"default" | b"dllimport" | b"dllexport" => {}
                b"appending" => return Err(Error::unsupported("appending linkage")),
                b"addrspace" => {
                    self.cursor.skip_address_space()?;
                    continue;
                }
                b"thread_local" => {
                    prefix.tls = Some(self.parse_tls_model()?);
                    continue;
                }
                _ => return Ok(()),
            }
            self.cursor.advance();
        }
    }

    fn parse_tls_model(&mut self) -> Result<TlsModel> {
        self.cursor.advance();
        if !self.cursor.eat(b'(') {
            return Ok(TlsModel::GeneralDynamic);
        }
        let model = self.cursor.eat_keyword(|word| match word {
            b"localdynamic" => Some(TlsModel::LocalDynamic),
            b"initialexec" => Some(TlsModel::InitialExec),
            b"localexec" => Some(TlsModel::LocalExec),
            _ => None,
        });
        let model = model.ok_or_else(|| self.cursor.expected_error("a thread-local model"))?;
        self.cursor.expect(b')').map(|()| model)
    }

    /// Properties and metadata, each after a comma.
    fn parse_properties(&mut self, global: &mut Global, module: &mut ModuleBuilder) -> Result<()> {
        while self.cursor.eat(b',') {
            if self.cursor.token.kind == TokenKind::Metadata {
                let is_debug = self.cursor.text() == b"!dbg";
                let id = module.module.globals.next_key();
                let kind = &self.cursor.text()[1..];
                module.record_metadata_use(kind, Some(id));
                self.cursor.advance();
                if metadata::is_section_attachment(kind) {
                    metadata::apply_section_attachment(global, kind, &self.parse_tuple(1)?);
                    continue;
                }
                let attachment = (id, self.cursor.token.start);
                self.attachments.extend(is_debug.then_some(attachment));
                self.cursor.skip_metadata()?;
            } else if !self.parse_property(global, module)? {
                return Err(self.cursor.expected_error("a property, such as `align` or `section`"));
            }
        }
        Ok(())
    }

    /// Reads a property if there is one.
    fn parse_property(&mut self, global: &mut Global, module: &mut ModuleBuilder) -> Result<bool> {
        let before = self.cursor.clone();
        self.cursor.advance();
        match (before.word(), &mut global.kind) {
            (b"align", _) => global.align = Some(self.cursor.parse_alignment()?),
            (b"section", _) => {
                let name = self.cursor.parse_string()?;
                global.section = (!name.is_empty()).then(|| name.into());
            }
            (b"comdat", _) => {
                let mut name = Name::Identifier(global.name.to_vec().into());
                if self.cursor.eat(b'(') {
                    let token =
                        self.cursor.expect_kind(TokenKind::Comdat, "the name of a comdat")?;
                    name = self.cursor.get_name(token);
                    self.cursor.expect(b')')?;
                }
                let unknown =
                    || Error::new("there is no such comdat").with_span(before.token.span());
                let deduplicate = *self.scope.comdats.get(&name).ok_or_else(unknown)?;
                global.comdat = Some(module.get_or_create_comdat(name.bytes(), deduplicate));
            }
            (b"personality", GlobalKind::Function(function)) => {
                self.parse_type()?;
                function.personality = Some(self.parse_global()?);
            }
            (b"partition" | b"code_model", _) => drop(self.cursor.parse_string()?),
            (b"prefalign", _) => self.cursor.skip_parentheses()?,
            (b"no_sanitize_address" | b"no_sanitize_hwaddress", _)
            | (b"sanitize_address_dyninit" | b"sanitize_memtag", _) => {}
            (word @ (b"gc" | b"prefix" | b"prologue"), _) => {
                let construct = format_args!("a function with `{}`", word.escape_ascii());
                return Err(Error::unsupported(construct).with_span(before.token.span()));
            }
            _ => {
                self.cursor = before;
                return Ok(false);
            }
        }
        Ok(true)
    }
}
