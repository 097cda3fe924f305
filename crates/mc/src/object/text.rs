//! Collects the assembly text of an object.
//!
//! Section directives are inserted last, because a later request can still change a section's
//! flags.

use cranelift_entity::SecondaryMap;
use object::elf;
use rustc_hash::FxHashSet;

use super::{Object, SectionId};
use crate::fragment::{Fixup, FixupTarget};
use crate::{
    Alignment, AsmPrinter, EncodedFragment, Error, FixupKind, OutputContext, RelocatableValue,
    Section, SectionFlags, SectionType, SymbolAttribute, SymbolId, SymbolOrLabel,
};

const PREDEFINED_SECTIONS: [&[u8]; 3] = [b".text", b".data", b".bss"];

#[derive(Clone)]
pub(super) struct AsmTextWriter<'a> {
    pub printer: AsmPrinter<'a>,
    /// The offsets in the text at which the section or the subsection changes.
    switches: Vec<(usize, (SectionId, u32))>,
    /// Attributes of declared symbols, printed only for those that are used.
    pub declarations: Vec<(SymbolId, SymbolAttribute)>,
}

impl<'a> AsmTextWriter<'a> {
    pub fn new(output: OutputContext<'a>) -> Self {
        AsmTextWriter {
            printer: AsmPrinter::new(output, 0),
            switches: Vec::new(),
            declarations: Vec::new(),
        }
    }

    fn switch_section(&mut self, section: (SectionId, u32)) {
        if self.switches.last().is_none_or(|&(_, current)| current != section) {
            self.switches.push((self.printer.text.len(), section));
        }
    }

    /// Appends the text of `fragment`, whose streams go to `sections`.
    pub fn add_fragment(
        &mut self,
        name: Option<SymbolId>,
        fragment: &EncodedFragment,
        sections: &[(SectionId, u32)],
    ) {
        let mut aligned = vec![false; sections.len()];
        let mut enter_stream = |writer: &mut Self, stream_index: usize| {
            writer.switch_section(sections[stream_index]);
            let log2 = fragment.section_fragments[stream_index].align_log2;
            if !std::mem::replace(&mut aligned[stream_index], true) && log2 != 0 {
                writer.printer.print_alignment(Alignment::data(1 << log2));
            }
        };
        enter_stream(self, 0);
        if let Some(text) = &fragment.text {
            self.printer.text.extend_from_slice(&text.preamble);
        }
        if let Some(name) = name {
            self.printer.print_label(name);
        }
        let Some(text) = &fragment.text else { return self.print_plain_data(fragment) };
        let mut copied_len = 0;
        for &(offset, stream_index) in &text.switches {
            self.printer.text.extend_from_slice(&text.body[copied_len..offset]);
            enter_stream(self, stream_index as usize);
            copied_len = offset;
        }
        self.printer.text.extend_from_slice(&text.body[copied_len..]);
    }

    fn print_plain_data(&mut self, fragment: &EncodedFragment) {
        let to_symbol = |target| match target {
            Some(FixupTarget::Symbol(symbol)) => Some(SymbolOrLabel::Symbol(symbol)),
            _ => None,
        };
        let mut fixups: Vec<&Fixup> = fragment.fixups.iter().collect();
        fixups.sort_by_key(|fixup| fixup.position.offset);
        let (bytes, mut copied_len) = (fragment.bytes(), 0);
        for &Fixup { position, kind, plus, minus, addend, specifier, .. } in fixups {
            let FixupKind::Data { size } = kind else { continue };
            self.printer
                .print_bytes(bytes.get(copied_len..position.offset as usize).unwrap_or_default());
            let value = RelocatableValue {
                plus: to_symbol(plus),
                minus: to_symbol(minus),
                addend,
                specifier,
            };
            self.printer.start_integer_directive(size).print_value(value).end_line();
            copied_len = position.offset as usize + usize::from(size);
        }
        self.printer.print_bytes(&bytes[copied_len..]);
        self.printer.print_zeros(u64::from(fragment.size()) - bytes.len() as u64);
    }

    pub fn finish(mut self, object: &Object) -> Result<Vec<u8>, Error> {
        check_names(object)?;
        for &(symbol, attribute) in &self.declarations {
            if object.symbols.is_used(symbol) {
                self.printer.print_attribute(symbol, attribute);
            }
        }
        if let Some(symbols) = &object.significant_symbols {
            self.printer.start_directive(".addrsig").end_line();
            for &symbol in symbols.iter().filter(|&&symbol| object.symbols.is_used(symbol)) {
                self.printer.start_directive(".addrsig_sym").print_symbol(symbol).end_line();
            }
        }
        let entered: FxHashSet<SectionId> = self.switches.iter().map(|&(_, (id, _))| id).collect();
        for (id, section) in &object.sections {
            if !entered.contains(&id) && section.associated_with.is_none() {
                self.switch_section((id, 0));
            }
        }

        let mut file = AsmPrinter::new(object.output, 0);
        if let Some(name) = &object.file_name {
            file.start_directive(".file").print_quoted_string(name).end_line();
        }
        let needs_unique_id = find_ambiguous_sections(object);
        let mut copied_len = 0;
        for &(offset, (id, subsection)) in &self.switches {
            file.text.extend_from_slice(&self.printer.text[copied_len..offset]);
            let unique = needs_unique_id[id].then_some(id.as_u32());
            print_section_directive(&mut file, &object.sections[id].header, unique);
            if subsection != 0 {
                file.start_directive(".subsection").print_display(subsection).end_line();
            }
            copied_len = offset;
        }
        file.text.extend_from_slice(&self.printer.text[copied_len..]);
        Ok(file.text)
    }
}

/// Rejects names that an assembler cannot parse correctly even when they are quoted.
fn check_names(object: &Object) -> Result<(), Error> {
    let OutputContext { names, backend, .. } = object.output;
    let headers = || object.sections.values().map(|section| &section.header);
    let sections = || headers().map(|header| header.name.as_slice());
    let groups = headers().filter_map(|header| Some(names.get_name(header.group?.signature)));
    let is_explicit = |&id: &SymbolId| !object.symbols[id].is_section_start;
    let symbols =
        || object.symbols.iter_in_order().filter(is_explicit).map(|id| names.get_name(id));
    let reject = |name: &[u8], reason: &str| {
        let name = name.escape_ascii();
        Err(Error::new(format!("symbol name `{name}` cannot be represented in assembly: {reason}")))
    };
    let mut all_names = symbols().chain(sections()).chain(groups);
    if let Some(name) = all_names.find(|name| memchr::memchr2(0, b'\n', name).is_some()) {
        return reject(name, "it contains a newline or a null byte");
    }
    // An assembler defines a symbol for each section, and creates three sections implicitly.
    let reserved_names: FxHashSet<&[u8]> = sections().chain(PREDEFINED_SECTIONS).collect();
    match symbols().find(|name| reserved_names.contains(name) || backend.is_register_symbol(name)) {
        Some(name) => reject(name, "it is also the name of a section or a register"),
        None => Ok(()),
    }
}

/// Finds the sections that need a `unique` ID, because an assembler would otherwise merge them with
/// an earlier or predefined section.
fn find_ambiguous_sections(object: &Object) -> SecondaryMap<SectionId, bool> {
    let mut seen = FxHashSet::default();
    let mut needs_unique_id = SecondaryMap::new();
    for (id, section) in &object.sections {
        let Section { name, group, flags, .. } = &section.header;
        let is_predefined = PREDEFINED_SECTIONS.contains(&name.as_slice());
        let has_custom_flags =
            is_predefined && *flags != Section::from_standard_name(name.as_slice()).flags;
        needs_unique_id[id] = !seen.insert((name, group)) || has_custom_flags;
    }
    needs_unique_id
}

fn print_section_directive(out: &mut AsmPrinter, section: &Section, unique: Option<u32>) {
    let is_linked = section.linked_to.is_some() || section.flags.contains(SectionFlags::LINK_ORDER);
    out.start_directive(".section").print_section_name(&section.name).print_str(",\"");
    if !SectionFlags::all().contains(section.flags) {
        // Only the numeric form of a processor-specific flag is known to every assembler.
        let group_flag = section.group.map_or(0, |_| elf::SHF_GROUP);
        let link_order_flag = section.linked_to.map_or(0, |_| elf::SHF_LINK_ORDER);
        out.print_display(format_args!(
            "{:#x}",
            section.flags.bits() | group_flag | link_order_flag
        ));
    } else {
        let letters =
            SectionFlags::LETTERS.iter().filter(|(_, flag)| section.flags.contains(*flag));
        out.text.extend(letters.map(|(letter, _)| letter));
        out.print_str(if is_linked { "o" } else { "" })
            .print_str(section.group.map_or("", |_| "G"));
    }
    match SectionType::NAMES.iter().find(|(_, ty)| *ty == section.ty) {
        Some((name, _)) => out.print_str("\",%").print_str(name),
        None => out.print_str("\",%").print_display(format_args!("{:#x}", section.ty.0)),
    };
    if section.flags.contains(SectionFlags::MERGE) {
        out.print_str(",").print_display(section.entry_size);
    }
    if let Some(symbol) = section.linked_to {
        out.print_str(",").print_symbol(symbol);
    } else if is_linked {
        out.print_str(",0");
    }
    if let Some(group) = section.group {
        out.print_str(",").print_symbol(group.signature).print_str(if group.comdat {
            ",comdat"
        } else {
            ""
        });
    }
    if let Some(number) = unique {
        out.print_str(",unique,").print_display(number);
    }
    out.end_line();
}
