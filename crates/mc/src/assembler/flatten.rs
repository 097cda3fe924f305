//! Moves the items of subsections to the end of their section's stream, so that layout knows the
//! distances between them.
//!
//! This is exact for a whole file. In a function it applies only to subsections of the function's
//! section, and only if they contain instructions, which then follow the function. The object
//! orders all other subsections.

use std::collections::BTreeMap;

use super::{Dialect, Parser};
use crate::{
    AsmItem, AsmSourceLoc, InstructionSet, SectionStream, StreamDestination, TargetAsmItem,
};

impl<T: InstructionSet> Parser<'_, T> {
    /// The main stream must be current, in its final mode.
    pub(super) fn flatten_subsections<D: Dialect<T>>(&mut self, dialect: &D) {
        if !self.should_flatten() {
            return;
        }
        let (mut source_loc, mut mode) = (AsmSourceLoc::NONE, dialect.get_initial_mode());
        let create_prefix = |stream, source_loc, mode: Option<T::Directive>| {
            [AsmItem::SwitchStream(stream), AsmItem::SourceLoc(source_loc)]
                .into_iter()
                .chain(mode.map(AsmItem::Directive))
        };
        let mut items_by_number: BTreeMap<u32, Vec<TargetAsmItem<T>>> = BTreeMap::new();
        let mut number = 0;
        for item in std::mem::take(&mut self.buffer.items) {
            match item {
                AsmItem::SourceLoc(new_source_loc) => source_loc = new_source_loc,
                AsmItem::Directive(directive) if D::is_mode_change(&directive) => {
                    mode = Some(directive)
                }
                AsmItem::SwitchStream(stream) => {
                    let (parent, new_number) = self.find_flattened(stream).unwrap_or((stream, 0));
                    number = new_number;
                    items_by_number
                        .entry(number)
                        .or_default()
                        .extend(create_prefix(parent, source_loc, mode));
                    continue;
                }
                _ => {}
            }
            items_by_number.entry(number).or_default().push(item);
        }
        self.buffer.items = items_by_number.into_values().flatten().collect();
        self.buffer.items.extend(create_prefix(SectionStream::MAIN, AsmSourceLoc::NONE, mode));
    }

    /// The parent and the number of `stream`, if it is a subsection that may be flattened.
    fn find_flattened(&self, stream: SectionStream) -> Option<(SectionStream, u32)> {
        let &StreamDestination::Subsection { parent, number } =
            self.buffer.get_destination(stream)?
        else {
            return None;
        };
        let is_function_section =
            parent == SectionStream::MAIN && self.get_function_scope().is_some();
        (is_function_section || self.is_whole_file()).then_some((parent, number))
    }

    fn should_flatten(&self) -> bool {
        let (mut is_in_subsection, mut is_useful) = (false, false);
        for item in &self.buffer.items {
            match *item {
                AsmItem::SwitchStream(stream) => {
                    is_in_subsection = self.find_flattened(stream).is_some()
                }
                // CFI directives must stay in source order.
                AsmItem::Cfi(_) if is_in_subsection => return false,
                AsmItem::Inst(_) => is_useful |= is_in_subsection,
                _ => is_useful |= is_in_subsection && self.is_whole_file(),
            }
        }
        is_useful
    }
}
