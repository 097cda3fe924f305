//! Build attributes, by which a linker checks that objects are compatible.

mod directives;

use std::collections::BTreeMap;

use halfword_mc::{
    EncodedFragment, Error, Object, Section, SectionFlags, SectionType, encode_leb128,
};
use object::elf;

pub(super) use self::directives::print_subtarget;
use crate::isa::Features;

/// Attribute tag numbers.
pub mod tag {
    pub const CPU_NAME: u32 = 5;
    pub const CPU_ARCH: u32 = 6;
    pub const CPU_ARCH_PROFILE: u32 = 7;
    pub const A32_USE: u32 = 8;
    pub const THUMB_USE: u32 = 9;
    pub const FP_ARCH: u32 = 10;
    pub const SIMD_ARCH: u32 = 12;
    pub const R9_USE: u32 = 14;
    pub const RW_DATA: u32 = 15;
    pub const RO_DATA: u32 = 16;
    pub const GOT_USE: u32 = 17;
    pub const WCHAR_SIZE: u32 = 18;
    pub const FP_DENORMAL: u32 = 20;
    pub const FP_EXCEPTIONS: u32 = 21;
    pub const FP_NUMBER_MODEL: u32 = 23;
    pub const ALIGN_NEEDED: u32 = 24;
    pub const ALIGN_PRESERVED: u32 = 25;
    pub const ENUM_SIZE: u32 = 26;
    pub const HARD_FP_USE: u32 = 27;
    pub const VFP_ARGS: u32 = 28;
    pub const UNALIGNED_ACCESS: u32 = 34;
    pub const FP_HALF_EXTENSION: u32 = 36;
    pub const FP_16BIT_FORMAT: u32 = 38;
    pub const MULTIPROCESSING: u32 = 42;
    pub const DIVIDE_USE: u32 = 44;
    pub const DSP_EXTENSION: u32 = 46;
    pub const MVE_ARCH: u32 = 48;
    pub const PAC_EXTENSION: u32 = 50;
    pub const BTI_EXTENSION: u32 = 52;
    pub const NO_DEFAULTS: u32 = 64;
    pub const CONFORMANCE: u32 = 67;
    pub const VIRTUALIZATION_USE: u32 = 68;
    pub const BTI_USE: u32 = 74;
    pub const PACRET_USE: u32 = 76;
}

/// Required features, name and `Tag_CPU_arch` value of each architecture. The first match applies.
#[rustfmt::skip]
const ARCHITECTURES: &[(Features, &str, u32)] = {
    use Features as F;
    &[
        (F::V8_1M_MAINLINE, "armv8.1-m.main", 21), (F::V8M_MAINLINE, "armv8-m.main", 17),
        (F::V8.union(F::R_PROFILE), "armv8-r", 15), (F::V9A, "armv9-a", 22), (F::V8_2A, "armv8.2-a", 14),
        (F::V8_1A, "armv8.1-a", 14), (F::V8, "armv8-a", 14),
        (F::V7.union(F::M_PROFILE).union(F::DSP), "armv7e-m", 13), (F::V7.union(F::M_PROFILE), "armv7-m", 10),
        (F::V7.union(F::R_PROFILE), "armv7-r", 10), (F::V7.union(F::VIRTUALIZATION), "armv7ve", 10), (F::V7, "armv7-a", 10),
        (F::V6T2, "armv6t2", 8), (F::V8M_BASELINE, "armv8-m.base", 16), (F::V6M, "armv6s-m", 12),
        (F::V6K.union(F::TRUSTZONE), "armv6kz", 7), (F::V6K, "armv6k", 9), (F::V6, "armv6", 6),
        (F::V5TE, "armv5te", 4), (F::V5T, "armv5t", 3), (F::V4T, "armv4t", 2),
    ]
};

/// The same for FPUs and `Tag_FP_arch`. `.fpu` accepts these names.
#[rustfmt::skip]
pub const FPUS: &[(Features, &str, u32)] = {
    use Features as F;
    const DOUBLE_32: F = F::FP64.union(F::D32);
    const NEON: F = F::NEON.union(DOUBLE_32);
    &[
        (F::FP_ARMV8.union(NEON).union(F::AES).union(F::SHA2), "crypto-neon-fp-armv8", 7),
        (F::FP_ARMV8.union(NEON), "neon-fp-armv8", 7), (F::FP_ARMV8.union(DOUBLE_32), "fp-armv8", 7),
        (F::FP_ARMV8.union(F::FP64), "fpv5-d16", 8), (F::FP_ARMV8, "fpv5-sp-d16", 8),
        (F::VFP4.union(NEON), "neon-vfpv4", 5), (F::VFP4.union(DOUBLE_32), "vfpv4", 5),
        (F::VFP4.union(F::FP64), "vfpv4-d16", 6), (F::VFP4, "fpv4-sp-d16", 6),
        (F::VFP3.union(NEON).union(F::FP16), "neon-fp16", 3), (F::VFP3.union(NEON), "neon", 3),
        (F::VFP3.union(DOUBLE_32).union(F::FP16), "vfpv3-fp16", 3), (F::VFP3.union(DOUBLE_32), "vfpv3", 3),
        (F::VFP3.union(F::FP64).union(F::FP16), "vfpv3-d16-fp16", 4), (F::VFP3.union(F::FP64), "vfpv3-d16", 4),
        (F::VFP3.union(F::FP16), "vfpv3xd-fp16", 4), (F::VFP3, "vfpv3xd", 4), (F::VFP2.union(F::FP64), "vfpv2", 2),
    ]
};

/// A rank that is greater for an architecture that includes another.
pub fn get_architecture_rank(features: Features) -> usize {
    ARCHITECTURES.iter().filter(|entry| features.contains(entry.0)).count()
}

fn find_first_match(
    table: &[(Features, &'static str, u32)],
    features: Features,
) -> Option<(&'static str, u32)> {
    table.iter().find(|entry| features.contains(entry.0)).map(|entry| (entry.1, entry.2))
}

pub fn get_fpu_name(features: Features) -> &'static str {
    find_first_match(FPUS, features).map_or("softvfp", |unit| unit.0)
}

#[derive(Clone, Debug, Default)]
pub struct BuildAttributes {
    pub numbers: BTreeMap<u32, u32>,
    pub texts: BTreeMap<u32, Vec<u8>>,
}

impl BuildAttributes {
    /// Sets the attributes that describe a CPU with `features`.
    pub fn set_cpu_attributes(&mut self, features: Features) {
        let has = |feature: Features| u32::from(features.contains(feature));
        let profiles =
            [(Features::A_PROFILE, b'A'), (Features::R_PROFILE, b'R'), (Features::M_PROFILE, b'M')];
        let is_v8m = has(Features::M_PROFILE) * has(Features::ACQUIRE_RELEASE);
        let fpu_arch = find_first_match(FPUS, features).map_or(0, |unit| unit.1);
        self.numbers.extend([
            (
                tag::CPU_ARCH,
                find_first_match(ARCHITECTURES, features).map_or(1, |architecture| architecture.1),
            ),
            (
                tag::CPU_ARCH_PROFILE,
                profiles
                    .into_iter()
                    .map(|(profile, letter)| has(profile) * u32::from(letter))
                    .max()
                    .unwrap_or(0),
            ),
            (tag::A32_USE, 1 - has(Features::NO_A32)),
            (tag::THUMB_USE, (has(Features::V4T) + has(Features::THUMB2)).max(3 * is_v8m)),
            (tag::FP_ARCH, fpu_arch),
            (
                tag::SIMD_ARCH,
                has(Features::NEON)
                    * (1 + has(Features::VFP4) + has(Features::FP_ARMV8) + has(Features::V8_1A)),
            ),
            (tag::HARD_FP_USE, u32::from(fpu_arch != 0) * (1 - has(Features::FP64))),
            (tag::UNALIGNED_ACCESS, has(Features::V6) * (1 - has(Features::STRICT_ALIGN))),
            (tag::FP_HALF_EXTENSION, u32::from(fpu_arch != 0) * has(Features::FP16)),
            (tag::MULTIPROCESSING, has(Features::MULTIPROCESSING)),
            (tag::DIVIDE_USE, 2 * has(Features::A32_DIVIDE) * (1 - has(Features::V8))),
            (tag::DSP_EXTENSION, is_v8m * has(Features::DSP)),
            (tag::MVE_ARCH, has(Features::MVE) + has(Features::MVE_FLOAT)),
            (tag::PAC_EXTENSION, 2 * has(Features::PACBTI)),
            (tag::BTI_EXTENSION, 2 * has(Features::PACBTI)),
            (tag::VIRTUALIZATION_USE, has(Features::TRUSTZONE) + 2 * has(Features::VIRTUALIZATION)),
        ]);
    }

    /// Sets the EABI version of `object` and writes these attributes to it.
    pub fn write(&self, object: &mut Object) -> Result<(), Error> {
        object.set_elf_flags(elf::EF_ARM_EABI_VER5);
        // An absent tag means zero, unless `Tag_nodefaults` is present.
        let has_defaults = !self.numbers.contains_key(&tag::NO_DEFAULTS);
        let numbers = self.numbers.iter().filter(|(_, value)| **value != 0 || !has_defaults);
        if let Some(printer) = object.printer() {
            for (tag, text) in self.texts.iter().filter(|(tag, _)| **tag != tag::CPU_NAME) {
                printer
                    .start_directive(".eabi_attribute")
                    .print_display(tag)
                    .print_str(", ")
                    .print_quoted_string(text)
                    .end_line();
            }
            numbers.for_each(|(tag, value)| {
                printer
                    .start_directive(".eabi_attribute")
                    .print_display(format_args!("{tag}, {value}"))
                    .end_line()
            });
            return Ok(());
        }
        let encoded = |number: u32| encode_leb128(number.into(), false, 0).to_vec();
        let mut entries: Vec<(u32, Vec<u8>)> =
            numbers.map(|(&tag, &value)| (tag, encoded(value))).collect();
        entries.extend(self.texts.iter().map(|(&tag, text)| (tag, [text, &[0][..]].concat())));
        // These two tags determine how the others are interpreted, so they come first.
        entries.sort_by_key(|&(tag, _)| (tag != tag::CONFORMANCE, tag != tag::NO_DEFAULTS, tag));
        let entries: Vec<u8> =
            entries.into_iter().flat_map(|(tag, value)| [encoded(tag), value].concat()).collect();

        let length = |header_size: usize| {
            let mut bytes = [0; 4];
            object.output().endian.write(&mut bytes, (entries.len() + header_size) as u64);
            bytes
        };
        // The format's version, then the vendor's subsection, and in it the one for the whole file.
        let bytes = [b"A", &length(15)[..], b"aeabi\0\x01", &length(5), &entries].concat();
        let section = object.get_or_add_section(Section::new(
            ".ARM.attributes",
            SectionType(elf::SHT_ARM_ATTRIBUTES),
            SectionFlags::empty(),
        ));
        let size = bytes.len() as u64;
        object.append_fragment(section, 1, EncodedFragment::from_data(bytes, size)?)
    }
}

#[cfg(test)]
mod tests {
    use crate::{AssemblyOptions, assemble};

    #[test]
    fn conformance_and_no_defaults_come_first() {
        let text = b".eabi_attribute 20, 1\n.eabi_attribute 64, 0\n.eabi_attribute 67, \"2.09\"\n";
        let options = AssemblyOptions { cpu: Some("cortex-m3".into()), ..Default::default() };
        let (object, _) = assemble(text, &options).unwrap();
        let vendor = object.windows(6).position(|bytes| bytes == b"aeabi\0").unwrap();
        assert!(object[vendor + 11..].starts_with(b"\x432.09\0\x40\0\x05cortex-m3\0"));
    }
}
