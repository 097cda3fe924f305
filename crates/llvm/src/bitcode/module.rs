//! Reads the block of a module. Its records and inner blocks are gathered first, because globals
//! refer to constants that follow them.

use cranelift_entity::{EntityRef, SecondaryMap};
use halfword_ir::debug::ModuleDebugData;
use halfword_ir::{Attributes, GlobalId, Module, Types};
use rustc_hash::FxHashSet;

use super::bitstream::{BlockEntry, BlockInfo, BlockRange, FieldReader, Record, malformed_error};
use super::codes::{self, block, module as code};
use super::constants::{ValueEntry, ValueTable};
use super::debug::{self, NodeReader};
use super::globals::{ComdatRecord, GlobalReader, GlobalRecord};
use super::metadata::{MetadataScope, MetadataTable};
use super::types::TypeTable;
use super::{BitcodeLoader, ModuleTables};
use crate::build::{self, ModuleBuilder, NamedIntrinsic, SpecialVariable, Symbol};
use crate::error::{Error, Result};
use crate::limits::ExpansionLimit;

/// The version in which operands are relative and names are in a string table.
const FORMAT_VERSION: u64 = 2;

#[derive(Default)]
struct ModuleContents<'a> {
    source_name: Vec<u8>,
    triple: Vec<u8>,
    layout: Vec<u8>,
    asm: Vec<u8>,
    asm_attributes: Attributes,
    sections: Vec<Vec<u8>>,
    comdats: Vec<ComdatRecord<'a>>,
    declarations: Vec<GlobalRecord<'a>>,
    bodies: Vec<BlockRange<'a>>,
    other_blocks: Vec<BlockRange<'a>>,
}

pub fn read_module_block<'a>(
    range: BlockRange<'a>,
    strings: &'a [u8],
    default_layout: crate::DefaultLayoutFn,
) -> Result<(Module, BitcodeLoader<'a>)> {
    let contents = ModuleContents::read_block(range, strings)?;
    let types = Types::new(match &contents.layout[..] {
        [] => default_layout(str::from_utf8(&contents.triple).ok()),
        text => build::data_layout::parse_data_layout(text)?,
    });
    let size = range.size_in_bytes() + strings.len() as u64;
    // Names may overlap in their table.
    ExpansionLimit::for_input(size)
        .consume(contents.declarations.iter().map(|declaration| declaration.name.len()).sum())?;
    let (symbols, global_count) = contents.collect_symbols()?;
    let tables = contents.read_tables(&types, &symbols)?;

    let mut reader = GlobalReader {
        types: &types,
        tables: &tables,
        sections: &contents.sections,
        comdats: &contents.comdats,
        builder: ModuleBuilder::new(&types, global_count, size),
    };
    let (mut body_ranges, mut bodies) = (SecondaryMap::new(), contents.bodies.iter());
    let mut special = Vec::new();
    for (declaration, symbol) in contents.declarations.iter().zip(&symbols) {
        let missing = || malformed_error("a function's body is missing");
        let body = declaration.has_body().then(|| bodies.next().ok_or_else(missing)).transpose()?;
        match *symbol {
            Symbol::Global(id) => {
                reader.add_global(declaration).map_err(|error| {
                    let name = String::from_utf8_lossy(declaration.name);
                    Error::new(format!("in `{name}`: {error}"))
                })?;
                body_ranges[id] = body.copied();
            }
            Symbol::Special(variable) => {
                special
                    .extend(declaration.get_initializer(&tables)?.map(|value| (variable, value)));
            }
            Symbol::Intrinsic(_) => {}
        }
    }
    let mut builder = reader.builder;
    for (variable, value) in special {
        builder.apply_special_variable(variable, &value)?;
    }
    add_named_metadata(&mut builder, &tables)?;
    add_global_attachments(&mut builder, &tables, &symbols)?;
    // Finding the hashes takes a pass over the bodies, so only a module that uses kcfi gets one.
    if builder.module.get_flag("kcfi").is_some() {
        for (id, body) in body_ranges.iter().filter_map(|(id, body)| Some((id, (*body)?))) {
            builder.set_type_hash(id, super::type_hash::read_type_hash(&tables, body)?);
        }
    }
    if build::debug::has_current_debug_version(&builder.module) {
        builder.module.debug = contents.read_debug_info(&tables, &types, &symbols)?;
    }

    let (module, labels) = builder.finish()?;
    let ModuleContents { source_name, triple, asm, asm_attributes, .. } = contents;
    let triple = (!triple.is_empty()).then(|| String::from_utf8_lossy(&triple).into_owned());
    let source_name = source_name.into();
    let module = Module { source_name, triple, asm, asm_attributes, types, ..module };
    Ok((module, BitcodeLoader { tables, body_ranges, labels }))
}

fn add_global_attachments(
    module: &mut ModuleBuilder,
    tables: &ModuleTables,
    symbols: &[Symbol],
) -> Result<()> {
    let metadata =
        MetadataScope { tables: [tables.metadata.as_ref(), None], value_tables: &[&tables.values] };
    for &(value, [kind, node]) in tables.metadata.iter().flat_map(|table| &table.global_attachments)
    {
        let Some(&Symbol::Global(id)) = symbols.get(value as usize) else { continue };
        let kind = tables.get_metadata_kind(kind)?;
        module.record_metadata_use(kind, Some(id));
        let global = &mut module.module.globals[id];
        if global.as_function().is_some() {
            build::metadata::check_function_attachment(kind)?;
        } else if build::metadata::is_section_attachment(kind) {
            build::metadata::apply_section_attachment(global, kind, &metadata.read_tuple(node, 1)?);
        }
    }
    Ok(())
}

fn add_named_metadata(module: &mut ModuleBuilder, tables: &ModuleTables) -> Result<()> {
    let metadata =
        MetadataScope { tables: [tables.metadata.as_ref(), None], value_tables: &[&tables.values] };
    let named = tables.metadata.iter().flat_map(|table| &table.named);
    named.clone().for_each(|(name, _)| module.record_metadata_use(name, None));
    for (name, nodes) in named.filter(|(name, _)| build::metadata::is_used_named_metadata(name)) {
        for &node in nodes {
            module.add_named_metadata(
                name,
                &metadata.read_tuple(node, build::metadata::MAX_TUPLE_OPERANDS)?,
            )?;
        }
    }
    Ok(())
}

impl<'a> ModuleContents<'a> {
    fn read_block(range: BlockRange<'a>, strings: &'a [u8]) -> Result<ModuleContents<'a>> {
        let (mut contents, mut record) = (ModuleContents::default(), Record::default());
        let mut module = range.enter_block(&BlockInfo::default());
        loop {
            match module.next_entry(&mut record)? {
                BlockEntry::Record => contents.add_record(record.code, record.fields(), strings)?,
                BlockEntry::Block(inner) if inner.id == block::FUNCTION => {
                    contents.bodies.push(inner)
                }
                BlockEntry::Block(inner) => contents.other_blocks.push(inner),
                BlockEntry::End => return Ok(contents),
            }
        }
    }

    fn add_record(&mut self, code: u64, mut fields: FieldReader, strings: &'a [u8]) -> Result<()> {
        let mut name = || {
            let [start, length] =
                fields.read_array()?.map(|field| field.try_into().unwrap_or(usize::MAX));
            let name = strings.get(start..).and_then(|rest| rest.get(..length));
            name.ok_or_else(|| malformed_error("a name is not in the string table"))
        };
        match code {
            code::VARIABLE | code::FUNCTION | code::ALIAS | code::IFUNC => {
                self.declarations.push(GlobalRecord {
                    code,
                    name: name()?,
                    fields: fields.0.into(),
                });
            }
            code::COMDAT => {
                self.comdats.push(ComdatRecord { name: name()?, selection: fields.read_field()? })
            }
            code::SOURCE_NAME => self.source_name = fields.into_bytes(),
            code::TRIPLE => self.triple = fields.into_bytes(),
            code::DATA_LAYOUT => self.layout = fields.into_bytes(),
            code::ASM => self.asm.extend(fields.into_bytes()),
            code::ASM_PROPERTY => {
                let (key, value) = (fields.read_c_string()?, fields.into_bytes());
                build::attributes::add_asm_property(&mut self.asm_attributes, &key, &value)?;
            }
            code::SECTION_NAME => self.sections.push(fields.into_bytes()),
            code::VERSION => match fields.read_field()? {
                FORMAT_VERSION => {}
                other => {
                    return Err(Error::unsupported(format_args!("version {other} of bitcode")));
                }
            },
            code::GC_NAME | code::SYMBOL_TABLE_OFFSET | code::HASH | code::IDENTIFIERS => {}
            _ => return Err(codes::unknown_code_error("a record of a module", code)),
        }
        Ok(())
    }

    /// Returns the symbol for each declaration and the number of globals. LLVM writes them in the
    /// order that [`ModuleBuilder`] requires.
    fn collect_symbols(&self) -> Result<(Vec<Symbol>, usize)> {
        let (mut symbols, mut count) = (Vec::with_capacity(self.declarations.len()), 0);
        let mut names = FxHashSet::default();
        names.reserve(self.declarations.len());
        for &GlobalRecord { code, name, .. } in &self.declarations {
            if !name.is_empty() && !names.insert(name) {
                return Err(malformed_error("two globals have the same name"));
            }
            let reserved = match code {
                code::FUNCTION => NamedIntrinsic::new(name).map(Symbol::Intrinsic),
                code::VARIABLE => SpecialVariable::from_name(name).map(Symbol::Special),
                _ => None,
            };
            symbols.push(reserved.unwrap_or_else(|| {
                count += 1;
                Symbol::Global(GlobalId::new(count - 1))
            }));
        }
        Ok((symbols, count))
    }

    fn read_debug_info(
        &self,
        tables: &ModuleTables,
        types: &Types,
        symbols: &[Symbol],
    ) -> Result<Option<ModuleDebugData>> {
        let mut named = tables.metadata.iter().flat_map(|table| &table.named);
        let units = named.find(|(name, _)| name == build::debug::COMPILE_UNITS_NAME);
        let range = self.other_blocks.iter().find(|range| range.id == block::METADATA);
        let Some(((_, units), range)) = units.zip(range) else { return Ok(None) };
        let mut metadata = Default::default();
        let reader = NodeReader {
            types,
            value_tables: &[&tables.values],
            shared: None,
            metadata: &mut metadata,
        };
        let attachments =
            reader.read_nodes(range.enter_block(&tables.block_info))?.attachments.into_iter();
        let globals =
            attachments.filter_map(|(global, id)| match symbols.get(global as usize)? {
                &Symbol::Global(global) => Some((global, id)),
                _ => None,
            });
        let units = units.iter().map(|&unit| debug::decode_node_id(unit)).collect::<Result<_>>()?;
        build::debug::build_module_debug_data(metadata, units, globals.collect()).map(Some)
    }

    fn read_tables(&self, types: &Types, symbols: &[Symbol]) -> Result<ModuleTables<'a>> {
        let blocks = |id| self.other_blocks.iter().copied().filter(move |range| range.id == id);
        let mut tables = ModuleTables::default();
        if let Some(range) = blocks(block::INFO).next() {
            tables.block_info = BlockInfo::read(range)?;
        }
        let open = |id| blocks(id).map(|range| range.enter_block(&tables.block_info));
        if let Some(block) = open(block::TYPES).next() {
            tables.types = TypeTable::read(block, types)?;
        }
        for block in open(block::ATTRIBUTE_GROUPS) {
            tables.attributes.read_groups(block, types, &tables.types)?;
        }
        for block in open(block::ATTRIBUTE_LISTS) {
            tables.attributes.read_lists(block)?;
        }
        tables.values.entries.extend(symbols.iter().cloned().map(ValueEntry::Symbol));
        for block in open(block::CONSTANTS) {
            tables.values.read_constants(block, &ValueTable::default(), types, &tables.types)?;
        }
        if let Some(block) = open(block::METADATA).next() {
            tables.metadata = Some(MetadataTable::read(block, 0)?);
        }
        let mut record = Record::default();
        for mut block in open(block::BUNDLE_TAGS) {
            while block.next_record(&mut record)? {
                tables
                    .bundle_tags
                    .push(String::from_utf8_lossy(&record.fields().into_bytes()).into());
            }
        }
        for mut block in open(block::METADATA_KINDS) {
            while block.next_record(&mut record)? {
                let mut fields = record.fields();
                tables.metadata_kinds.insert(fields.read_field()?, fields.into_bytes());
            }
        }
        Ok(tables)
    }
}
