//! The records of variables, functions and aliases.

use halfword_ir::{
    FunctionDecl, Global, GlobalId, GlobalKind, Signature, TlsModel, Types, UnnamedAddr, Variable,
    Visibility,
};

use super::ModuleTables;
use super::bitstream::{FieldReader, lookup_index, malformed_error};
use super::codes::{self, module as code};
use crate::build::{Constant, ModuleBuilder, decode_calling_convention, types};
use crate::error::{Error, Result};

/// The record of a global, after its name.
pub struct GlobalRecord<'a> {
    pub code: u64,
    pub name: &'a [u8],
    pub fields: Box<[u64]>,
}

impl GlobalRecord<'_> {
    pub fn has_body(&self) -> bool {
        self.code == code::FUNCTION && matches!(*self.fields, [_, _, 0, ..])
    }

    /// The initialiser of a variable.
    pub fn get_initializer(&self, tables: &ModuleTables) -> Result<Option<Constant>> {
        let [_, _, id] = FieldReader(&self.fields).read_array()?;
        id.checked_sub(1).map(|id| tables.values.get_constant(id)).transpose()
    }
}

pub struct ComdatRecord<'a> {
    pub name: &'a [u8],
    pub selection: u64,
}

/// The fields common to several record kinds, where they have different positions.
#[derive(Default)]
struct GlobalProperties {
    linkage: u64,
    visibility: u64,
    dso_local: u64,
    unnamed_addr: u64,
    tls: u64,
    section: u64,
    comdat: u64,
    align: u64,
}

pub struct GlobalReader<'r, 'a> {
    pub types: &'r Types,
    pub tables: &'r ModuleTables<'a>,
    pub sections: &'r [Vec<u8>],
    pub comdats: &'r [ComdatRecord<'a>],
    pub builder: ModuleBuilder<'r>,
}

impl GlobalReader<'_, '_> {
    pub fn add_global(&mut self, declaration: &GlobalRecord) -> Result<()> {
        let fields = FieldReader(&declaration.fields);
        let (kind, properties) = match declaration.code {
            code::VARIABLE => self.read_variable(declaration)?,
            code::FUNCTION => self.read_function(fields)?,
            code::ALIAS => self.read_alias(fields)?,
            _ => self.read_ifunc(fields)?,
        };
        let global =
            self.apply_properties(Global::new(declaration.name.into(), kind), properties)?;
        let params = global.as_function().map_or(0, |function| function.signature.params.len());
        self.builder
            .charge_expansion(params + global.section.as_ref().map_or(0, |name| name.len()))?;
        self.builder.add_global(global);
        Ok(())
    }

    fn read_variable(
        &mut self,
        declaration: &GlobalRecord,
    ) -> Result<(GlobalKind, GlobalProperties)> {
        let mut fields = FieldReader(&declaration.fields);
        let [ty, flags, _, linkage, align, section] = fields.read_array()?;
        let [visibility, tls, unnamed_addr, externally_initialized] = fields.read_optional();
        let [_dll, comdat, attributes, dso_local] = fields.read_optional();
        let ty = self.tables.types.get_value_type(ty)?;
        let mut initializer = None;
        if let Some(constant) = declaration.get_initializer(self.tables)? {
            types::expect_type(self.types, ty, constant.ty)?;
            let mut builder = self.builder.start_initializer(ty)?;
            builder.write_constant(0, &constant)?;
            initializer = Some(builder.finish());
        }
        let list = self.tables.attributes.get_list(attributes)?;
        let variable = Variable {
            ty,
            constant: flags & 1 != 0,
            externally_initialized: externally_initialized != 0,
            initializer,
            attributes: (attributes != 0).then(|| list.function.clone()),
        };
        let properties = GlobalProperties {
            linkage,
            visibility,
            dso_local,
            unnamed_addr,
            tls,
            section,
            comdat,
            align,
        };
        Ok((GlobalKind::Variable(variable), properties))
    }

    fn read_function(&self, mut fields: FieldReader) -> Result<(GlobalKind, GlobalProperties)> {
        let [ty, conv, is_declaration, linkage, attributes, align, section, visibility] =
            fields.read_array()?;
        let [gc, unnamed_addr, prologue, _dll, comdat, prefix, personality, dso_local] =
            fields.read_optional();
        let unsupported_fields = [(gc, "gc"), (prologue, "prologue"), (prefix, "prefix")];
        if let Some((_, word)) = unsupported_fields.iter().find(|(field, _)| *field != 0) {
            return Err(Error::unsupported(format_args!("a function with `{word}`")));
        }
        let table = &self.tables.types;
        let (ty, list) =
            (table.get_function_type(ty)?, self.tables.attributes.get_list(attributes)?);
        let param = |(index, &ty)| {
            Ok(list.get_param_attributes(index).with_type(table.get_value_type(ty)?))
        };
        let declaration = FunctionDecl {
            type_hash: None,
            signature: Signature {
                conv: decode_calling_convention(conv),
                params: ty.params.iter().enumerate().map(param).collect::<Result<_>>()?,
                result: list.get_result_attributes().with_type(table.get_result_type(ty.result)?),
                fixed_param_count: ty.variadic.then_some(ty.params.len() as u32),
            },
            attributes: list.function.clone(),
            personality: personality.checked_sub(1).map(|id| self.get_global_id(id)).transpose()?,
            defined: is_declaration == 0,
        };
        let properties = GlobalProperties {
            linkage,
            visibility,
            dso_local,
            unnamed_addr,
            tls: 0,
            section,
            comdat,
            align,
        };
        Ok((GlobalKind::Function(Box::new(declaration)), properties))
    }

    fn read_alias(&self, mut fields: FieldReader) -> Result<(GlobalKind, GlobalProperties)> {
        let [ty, _address_space, target, linkage] = fields.read_array()?;
        let [visibility, _dll, tls, unnamed_addr, dso_local] = fields.read_optional();
        let table = &self.tables.types;
        let ty =
            table.get_function_type(ty).is_err().then(|| table.get_value_type(ty)).transpose()?;
        let kind = ModuleBuilder::make_alias(&self.tables.values.get_constant(target)?, ty)?;
        Ok((
            kind,
            GlobalProperties {
                linkage,
                visibility,
                dso_local,
                unnamed_addr,
                tls,
                ..Default::default()
            },
        ))
    }

    fn read_ifunc(&self, mut fields: FieldReader) -> Result<(GlobalKind, GlobalProperties)> {
        let [_type, _address_space, resolver, linkage] = fields.read_array()?;
        let [visibility, dso_local] = fields.read_optional();
        let kind = GlobalKind::IFunc { resolver: self.get_global_id(resolver)? };
        Ok((kind, GlobalProperties { linkage, visibility, dso_local, ..Default::default() }))
    }

    fn get_global_id(&self, value: u64) -> Result<GlobalId> {
        self.tables
            .values
            .get_constant(value)?
            .as_global()
            .ok_or_else(|| malformed_error("expected a global"))
    }

    fn apply_properties(&mut self, global: Global, fields: GlobalProperties) -> Result<Global> {
        use TlsModel::*;
        const VISIBILITIES: [Visibility; 3] =
            [Visibility::Default, Visibility::Hidden, Visibility::Protected];
        const UNNAMED: [UnnamedAddr; 3] =
            [UnnamedAddr::No, UnnamedAddr::Everywhere, UnnamedAddr::InModule];
        const MODELS: [TlsModel; 4] = [GeneralDynamic, LocalDynamic, InitialExec, LocalExec];

        let comdat = lookup_optional(self.comdats, fields.comdat, "comdat")?;
        self.builder.charge_expansion(comdat.map_or(0, |comdat| comdat.name.len()))?;
        let comdat = match comdat {
            Some(ComdatRecord { name, selection: 1 }) => {
                Some(self.builder.get_or_create_comdat(name, true))
            }
            Some(ComdatRecord { name, selection: 4 }) => {
                Some(self.builder.get_or_create_comdat(name, false))
            }
            Some(other) => {
                return Err(codes::unknown_code_error("a kind of comdat", other.selection));
            }
            None => None,
        };
        Ok(Global {
            linkage: codes::decode_linkage(fields.linkage)?,
            visibility: *lookup_index(&VISIBILITIES, fields.visibility, "visibility")?,
            dso_local: fields.dso_local != 0,
            unnamed_addr: *lookup_index(&UNNAMED, fields.unnamed_addr, "kind of unnamed address")?,
            tls: lookup_optional(&MODELS, fields.tls, "thread-local model")?.copied(),
            section: lookup_optional(self.sections, fields.section, "section")?
                .map(|name| name[..].into()),
            comdat,
            align: codes::decode_alignment(fields.align).map(types::make_align).transpose()?,
            ..global
        })
    }
}

/// Looks up the 1-based index `field` in `table`; 0 gives `None`.
fn lookup_optional<'t, T>(table: &'t [T], field: u64, description: &str) -> Result<Option<&'t T>> {
    field.checked_sub(1).map(|index| lookup_index(table, index, description)).transpose()
}
