//! Subsections. Their contents are collected separately, and appended to their section in numeric
//! order once the object is complete.
//!
//! Until then, the area numbers of subsections count down from `u32::MAX`, so they never collide
//! with section indices.

use std::collections::BTreeMap;

use super::{Object, SectionData, SectionId};
use crate::Error;
use crate::fragment::{Position, SectionFragment};

/// Each subsection other than 0, by section and number, with its area.
pub(super) type Subsections = BTreeMap<(u32, u32), (u32, SectionData)>;

impl Object<'_> {
    /// Appends `section_fragment` to subsection `number` of `section`, and returns its position.
    pub(super) fn append_section_fragment(
        &mut self,
        section: SectionId,
        number: u32,
        section_fragment: SectionFragment,
    ) -> Result<Position, Error> {
        if number == 0 {
            let offset = self.sections[section].append(section_fragment)?;
            return Ok(Position { area: section.as_u32(), offset });
        }
        let next_area = u32::MAX - self.subsections.len() as u32;
        let create = || (next_area, SectionData::new(self.sections[section].header.clone(), None));
        let (area, data) =
            self.subsections.entry((section.as_u32(), number)).or_insert_with(create);
        Ok(Position { area: *area, offset: data.append(section_fragment)? })
    }

    pub(super) fn merge_subsections(&mut self) -> Result<(), Error> {
        if self.subsections.is_empty() {
            return Ok(());
        }
        let mut starts = BTreeMap::new();
        for ((section, _), (area, data)) in std::mem::take(&mut self.subsections) {
            let SectionData { contents, align_log2, regions, .. } = data;
            let section_fragment =
                SectionFragment { contents, align_log2, regions, ..SectionFragment::default() };
            starts.insert(
                area,
                self.append_section_fragment(SectionId::from_u32(section), 0, section_fragment)?,
            );
        }
        let rebase = |position: &mut Position| {
            if let Some(&start) = starts.get(&position.area) {
                *position =
                    Position { offset: start.offset.wrapping_add(position.offset), ..start };
            }
        };
        self.fixups.iter_mut().for_each(|fixup| fixup.rebase(rebase));
        self.symbols.rebase(rebase);
        Ok(())
    }
}
