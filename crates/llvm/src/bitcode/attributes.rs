//! Lists of attributes, each made of groups for a function, its result and its parameters.

use std::sync::Arc;

use halfword_ir::{Attributes, Types};
use rustc_hash::FxHashMap;

use super::bitstream::{BlockReader, FieldReader, Record, lookup_index, malformed_error};
use super::codes::{self, attribute as code};
use super::types::TypeTable;
use crate::build::attributes::{self, AttributeArgument, AttributeKind, ParamAttributes};
use crate::error::Result;

#[derive(Default)]
pub struct AttributeList {
    pub function: Arc<Attributes>,
    /// Sorted by attribute index: 0 is the result, and parameters start at 1.
    params: Vec<(u64, ParamAttributes)>,
}

impl AttributeList {
    pub fn get_result_attributes(&self) -> ParamAttributes {
        self.get_attributes_at(0)
    }

    pub fn get_param_attributes(&self, index: usize) -> ParamAttributes {
        self.get_attributes_at(index as u64 + 1)
    }

    fn get_attributes_at(&self, attribute_index: u64) -> ParamAttributes {
        let index = self.params.binary_search_by_key(&attribute_index, |entry| entry.0);
        index.map_or_else(|_| ParamAttributes::default(), |index| self.params[index].1)
    }
}

enum AttributeGroup {
    Function(Arc<Attributes>),
    Param(u64, ParamAttributes),
}

pub struct AttributeTable {
    groups: FxHashMap<u64, AttributeGroup>,
    /// The first is the empty list.
    lists: Vec<AttributeList>,
}

impl Default for AttributeTable {
    fn default() -> AttributeTable {
        AttributeTable { groups: FxHashMap::default(), lists: vec![AttributeList::default()] }
    }
}

impl AttributeTable {
    pub fn get_list(&self, id: u64) -> Result<&AttributeList> {
        lookup_index(&self.lists, id, "attribute list")
    }

    pub fn read_groups(
        &mut self,
        mut block: BlockReader,
        types: &Types,
        table: &TypeTable,
    ) -> Result<()> {
        const FUNCTION_INDEX: u64 = u32::MAX as u64;
        let mut record = Record::default();
        while block.next_record(&mut record)? {
            let mut fields = record.fields();
            let [id, attribute_index] = fields.read_array()?;
            let (mut function, mut param) = (Attributes::default(), ParamAttributes::default());
            while !fields.is_empty() {
                match fields.read_field()? {
                    code::KEY => attributes::add_string_attribute(
                        &mut function,
                        &fields.read_c_string()?,
                        b"",
                    )?,
                    code::KEY_AND_VALUE => {
                        let (key, value) = (fields.read_c_string()?, fields.read_c_string()?);
                        attributes::add_string_attribute(&mut function, &key, &value)?;
                    }
                    encoding => match read_keyword_attribute(encoding, &mut fields, table)? {
                        (kind, argument) if attribute_index == FUNCTION_INDEX => {
                            attributes::add_function_attribute(&mut function, kind, argument)?;
                        }
                        (kind, argument) => param.add_attribute(types, kind, argument)?,
                    },
                }
            }
            let group = match attribute_index {
                FUNCTION_INDEX => AttributeGroup::Function(Arc::new(function)),
                _ => AttributeGroup::Param(attribute_index, param),
            };
            self.groups.insert(id, group);
        }
        Ok(())
    }

    pub fn read_lists(&mut self, mut block: BlockReader) -> Result<()> {
        let mut record = Record::default();
        while block.next_record(&mut record)? {
            let mut list =
                AttributeList { function: self.lists[0].function.clone(), params: vec![] };
            for id in &record.values {
                match self
                    .groups
                    .get(id)
                    .ok_or_else(|| malformed_error("an attribute group is missing"))?
                {
                    AttributeGroup::Function(function) => list.function = function.clone(),
                    &AttributeGroup::Param(attribute_index, param) => {
                        list.params.push((attribute_index, param))
                    }
                }
            }
            list.params.sort_by_key(|entry| entry.0);
            self.lists.push(list);
        }
        Ok(())
    }
}

fn read_keyword_attribute(
    encoding: u64,
    fields: &mut FieldReader,
    table: &TypeTable,
) -> Result<(AttributeKind, AttributeArgument)> {
    let key = fields.read_field()?;
    let kind = AttributeKind::from_code(key)
        .ok_or_else(|| codes::unknown_code_error("an attribute", key))?;
    let mut argument = AttributeArgument::None;
    match encoding {
        code::KEYWORD | code::MISSING_TYPE => {}
        code::INTEGER => argument = AttributeArgument::Int(fields.read_field()?),
        code::TYPE if matches!(kind, AttributeKind::ByValue | AttributeKind::ElementType) => {
            argument = AttributeArgument::Type(table.get_value_type(fields.read_field()?)?);
        }
        code::TYPE => _ = fields.read_field()?,
        code::RANGE => {
            let width = fields.read_field()?;
            skip_range(fields, width)?;
        }
        code::RANGES => {
            let [count, width] = fields.read_array()?;
            (0..count).try_for_each(|_| skip_range(fields, width))?;
        }
        _ => return Err(codes::unknown_code_error("a form of attribute", encoding)),
    }
    Ok((kind, argument))
}

/// Skips the two bounds of a range of integers with `width` bits.
pub fn skip_range(fields: &mut FieldReader, width: u64) -> Result<()> {
    let words = match width {
        0..=64 => 2,
        _ => fields
            .read_field()
            .map(|word_counts| (word_counts >> 32) + (word_counts & u64::from(u32::MAX)))?,
    };
    fields.take_fields(words).map(|_| ())
}
