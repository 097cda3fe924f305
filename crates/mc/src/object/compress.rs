//! Compresses the `.debug_*` sections of an object whose fixups have been resolved.
//!
//! Relocations and symbols keep their offsets in the uncompressed data, as ELF specifies.

use object::elf;
use ruzstd::encoding::CompressionLevel;

use super::{Object, SectionData};
use crate::fragment::SectionContents;
use crate::{Endian, SectionFlags, SectionType};

/// zlib's default level.
const ZLIB_LEVEL: u8 = 6;

/// A format of `SHF_COMPRESSED` sections.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compression {
    Zlib,
    Zstd,
}

impl Object<'_> {
    /// Selects the format of the `.debug_*` sections. It does not affect assembly text.
    pub fn set_debug_compression(&mut self, compression: Option<Compression>) {
        self.debug_compression = compression;
    }

    pub(super) fn compress_debug_sections(&mut self) {
        let Some(compression) = self.debug_compression else { return };
        for section in self.sections.values_mut() {
            if section.header.name.starts_with(b".debug_")
                && section.header.ty != SectionType::NOBITS
                && !section.header.flags.contains(SectionFlags::ALLOC)
            {
                compress_section(section, compression, self.output.endian);
            }
        }
    }
}

/// Leaves `section` uncompressed unless compression makes it smaller.
fn compress_section(section: &mut SectionData, compression: Compression, endian: Endian) {
    let SectionContents { stored, size } = &mut section.contents;
    stored.resize(*size as usize, 0);
    let (format, payload) = match compression {
        Compression::Zlib => {
            (elf::ELFCOMPRESS_ZLIB, miniz_oxide::deflate::compress_to_vec_zlib(stored, ZLIB_LEVEL))
        }
        Compression::Zstd => (
            elf::ELFCOMPRESS_ZSTD,
            ruzstd::encoding::compress_to_vec(stored.as_slice(), CompressionLevel::Fastest),
        ),
    };
    let header = [format, *size, 1 << section.align_log2].map(match endian {
        Endian::Little => u32::to_le_bytes,
        Endian::Big => u32::to_be_bytes,
    });
    let compressed = [header.as_flattened(), &payload].concat();
    if compressed.len() < stored.len() {
        (*size, *stored) = (compressed.len() as u32, compressed);
        section.header.flags |= SectionFlags::from_bits_retain(elf::SHF_COMPRESSED);
        section.align_log2 = 2;
    }
}
