//! Checks the addresses of the placement probes' markers in a linked image.
//!
//! A set of markers passes if all of them are in one output section, and no boundary symbol such as
//! `__bss_start` separates them. Overlays and memory regions have output sections of their own.
//! Whatever the image does not prove is a violation.

use std::collections::BTreeMap;
use std::fmt;

use halfword_codegen::driver::{MarkerRole, PlacementMarker, SharingKind};
use object::read::elf::{ElfFile32, ElfSymbol32};
use object::{Object, ObjectKind, ObjectSection, ObjectSymbol, elf};

/// The reason why one kind of sharing across sections is not proven safe.
#[derive(Debug)]
pub struct Violation {
    /// What must not be shared.
    pub kind: SharingKind,
    reason: String,
}

impl fmt::Display for Violation {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let kind = match self.kind {
            SharingKind::Code => "code",
            SharingKind::Data => "data",
        };
        write!(formatter, "{kind} is not shared across sections, because {}", self.reason)
    }
}

/// An output section's index, and an address in that section.
type SectionAddress = (usize, u64);

/// The symbols of an image that the check needs.
struct ImageSymbols<'a> {
    file: ElfFile32<'a>,
    markers: BTreeMap<PlacementMarker, SectionAddress>,
    /// The symbols that a linker script may have defined.
    boundaries: BTreeMap<SectionAddress, &'a [u8]>,
}

/// Returns at most one violation of each kind. `image` is the result of linking `probes`, if any.
pub fn check_placement(probes: &[Vec<u8>], image: Option<&[u8]>) -> Vec<Violation> {
    let (expected_markers, image) = match read_symbols(probes, image) {
        Ok(symbols) => symbols,
        Err(reason) => {
            let kinds = [SharingKind::Code, SharingKind::Data];
            return kinds.map(|kind| Violation { kind, reason: reason.into() }).into();
        }
    };
    let mut violations: Vec<Violation> = Vec::new();
    for set in expected_markers.chunk_by(|a, b| a.set == b.set) {
        let kind = set[0].set.kind;
        if violations.iter().all(|violation| violation.kind != kind) {
            violations.extend(image.check_set(set).err().map(|reason| Violation { kind, reason }));
        }
    }
    violations
}

/// The markers of `probes` in sorted order, and the symbols of `image`.
fn read_symbols<'a>(
    probes: &[Vec<u8>],
    image: Option<&'a [u8]>,
) -> Result<(Vec<PlacementMarker>, ImageSymbols<'a>), &'static str> {
    let mut expected_markers = Vec::new();
    for probe in probes {
        let file = ElfFile32::parse(&probe[..]).map_err(|_| "a placement probe is malformed")?;
        let previous_count = expected_markers.len();
        expected_markers.extend(file.symbols().filter_map(|symbol| parse_marker(&symbol)));
        if expected_markers.len() == previous_count {
            return Err("a placement probe has another format version");
        }
    }
    expected_markers.sort_unstable();

    let image = image.ok_or("the link with sharing failed")?;
    let file =
        ElfFile32::parse(image).map_err(|_| "the linker's output is not a 32-bit ELF file")?;
    if file.kind() == ObjectKind::Relocatable {
        return Err("the linker's output is relocatable");
    }
    let (mut markers, mut boundaries) = (BTreeMap::new(), BTreeMap::new());
    for symbol in file.symbols() {
        let Some(section) = symbol.section_index() else { continue };
        let location = (section.0, symbol.address());
        if let Some(marker) = parse_marker(&symbol) {
            if markers.insert(marker, location).is_some() {
                return Err("two modules have the same source file name");
            }
        } else if is_boundary(&symbol) {
            boundaries.insert(location, symbol.name_bytes().unwrap_or_default());
        }
    }
    if markers.is_empty() {
        return Err("the linker's output has no local symbols");
    }
    Ok((expected_markers, ImageSymbols { file, markers, boundaries }))
}

fn parse_marker(symbol: &ElfSymbol32) -> Option<PlacementMarker> {
    PlacementMarker::parse_name(symbol.name_bytes().ok()?)
}

fn is_boundary(symbol: &ElfSymbol32) -> bool {
    let entry = symbol.elf_symbol();
    entry.st_type() == elf::STT_NOTYPE
        && symbol.size() == 0
        && (!symbol.is_local() || entry.st_visibility() == elf::STV_HIDDEN)
}

impl ImageSymbols<'_> {
    fn check_set(&self, set: &[PlacementMarker]) -> Result<(), String> {
        let is_present = |marker: &PlacementMarker| self.markers.contains_key(marker);
        let filter_role = |role| set.iter().filter(move |marker| marker.role == role);
        if !filter_role(MarkerRole::Merged).all(is_present) {
            return Err("the linker discards the section of a merged definition".into());
        }
        if !filter_role(MarkerRole::Host).all(is_present) {
            return match filter_role(MarkerRole::Kept).any(is_present) {
                true => Err("the linker keeps only the section of a merged definition".into()),
                false => Ok(()),
            };
        }
        let locations = set.iter().filter_map(|marker| self.markers.get(marker).copied());
        let (Some(first), Some(last)) = (locations.clone().min(), locations.max()) else {
            return Ok(());
        };
        if first.0 != last.0 {
            let names = [first.0, last.0].map(|index| self.get_section_name(index));
            return Err(format!(
                "it would span the output sections {:?} and {:?}",
                names[0], names[1]
            ));
        }
        match self.boundaries.range(first..=last).find(|(location, _)| **location != first) {
            Some((_, name)) => {
                Err(format!("it would span the symbol {:?}", String::from_utf8_lossy(name)))
            }
            None => Ok(()),
        }
    }

    fn get_section_name(&self, index: usize) -> String {
        let section = self.file.section_by_index(object::SectionIndex(index));
        section.and_then(|section| section.name().map(String::from)).unwrap_or_default()
    }
}
