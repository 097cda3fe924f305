//! Resolves the fixups of an object. Each is either applied, or becomes a REL relocation whose
//! addend is stored in the relocated field.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::{Object, SectionId};
use crate::fragment::{Fixup, FixupTarget, Position, SymbolDefinition};
use crate::{
    Error, FixupKind, FixupSite, FixupValue, Relocation, RelocationSpecifier, SectionFlags,
    SymbolAttribute, SymbolId, SymbolKind,
};

/// The symbol that a relocation references.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum RelocationBase {
    None,
    Symbol(SymbolId),
    Section(SectionId),
}

#[derive(Clone, Copy)]
pub(super) struct RelocationEntry {
    pub offset: u32,
    pub ty: u8,
    pub base: RelocationBase,
    /// The full addend, even if the field stores only part of it.
    addend: i64,
}

pub(super) type Relocations = SecondaryMap<SectionId, Vec<RelocationEntry>>;

impl Object<'_> {
    pub(super) fn resolve_fixups(&mut self) -> Result<Relocations, Error> {
        let mut relocations = Relocations::new();
        for (index, fixup) in std::mem::take(&mut self.fixups).into_iter().enumerate() {
            let entry = self.resolve_fixup(fixup).map_err(|error| {
                let source_map_count =
                    self.source_maps.partition_point(|(first, _)| *first <= index);
                let source_map = self.source_maps[..source_map_count].last();
                error.with_default_location(
                    source_map
                        .and_then(|(_, source_map)| source_map.get_location(fixup.source_loc)),
                )
            })?;
            relocations[fixup.position.section()].extend(entry);
        }
        relocations.values_mut().for_each(|entries| self.sort_hi_lo_relocations(entries));
        Ok(relocations)
    }

    /// Moves each high-half relocation to just before a low-half relocation with the same base and
    /// addend or, failing that, the same base.
    fn sort_hi_lo_relocations(&self, entries: &mut Vec<RelocationEntry>) {
        let low_type =
            |entry: &RelocationEntry| self.output.backend.get_paired_low_relocation(entry.ty);
        if !entries.iter().any(|entry| low_type(entry).is_some()) {
            return;
        }
        let mut first_indices = FxHashMap::default();
        for (index, entry) in entries.iter().enumerate() {
            for addend in [Some(entry.addend), None] {
                first_indices.entry((entry.ty, entry.base, addend)).or_insert(index);
            }
        }
        let mut indexed_entries: Vec<_> = entries.drain(..).enumerate().collect();
        indexed_entries.sort_by_cached_key(|(index, entry)| {
            let find_low = |addend| first_indices.get(&(low_type(entry)?, entry.base, addend));
            find_low(Some(entry.addend))
                .or(find_low(None))
                .map_or((*index, true), |&low_index| (low_index, false))
        });
        entries.extend(indexed_entries.into_iter().map(|(_, entry)| entry));
    }

    /// Applies `fixup` if its value is known at assembly time; otherwise returns its relocation.
    fn resolve_fixup(&mut self, mut fixup: Fixup) -> Result<Option<RelocationEntry>, Error> {
        let named_section =
            self.section_names.iter().find(|name| fixup.plus == Some(FixupTarget::Symbol(name.0)));
        if let Some(&(_, section)) = named_section.filter(|_| fixup.minus.is_none()) {
            let (ty, base) = (self.get_relocation(&fixup)?.ty, RelocationBase::Section(section));
            let Fixup { position, addend, .. } = fixup;
            self.apply_fixup(&fixup, FixupValue::Addend(addend))?;
            return Ok(Some(RelocationEntry { offset: position.offset, ty, base, addend }));
        }
        let (plus, plus_offset) = self.resolve_alias(fixup.plus)?;
        let (minus, minus_offset) = self.resolve_alias(fixup.minus)?;
        fixup.addend = fixup.addend.wrapping_add(plus_offset).wrapping_sub(minus_offset);
        (fixup.plus, fixup.minus) = (plus, minus);

        if let Some(value) = self.try_evaluate_fixup(&fixup) {
            let result = self.apply_fixup(&fixup, FixupValue::Resolved(value));
            // If a call is out of range, emit a relocation: the linker can insert a veneer.
            if result.is_ok() || !self.is_function(plus) || self.get_relocation(&fixup).is_err() {
                return result.map(|()| None);
            }
        }
        let relocation = self.get_relocation(&fixup)?;
        if let Some(minus) = minus {
            let Some(from) =
                self.get_position(minus).filter(|from| from.area == fixup.position.area)
            else {
                return Err(Error::new("cannot subtract an address that is in another section"));
            };
            let distance = i64::from(fixup.position.offset) - i64::from(from.offset);
            fixup.addend = fixup.addend.wrapping_add(distance);
        }
        let (base, addend) = self.store_addend(&fixup, relocation)?;
        Ok(Some(RelocationEntry { offset: fixup.position.offset, ty: relocation.ty, base, addend }))
    }

    /// Substitutes absolute symbols and aliases of undefined or common symbols. Returns the
    /// remaining target and an addend.
    fn resolve_alias(
        &self,
        target: Option<FixupTarget>,
    ) -> Result<(Option<FixupTarget>, i64), Error> {
        let Some(FixupTarget::Symbol(symbol)) = target else { return Ok((target, 0)) };
        Ok(match self.symbols[symbol].definition {
            Some(SymbolDefinition::Absolute(value)) if !self.is_weak(target) => (None, value),
            Some(SymbolDefinition::Alias { base, addend }) => {
                (Some(FixupTarget::Symbol(base)), addend)
            }
            None if self.symbols.is_private(symbol) => {
                let name = self.output.names.display_name(symbol);
                return Err(Error::new(format!("`{name}` is not defined")));
            }
            _ => (target, 0),
        })
    }

    fn get_position(&self, target: FixupTarget) -> Option<Position> {
        match target {
            FixupTarget::Position(position) => Some(position),
            FixupTarget::Symbol(symbol) => match self.symbols[symbol].definition? {
                SymbolDefinition::Position { position, .. } => Some(position),
                _ => None,
            },
        }
    }

    fn is_function(&self, target: Option<FixupTarget>) -> bool {
        matches!(target, Some(FixupTarget::Symbol(id)) if self.symbols[id].info.kind.is_function())
    }

    fn is_weak(&self, target: Option<FixupTarget>) -> bool {
        let weak = crate::Binding::Weak;
        matches!(target, Some(FixupTarget::Symbol(id)) if self.symbols[id].info.binding == weak)
    }

    /// The value of a fixup, if no linker can change it.
    fn try_evaluate_fixup(&self, fixup: &Fixup) -> Option<i64> {
        let pc_relative = self.output.is_pc_relative(fixup.kind);
        if matches!(fixup.kind, FixupKind::Relocation(_)) {
            return None;
        }
        let Some(plus) = fixup.plus else {
            return (fixup.minus.is_none() && !pc_relative).then_some(fixup.addend);
        };
        let (info, mut tag) = match plus {
            FixupTarget::Symbol(id) => (self.symbols[id].info, self.symbols[id].address_tag()),
            FixupTarget::Position(_) => Default::default(),
        };
        let backend = self.output.backend;
        let from = match (fixup.minus, fixup.kind) {
            (None, FixupKind::Instruction(field)) if pc_relative => {
                let is_direct = backend.can_resolve_locally(field, info, tag);
                tag *= u8::from(backend.includes_address_tag(field));
                is_direct.then_some(fixup.position)?
            }
            (Some(minus), _) if !pc_relative => {
                let is_preemptible =
                    self.is_weak(fixup.plus) || info.kind == SymbolKind::IndirectFunction;
                let from = self.get_position(minus)?;
                let needs_relocation = self.get_relocation(fixup).is_ok_and(|relocation| {
                    let indirect =
                        fixup.specifier != RelocationSpecifier::NONE && relocation.needs_symbol;
                    indirect || (is_preemptible && from.area == fixup.position.area)
                });
                (!needs_relocation).then_some(from)?
            }
            _ => return None,
        };
        let to = self.get_position(plus).filter(|to| to.area == from.area)?;
        let distance = i64::from(to.offset | u32::from(tag)) - i64::from(from.offset);
        Some(fixup.addend.wrapping_add(distance))
    }

    fn get_relocation(&self, fixup: &Fixup) -> Result<Relocation, Error> {
        if let FixupKind::Relocation(ty) = fixup.kind {
            return Ok(Relocation { ty, needs_symbol: true, thread_local: false });
        }
        let relative = fixup.minus.is_some();
        let relocation = self.output.backend.get_relocation(fixup.kind, fixup.specifier, relative);
        relocation.ok_or_else(|| {
            Error::new(match fixup.plus {
                Some(FixupTarget::Symbol(symbol)) => {
                    let name = self.output.names.display_name(symbol);
                    format!("no relocation can express this reference to `{name}`")
                }
                _ => "no relocation can express this value".to_owned(),
            })
        })
    }

    /// Selects the symbol of the relocation for `fixup`, and stores the corresponding addend.
    fn store_addend(
        &mut self,
        fixup: &Fixup,
        relocation: Relocation,
    ) -> Result<(RelocationBase, i64), Error> {
        let symbol_addend = fixup.addend;
        let Some(plus) = fixup.plus else {
            if !self.output.is_pc_relative(fixup.kind) {
                return self
                    .apply_fixup(fixup, FixupValue::Addend(symbol_addend))
                    .map(|()| (RelocationBase::None, symbol_addend));
            }
            // A PC-relative field cannot store an absolute address as its addend, so use a symbol.
            let symbol = self.define_absolute_symbol(symbol_addend)?;
            return self
                .apply_fixup(fixup, FixupValue::Addend(0))
                .map(|()| (RelocationBase::Symbol(symbol), 0));
        };
        if let Some(position) = self.get_position(plus)
            && !relocation.needs_symbol
            && self.can_use_section_symbol(plus, position, fixup)
        {
            let addend = fixup.addend.wrapping_add(position.offset.into());
            // If the section offset does not fit in the field, fall back to a symbol.
            if self.apply_fixup(fixup, FixupValue::Addend(addend)).is_ok() {
                return Ok((RelocationBase::Section(position.section()), addend));
            }
        }
        let symbol = match plus {
            FixupTarget::Symbol(symbol) => symbol,
            FixupTarget::Position(position) => self.define_position_symbol(position)?,
        };
        self.symbols.mark_required(symbol);
        if relocation.thread_local {
            self.symbols.set_attribute(symbol, SymbolAttribute::Kind(SymbolKind::ThreadLocal));
        }
        self.apply_fixup(fixup, FixupValue::Addend(symbol_addend))
            .map(|()| (RelocationBase::Symbol(symbol), symbol_addend))
    }

    fn can_use_section_symbol(
        &self,
        target: FixupTarget,
        position: Position,
        fixup: &Fixup,
    ) -> bool {
        // In a mergeable section, the linker uses the addend to identify the entry.
        let is_mergeable =
            self.sections[position.section()].header.flags.contains(SectionFlags::MERGE);
        let is_entry_start = fixup.addend == 0 && matches!(fixup.kind, FixupKind::Data { .. });
        let is_anonymous = match target {
            FixupTarget::Symbol(symbol) => self.symbols.is_private(symbol),
            FixupTarget::Position(_) => true,
        };
        is_anonymous && !self.is_function(Some(target)) && (!is_mergeable || is_entry_start)
    }

    fn define_position_symbol(&mut self, position: Position) -> Result<SymbolId, Error> {
        let name = format!(".Lsection{}+{}", position.area, position.offset);
        let symbol = self.output.names.intern(name.as_bytes());
        if self.get_position(FixupTarget::Symbol(symbol)) != Some(position) {
            self.symbols.define(symbol, SymbolDefinition::Position { position, address_tag: 0 })?;
        }
        Ok(symbol)
    }

    /// Defines a symbol for `address`. A tagged address can only be a function, and is typed as one
    /// because linkers create veneers only for functions.
    fn define_absolute_symbol(&mut self, address: i64) -> Result<SymbolId, Error> {
        let symbol = self.output.names.intern(format!(".Laddress{address:#x}").as_bytes());
        self.symbols.define(symbol, SymbolDefinition::Absolute(address))?;
        self.symbols.mark_required(symbol);
        if address & i64::from(self.output.backend.get_address_tag_mask()) != 0 {
            self.symbols.set_attribute(symbol, SymbolAttribute::Kind(SymbolKind::Function));
        }
        Ok(symbol)
    }

    fn apply_fixup(&mut self, fixup: &Fixup, fixup_value: FixupValue) -> Result<(), Error> {
        let Fixup { position, kind, specifier, .. } = *fixup;
        let site =
            FixupSite { kind, specifier, offset: position.offset, endian: self.output.endian };
        let stored = &mut self.sections[position.section()].contents.stored;
        self.output.apply_fixup(
            site,
            fixup_value,
            stored.get_mut(position.offset as usize..).unwrap_or_default(),
        )
    }
}
