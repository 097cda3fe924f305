//! The attributes and children of the DIE for each kind of node, except code ranges and locations.

use gimli::write::{AttributeValue, Expression};
use gimli::{DwAccess, DwAt, DwAte, DwTag};
use halfword_ir::debug::{
    Entity, EntityKind, IntegerConstant, IntegerField, MetadataNode, NodeId, ReferenceField,
    SubprogramFlags, TypeFlags,
};

use super::{Die, DwarfBuilder};
use crate::expression::{ExpressionOp, encode_expression};
use crate::variables::find_type_field;

/// The flags that map directly to flag attributes.
const FLAG_ATTRIBUTES: [(TypeFlags, DwAt); 8] = [
    (TypeFlags::ARTIFICIAL, gimli::DW_AT_artificial),
    (TypeFlags::EXPLICIT, gimli::DW_AT_explicit),
    (TypeFlags::VECTOR, gimli::DW_AT_GNU_vector),
    (TypeFlags::LVALUE_REFERENCE, gimli::DW_AT_reference),
    (TypeFlags::RVALUE_REFERENCE, gimli::DW_AT_rvalue_reference),
    (TypeFlags::EXPORTS_SYMBOLS, gimli::DW_AT_export_symbols),
    (TypeFlags::NO_RETURN, gimli::DW_AT_noreturn),
    (TypeFlags::ENUM_CLASS, gimli::DW_AT_enum_class),
];

pub(super) fn get_tag(entity: Entity) -> DwTag {
    match (entity.kind, entity.get_integer(IntegerField::Tag) as u16) {
        (_, tag @ 1..) => DwTag(tag),
        (EntityKind::SubroutineType, _) => gimli::DW_TAG_subroutine_type,
        (EntityKind::Enumerator, _) => gimli::DW_TAG_enumerator,
        (EntityKind::Subrange, _) => gimli::DW_TAG_subrange_type,
        (EntityKind::TemplateParameter, _)
            if entity.get_reference(ReferenceField::Value).is_some() =>
        {
            gimli::DW_TAG_template_value_parameter
        }
        (EntityKind::TemplateParameter, _) => gimli::DW_TAG_template_type_parameter,
        (EntityKind::Namespace, _) => gimli::DW_TAG_namespace,
        (EntityKind::Import, _) => gimli::DW_TAG_imported_declaration,
        (EntityKind::Subprogram, _) => gimli::DW_TAG_subprogram,
        (EntityKind::LexicalBlock | EntityKind::LexicalBlockFile, _) => gimli::DW_TAG_lexical_block,
        (EntityKind::LocalVariable, _) if entity.get_integer(IntegerField::Argument) != 0 => {
            gimli::DW_TAG_formal_parameter
        }
        (
            EntityKind::LocalVariable
            | EntityKind::GlobalVariable
            | EntityKind::GlobalVariableExpression,
            _,
        ) => gimli::DW_TAG_variable,
        (EntityKind::Label, _) => gimli::DW_TAG_label,
        (EntityKind::Type | EntityKind::CompileUnit | EntityKind::File, _) => {
            gimli::DW_TAG_base_type
        }
    }
}

impl<'a> DwarfBuilder<'a> {
    pub(super) fn populate_die(&mut self, entity: Entity<'a>, entry: Die) {
        if entity.kind == EntityKind::Subprogram
            && entity.get_reference(ReferenceField::Unit).is_some()
        {
            self.definitions.push(entry);
            for node in self.graph.iter_list(entity, ReferenceField::Members) {
                self.get_or_create_die(node, entry.unit);
            }
        }
        let declared = entity
            .get_reference(ReferenceField::Declaration)
            .and_then(|node| self.get_or_create_die(node, entry.unit));
        match declared {
            Some(declaration) => self.set_reference(entry, gimli::DW_AT_specification, declaration),
            None => self.set_string(
                entry,
                gimli::DW_AT_name,
                entity.get_reference(ReferenceField::Name),
            ),
        }
        self.set_string(
            entry,
            gimli::DW_AT_linkage_name,
            entity.get_reference(ReferenceField::LinkageName),
        );
        if entity.kind != EntityKind::LexicalBlock && entity.get_integer(IntegerField::Line) != 0 {
            let file = self
                .get_file_id(entry.unit, entity)
                .map(|file| AttributeValue::FileIndex(Some(file)));
            file.into_iter()
                .for_each(|file| self.set_attribute(entry, gimli::DW_AT_decl_file, file));
            self.set_number(entry, gimli::DW_AT_decl_line, entity.get_integer(IntegerField::Line));
        }
        if entity.kind != EntityKind::Subprogram {
            self.set_link(entry, gimli::DW_AT_type, entity.get_reference(ReferenceField::Type));
        }
        self.set_flags(entity, entry);
        match entity.kind {
            EntityKind::Type => self.populate_type(entity, entry),
            EntityKind::SubroutineType => self.populate_signature(entity, entry, true),
            EntityKind::Subprogram if declared.is_none() => self.populate_subprogram(entity, entry),
            EntityKind::GlobalVariable if declared.is_none() => {
                self.set_flag(
                    entry,
                    gimli::DW_AT_external,
                    entity.get_integer(IntegerField::IsLocal) == 0,
                );
                self.set_flag(
                    entry,
                    gimli::DW_AT_declaration,
                    entity.get_integer(IntegerField::IsDefinition) == 0,
                );
            }
            EntityKind::Enumerator => {
                let bits = u128::from(entity.get_integer(IntegerField::ValueHigh)) << 64
                    | u128::from(entity.get_integer(IntegerField::ValueLow));
                let value = self.encode_integer(
                    IntegerConstant { width: 128, bits },
                    entity.get_integer(IntegerField::IsUnsigned) == 0,
                );
                self.set_attribute(entry, gimli::DW_AT_const_value, value);
            }
            EntityKind::Subrange => self.populate_subrange(entity, entry),
            EntityKind::TemplateParameter => self.set_constant(entity, entry),
            EntityKind::Namespace => self.set_flag(
                entry,
                gimli::DW_AT_export_symbols,
                entity.get_integer(IntegerField::ExportsSymbols) != 0,
            ),
            EntityKind::Import => self.set_link(
                entry,
                gimli::DW_AT_import,
                entity.get_reference(ReferenceField::Target),
            ),
            _ => {}
        }
        for node in self.graph.iter_list(entity, ReferenceField::TemplateParameters) {
            self.add_leaf_child(node, entry, |child| child.kind == EntityKind::TemplateParameter);
        }
    }

    /// Adds a child DIE for `node` that nothing else references, so that the same node may occur
    /// under several parents.
    fn add_leaf_child(
        &mut self,
        node: NodeId,
        parent: Die,
        is_accepted: impl Fn(Entity) -> bool,
    ) -> Option<Die> {
        // Such a child has no children, so the worklist empties even if the metadata has a cycle.
        let is_leaf = |child: &Entity| {
            [ReferenceField::Members, ReferenceField::TemplateParameters]
                .iter()
                .all(|&link| child.get_reference(link).is_none())
        };
        let child =
            self.graph.get_entity(node).filter(|&child| is_accepted(child)).filter(is_leaf)?;
        let entry = self.add_die(parent, get_tag(child));
        self.worklist.push_back((node, entry));
        Some(entry)
    }

    fn set_flags(&mut self, entity: Entity, entry: Die) {
        let flags = entity.flags();
        for (flag, name) in FLAG_ATTRIBUTES.into_iter().filter(|_| !flags.is_empty()) {
            self.set_flag(entry, name, flags.contains(flag));
        }
        if flags.intersects(TypeFlags::PUBLIC) {
            // DWARF counts from public to private, and LLVM the other way.
            let access = DwAccess(4 - (flags & TypeFlags::PUBLIC).bits() as u8);
            self.set_attribute(
                entry,
                gimli::DW_AT_accessibility,
                AttributeValue::Accessibility(access),
            );
        }
        if entity.get_integer(IntegerField::Align) != 0 {
            self.set_number(
                entry,
                gimli::DW_AT_alignment,
                entity.get_integer(IntegerField::Align) / 8,
            );
        }
    }

    fn populate_type(&mut self, entity: Entity<'a>, entry: Die) {
        let (flags, size) = (entity.flags(), entity.get_integer(IntegerField::Size));
        let is_declaration = flags.intersects(TypeFlags::DECLARATION | TypeFlags::STATIC_MEMBER);
        self.set_flag(entry, gimli::DW_AT_declaration, is_declaration);
        match get_tag(entity) {
            _ if flags.contains(TypeFlags::STATIC_MEMBER) => {
                self.set_flag(entry, gimli::DW_AT_external, true);
                self.set_constant(entity, entry);
            }
            gimli::DW_TAG_member | gimli::DW_TAG_inheritance => {
                self.set_member_location(entity, entry)
            }
            gimli::DW_TAG_base_type => {
                let encoding = DwAte(entity.get_integer(IntegerField::Encoding) as u8);
                self.set_attribute(
                    entry,
                    gimli::DW_AT_encoding,
                    AttributeValue::Encoding(encoding),
                );
                self.set_number(entry, gimli::DW_AT_byte_size, size.div_ceil(8));
            }
            gimli::DW_TAG_ptr_to_member_type => self.set_link(
                entry,
                gimli::DW_AT_containing_type,
                entity.get_reference(ReferenceField::Value),
            ),
            gimli::DW_TAG_variant_part => return self.populate_variant_part(entity, entry),
            gimli::DW_TAG_structure_type
            | gimli::DW_TAG_class_type
            | gimli::DW_TAG_union_type
            | gimli::DW_TAG_enumeration_type
                if !is_declaration
                    || size != 0 && get_tag(entity) == gimli::DW_TAG_enumeration_type =>
            {
                self.set_number(entry, gimli::DW_AT_byte_size, size / 8);
                self.set_link(
                    entry,
                    gimli::DW_AT_containing_type,
                    entity.get_reference(ReferenceField::ContainingType),
                );
            }
            _ => {}
        }
        for (flag, convention) in [
            (TypeFlags::PASSED_BY_VALUE, gimli::DW_CC_pass_by_value),
            (TypeFlags::PASSED_BY_REFERENCE, gimli::DW_CC_pass_by_reference),
        ] {
            if flags.contains(flag) && self.encoding.version >= 5 {
                self.set_attribute(
                    entry,
                    gimli::DW_AT_calling_convention,
                    AttributeValue::CallingConvention(convention),
                );
            }
        }
        let is_leaf_child = |child: Entity| match get_tag(child) {
            gimli::DW_TAG_member => !child.flags().contains(TypeFlags::STATIC_MEMBER),
            gimli::DW_TAG_inheritance => true,
            _ => matches!(child.kind, EntityKind::Enumerator | EntityKind::Subrange),
        };
        for node in self.graph.iter_list(entity, ReferenceField::Members) {
            match self.graph.get_entity(node) {
                Some(child) if get_tag(child) == gimli::DW_TAG_variant_part => {
                    self.get_or_create_child_die(node, child, entry).into()
                }
                Some(child) if get_tag(child) == gimli::DW_TAG_friend => None,
                _ => self
                    .add_leaf_child(node, entry, is_leaf_child)
                    .or_else(|| self.get_or_create_die(node, entry.unit)),
            };
        }
    }

    fn set_member_location(&mut self, member: Entity, entry: Die) {
        let offset = member.get_integer(IntegerField::Offset);
        if member.flags().contains(TypeFlags::BIT_FIELD) {
            self.set_number(entry, gimli::DW_AT_bit_size, member.get_integer(IntegerField::Size));
            self.set_number(entry, gimli::DW_AT_data_bit_offset, offset);
        } else if member.flags().contains(TypeFlags::VIRTUAL) {
            // The offset of a virtual base is in the vtable, `offset` bytes before its address
            // point.
            let [dup, load, minus, plus] =
                [gimli::DW_OP_dup, gimli::DW_OP_deref, gimli::DW_OP_minus, gimli::DW_OP_plus]
                    .map(ExpressionOp::Plain);
            let expression = encode_expression(&[
                dup,
                load,
                ExpressionOp::Constant(offset as u32),
                minus,
                load,
                plus,
            ]);
            self.set_attribute(
                entry,
                gimli::DW_AT_data_member_location,
                AttributeValue::Exprloc(expression),
            );
            self.set_attribute(
                entry,
                gimli::DW_AT_virtuality,
                AttributeValue::Virtuality(gimli::DW_VIRTUALITY_virtual),
            );
        } else if self.encoding.version == 2 {
            let expression = encode_expression(&[ExpressionOp::PlusConstant((offset / 8) as u32)]);
            self.set_attribute(
                entry,
                gimli::DW_AT_data_member_location,
                AttributeValue::Exprloc(expression),
            );
        } else {
            self.set_number(entry, gimli::DW_AT_data_member_location, offset / 8);
        }
    }

    fn populate_variant_part(&mut self, variant_part: Entity<'a>, entry: Die) {
        let is_member = |member: Entity| get_tag(member) == gimli::DW_TAG_member;
        let discriminator = variant_part.get_reference(ReferenceField::Discriminator);
        if let Some(member) =
            discriminator.and_then(|node| self.add_leaf_child(node, entry, is_member))
        {
            self.set_reference(entry, gimli::DW_AT_discr, member);
        }
        let signed = discriminator.is_some_and(|member| self.is_signed(member));
        for node in self.graph.iter_list(variant_part, ReferenceField::Members) {
            let variant = self.add_die(entry, gimli::DW_TAG_variant);
            let value = self
                .graph
                .get_entity(node)
                .map(|member| self.graph.resolve_reference(member, ReferenceField::Value));
            if let Some(MetadataNode::Integer(value)) = value {
                self.set_attribute(
                    variant,
                    gimli::DW_AT_discr_value,
                    self.encode_integer(value, signed),
                );
            }
            self.add_leaf_child(node, variant, is_member);
        }
    }

    fn populate_subrange(&mut self, range: Entity, entry: Die) {
        for (link, name) in [
            (ReferenceField::LowerBound, gimli::DW_AT_lower_bound),
            (ReferenceField::Count, gimli::DW_AT_count),
            (ReferenceField::UpperBound, gimli::DW_AT_upper_bound),
        ] {
            match self.graph.resolve_reference(range, link) {
                MetadataNode::Integer(count)
                    if link == ReferenceField::Count && count.to_signed() < 0 => {}
                MetadataNode::Integer(bound) => {
                    self.set_attribute(entry, name, self.encode_integer(bound, true))
                }
                _ => self.set_link(entry, name, range.get_reference(link)),
            }
        }
    }

    /// Sets the result type of a function or a function type and, with `includes_parameters`, adds
    /// its parameters.
    fn populate_signature(&mut self, signature: Entity, entry: Die, includes_parameters: bool) {
        let types = self.graph.get_list(signature, ReferenceField::Members);
        let Some((result, parameters)) = types.split_first() else { return };
        self.set_link(entry, gimli::DW_AT_type, result.expand());
        if get_tag(signature) == self.get_unit_mut(entry.unit).get(entry.id).tag() {
            self.set_prototyped(entry, parameters != [None.into()]);
        }
        for parameter in parameters.iter().map(|parameter| parameter.expand()) {
            match parameter.map(|node| self.graph.get_entity(node)) {
                None => _ = self.add_die(entry, gimli::DW_TAG_unspecified_parameters),
                Some(ty) if includes_parameters => {
                    let child = self.add_die(entry, gimli::DW_TAG_formal_parameter);
                    self.set_link(child, gimli::DW_AT_type, parameter);
                    let is_artificial =
                        ty.is_some_and(|ty| ty.flags().contains(TypeFlags::ARTIFICIAL));
                    self.set_flag(child, gimli::DW_AT_artificial, is_artificial);
                }
                Some(_) => {}
            }
        }
    }

    /// Only C has functions without prototypes.
    fn set_prototyped(&mut self, entry: Die, is_prototyped: bool) {
        let language = self.units[entry.unit].language;
        let dialects = [
            gimli::DW_LANG_C,
            gimli::DW_LANG_C89,
            gimli::DW_LANG_C99,
            gimli::DW_LANG_C11,
            gimli::DW_LANG_C17,
        ];
        self.set_flag(
            entry,
            gimli::DW_AT_prototyped,
            is_prototyped && dialects.contains(&language),
        );
    }

    fn populate_subprogram(&mut self, function: Entity, entry: Die) {
        let (flags, is_declaration) =
            (function.subprogram_flags(), function.get_reference(ReferenceField::Unit).is_none());
        if let MetadataNode::Entity(signature) =
            self.graph.resolve_reference(function, ReferenceField::Type)
        {
            self.populate_signature(signature, entry, is_declaration);
        }
        self.set_prototyped(entry, function.flags().contains(TypeFlags::PROTOTYPED));
        self.set_flag(entry, gimli::DW_AT_declaration, is_declaration);
        self.set_flag(entry, gimli::DW_AT_external, !flags.contains(SubprogramFlags::LOCAL));
        self.set_flag(entry, gimli::DW_AT_main_subprogram, flags.contains(SubprogramFlags::MAIN));
        self.set_flag(entry, gimli::DW_AT_deleted, flags.contains(SubprogramFlags::DELETED));
        let virtuality = flags & (SubprogramFlags::VIRTUAL | SubprogramFlags::PURE_VIRTUAL);
        if !virtuality.is_empty() {
            let virtuality = gimli::DwVirtuality(virtuality.bits() as u8);
            self.set_attribute(
                entry,
                gimli::DW_AT_virtuality,
                AttributeValue::Virtuality(virtuality),
            );
            // Debuggers recognise only `DW_OP_constu`, and not the shorter encoding that `gimli`
            // would choose.
            let index = gimli::leb128::write::Leb128::unsigned(
                function.get_integer(IntegerField::VirtualIndex),
            );
            let expression = Expression::raw([&[gimli::DW_OP_constu.0], index.bytes()].concat());
            self.set_attribute(
                entry,
                gimli::DW_AT_vtable_elem_location,
                AttributeValue::Exprloc(expression),
            );
            self.set_link(
                entry,
                gimli::DW_AT_containing_type,
                function.get_reference(ReferenceField::ContainingType),
            );
        }
    }

    fn is_signed(&self, typed: NodeId) -> bool {
        let encoding = find_type_field(self.graph, typed, IntegerField::Encoding)
            .map(|number| DwAte(number as u8));
        matches!(encoding, Some(gimli::DW_ATE_signed | gimli::DW_ATE_signed_char))
    }

    fn set_constant(&mut self, entity: Entity, entry: Die) {
        if let MetadataNode::Integer(value) =
            self.graph.resolve_reference(entity, ReferenceField::Value)
        {
            // Signedness is unimportant: a debugger truncates the value to the size of the type.
            self.set_attribute(
                entry,
                gimli::DW_AT_const_value,
                self.encode_integer(value, value.width > 1),
            );
        }
    }

    fn encode_integer(&self, value: IntegerConstant, signed: bool) -> AttributeValue {
        match (u64::try_from(value.bits), i64::try_from(value.to_signed())) {
            (_, Ok(negative @ ..0)) if signed => AttributeValue::Sdata(negative),
            (Ok(bits), _) => AttributeValue::Udata(bits),
            _ if self.context.output.endian == halfword_mc::Endian::Big => {
                AttributeValue::Block(value.bits.to_be_bytes().into())
            }
            _ => AttributeValue::Block(value.bits.to_le_bytes().into()),
        }
    }
}
