//! Arm's directives for the instruction set, the CPU, build attributes and register names.

use halfword_mc::assembler::Cursor;
use halfword_mc::{Alignment, AsmItem, Error, Expr, RelocatableValue, SymbolAttribute, SymbolKind};

use super::{ArmDialect, Parser};
use crate::emit::asm_backend::get_mode;
use crate::emit::attributes::{BuildAttributes, FPUS, tag};
use crate::isa::matcher::Syntax;
use crate::isa::{Features, InstructionSet, Subtarget, cpu};

const FLOAT_FEATURES: &str = "-fpregs,-d32,-fp16,-neon";

/// The names that `.arch_extension` takes, with the features that they stand for.
#[rustfmt::skip]
const EXTENSIONS: &[(&str, &[&str])] = &[
    ("crc", &["crc"]), ("crypto", &["aes", "sha2"]), ("aes", &["aes"]), ("sha2", &["sha2"]), ("dsp", &["dsp"]),
    ("fp", &["fpregs", "vfp2sp"]), ("fp.dp", &["fp64"]), ("fp16", &["fullfp16"]), ("simd", &["neon"]),
    ("idiv", &["hwdiv", "hwdiv-arm"]), ("mp", &["mp"]), ("sec", &["trustzone"]), ("virt", &["virtualization"]),
    ("ras", &["ras"]), ("sb", &["sb"]), ("lob", &["lob"]), ("pacbti", &["pacbti"]),
    ("mve", &["mve"]), ("mve.fp", &["mve.fp"]), ("os", &[]),
    ("dotprod", &["dotprod"]), ("i8mm", &["i8mm"]), ("bf16", &["bf16"]), ("fp16fml", &["fp16fml"]),
    ("cdecp0", &["cdecp0"]), ("cdecp1", &["cdecp1"]), ("cdecp2", &["cdecp2"]), ("cdecp3", &["cdecp3"]),
    ("cdecp4", &["cdecp4"]), ("cdecp5", &["cdecp5"]), ("cdecp6", &["cdecp6"]), ("cdecp7", &["cdecp7"]),
];

/// The build attributes by number, without `Tag_`.
#[rustfmt::skip]
const TAGS: &[(u32, &str)] = &[
    (4, "CPU_raw_name"), (5, "CPU_name"), (6, "CPU_arch"), (7, "CPU_arch_profile"), (8, "ARM_ISA_use"),
    (9, "THUMB_ISA_use"), (10, "FP_arch"), (10, "VFP_arch"), (11, "WMMX_arch"), (12, "Advanced_SIMD_arch"),
    (13, "PCS_config"), (14, "ABI_PCS_R9_use"), (15, "ABI_PCS_RW_data"), (16, "ABI_PCS_RO_data"),
    (17, "ABI_PCS_GOT_use"), (18, "ABI_PCS_wchar_t"), (19, "ABI_FP_rounding"), (20, "ABI_FP_denormal"),
    (21, "ABI_FP_exceptions"), (22, "ABI_FP_user_exceptions"), (23, "ABI_FP_number_model"),
    (24, "ABI_align_needed"), (24, "ABI_align8_needed"), (25, "ABI_align_preserved"), (25, "ABI_align8_preserved"),
    (26, "ABI_enum_size"), (27, "ABI_HardFP_use"), (28, "ABI_VFP_args"), (29, "ABI_WMMX_args"),
    (30, "ABI_optimization_goals"), (31, "ABI_FP_optimization_goals"), (34, "CPU_unaligned_access"),
    (36, "FP_HP_extension"), (38, "ABI_FP_16bit_format"), (42, "MPextension_use"), (44, "DIV_use"),
    (46, "DSP_extension"), (48, "MVE_arch"), (50, "PAC_extension"), (52, "BTI_extension"),
    (65, "also_compatible_with"), (67, "conformance"), (68, "Virtualization_use"), (74, "BTI_use"), (76, "PACRET_use"),
];

/// The one attribute that has both a number and a text.
const TAG_COMPATIBILITY: u32 = 32;

fn apply_extension(features: Features, name: &str) -> Option<Features> {
    let (sign, name) = name.strip_prefix("no").map_or(('+', name), |name| ('-', name));
    let (_, implied) = EXTENSIONS.iter().find(|entry| entry.0 == name)?;
    Some(
        implied.iter().fold(features, |features, name| {
            cpu::apply_features(features, &format!("{sign}{name}"))
        }),
    )
}

fn apply_fpu(features: Features, name: &str) -> Option<Features> {
    let name = match name {
        "none" | "softvfp" => return Some(cpu::apply_features(features, FLOAT_FEATURES)),
        "fp-armv8-fullfp16-d16" => {
            return Some(apply_fpu(features, "fpv5-d16")? | Features::FULL_FP16);
        }
        "fp-armv8-fullfp16-sp-d16" => {
            return Some(apply_fpu(features, "fpv5-sp-d16")? | Features::FULL_FP16);
        }
        "vfp" | "vfp2" => "vfpv2",
        "vfp3" => "vfpv3",
        "vfp4" => "vfpv4",
        "vfp3-d16" => "vfpv3-d16",
        "vfp4-d16" | "fp4-dp-d16" | "fpv4-dp-d16" => "vfpv4-d16",
        "fp4-sp-d16" | "vfpv4-sp-d16" => "fpv4-sp-d16",
        "fp5-sp-d16" => "fpv5-sp-d16",
        "fp5-dp-d16" | "fpv5-dp-d16" => "fpv5-d16",
        "neon-vfpv3" => "neon",
        name => name,
    };
    let (unit, ..) = FPUS.iter().find(|unit| unit.1 == name)?;
    let versions = [
        (Features::FP_ARMV8, "+fp-armv8d16sp"),
        (Features::VFP4, "+vfp4d16sp"),
        (Features::VFP3, "+vfp3d16sp"),
    ];
    let version = versions
        .into_iter()
        .find(|version| unit.contains(version.0))
        .map_or("+vfp2sp", |version| version.1);
    Some(cpu::apply_features(cpu::apply_features(features, FLOAT_FEATURES), version) | *unit)
}

/// Returns the features that result from applying `directive` (`.cpu`, `.arch`, `.fpu` or
/// `.arch_extension`) with operand `text` to `old`.
pub(super) fn apply_feature_directive(
    old: Features,
    directive: &str,
    text: &str,
) -> Option<Features> {
    // As in GNU as, a new CPU or architecture keeps the floating-point unit.
    let float_unit =
        old - cpu::apply_features(old, FLOAT_FEATURES) - Features::MVE - Features::MVE_FLOAT;
    let mut names = text.split('+');
    let first = names.next()?;
    let base = match directive {
        ".cpu" => cpu::get_cpu_features(first)? | float_unit,
        ".arch" if matches!(first, "xscale" | "iwmmxt" | "iwmmxt2") => {
            cpu::apply_features(float_unit, "+v5te")
        }
        ".arch" => {
            cpu::apply_features(cpu::parse_architecture(first)?.0, FLOAT_FEATURES) | float_unit
        }
        ".fpu" => apply_fpu(old, first)?,
        _ => apply_extension(old, first)?,
    };
    names.try_fold(base, apply_extension)
}

impl ArmDialect {
    pub(super) fn parse_general_directive(
        &mut self,
        name: &str,
        parser: &mut Parser,
        line: &mut Cursor,
    ) -> Result<bool, Error> {
        match name {
            ".syntax" if line.eat("unified") => self.syntax = Syntax::Unified,
            ".syntax" if line.eat("divided") => self.syntax = Syntax::Divided,
            ".syntax" => return Err(line.expected_error("`unified` or `divided`")),
            ".object_arch" => self.set_object_architecture(line)?,
            ".arm" => self.select_instruction_set(InstructionSet::A32, parser)?,
            ".thumb" | ".force_thumb" => {
                self.select_instruction_set(InstructionSet::Thumb, parser)?
            }
            ".code" => match parser.parse_constant(line)? {
                16 => self.select_instruction_set(InstructionSet::Thumb, parser)?,
                32 => self.select_instruction_set(InstructionSet::A32, parser)?,
                _ => return Err(parser.error("`.code` takes 16 or 32")),
            },
            ".thumb_func" => {
                self.select_instruction_set(InstructionSet::Thumb, parser)?;
                self.has_pending_thumb_func = true;
            }
            ".thumb_set" => parse_thumb_set(parser, line)?,
            ".cpu" | ".arch" | ".fpu" | ".arch_extension" => {
                self.select_features(name, parser, line)?
            }
            ".eabi_attribute" => self.parse_build_attribute(parser, line)?,
            ".inst" | ".inst.n" | ".inst.w" => {
                parser.parse_operand_list(line, |parser, line| {
                    self.parse_raw_instruction(name, parser, line)
                })?;
            }
            ".ltorg" | ".pool" => self.literals.emit_pool(parser),
            ".even" => parser.emit(AsmItem::Align(Alignment::data(2)), None),
            ".unreq" => _ = self.aliases.remove(&line.parse_name()?.to_ascii_lowercase()),
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Parses `name .req register`. Returns `false` if `line` is another statement.
    pub(super) fn parse_register_alias(&mut self, line: &mut Cursor) -> Result<bool, Error> {
        let mut lookahead = *line;
        let name = lookahead.take_word();
        if !lookahead.take_word().eq_ignore_ascii_case(b".req") {
            return Ok(false);
        }
        *line = lookahead;
        let register = line.parse_keyword("a register", |name| self.find_register(name))?;
        if self.find_register(name).is_some_and(|existing| existing != register) {
            return Err(Error::new(format!("`{}` names another register", name.escape_ascii())));
        }
        self.aliases.insert(name.to_ascii_lowercase(), register);
        Ok(true)
    }

    fn select_instruction_set(
        &mut self,
        set: InstructionSet,
        parser: &mut Parser,
    ) -> Result<(), Error> {
        self.check_it_closed(parser)?;
        match set {
            InstructionSet::A32 if self.subtarget.has(Features::NO_A32) => {
                Err(parser.error("this CPU has no A32 instructions"))
            }
            InstructionSet::Thumb if !self.subtarget.has(Features::V4T) => {
                Err(parser.error("this CPU has no Thumb instructions"))
            }
            _ => {
                self.set_subtarget(Subtarget { set, ..self.subtarget }, parser);
                Ok(())
            }
        }
    }

    fn select_features(
        &mut self,
        directive: &str,
        parser: &mut Parser,
        line: &mut Cursor,
    ) -> Result<(), Error> {
        let text = String::from_utf8_lossy(line.remaining()).to_ascii_lowercase();
        let first = text.split('+').next().unwrap_or_default();
        let features = apply_feature_directive(self.subtarget.features, directive, &text);
        let features =
            features.ok_or_else(|| Error::new(format!("`{directive} {text}` is not supported")))?;
        line.take_remaining();
        match directive {
            ".cpu" => _ = self.attributes.texts.insert(tag::CPU_NAME, first.into()),
            ".arch" => _ = self.attributes.texts.remove(&tag::CPU_NAME),
            _ => {}
        }
        let set = if features.contains(Features::NO_A32) {
            InstructionSet::Thumb
        } else {
            self.subtarget.set
        };
        self.set_subtarget(Subtarget { features, set }, parser);
        Ok(())
    }

    /// Overrides the architecture in the build attributes, without changing the instructions accepted.
    fn set_object_architecture(&mut self, line: &mut Cursor) -> Result<(), Error> {
        let name = String::from_utf8_lossy(line.remaining()).to_ascii_lowercase();
        let features = apply_feature_directive(Features::empty(), ".arch", &name)
            .ok_or_else(|| Error::new(format!("`.object_arch {name}` is not supported")))?;
        line.take_remaining();
        let mut cpu_attributes = BuildAttributes::default();
        cpu_attributes.set_cpu_attributes(features);
        for tag in [tag::CPU_ARCH, tag::CPU_ARCH_PROFILE] {
            self.attributes.numbers.insert(tag, cpu_attributes.numbers[&tag]);
        }
        Ok(())
    }

    fn parse_build_attribute(
        &mut self,
        parser: &mut Parser,
        line: &mut Cursor,
    ) -> Result<(), Error> {
        let named = line.parse_keyword("a tag", |word| {
            let name = word.strip_prefix(b"Tag_")?;
            TAGS.iter().find(|tag| tag.1.as_bytes() == name).map(|tag| tag.0)
        });
        let tag: u32 = named.or_else(|_| parser.parse_integer(line))?;
        if tag == TAG_COMPATIBILITY || tag < TAGS[0].0 {
            return Err(parser.error(format!("the build attribute {tag} is not supported")));
        }
        line.expect(",")?;
        if tag <= tag::CPU_NAME || (tag > TAG_COMPATIBILITY && tag % 2 == 1) {
            let mut text = line.parse_string()?;
            text.retain(|&byte| byte != 0);
            self.attributes.texts.insert(tag, text);
        } else {
            self.attributes.numbers.insert(tag, parser.parse_integer(line)?);
        }
        Ok(())
    }
}

/// Like `.set`, but the new symbol is a Thumb function.
fn parse_thumb_set(parser: &mut Parser, line: &mut Cursor) -> Result<(), Error> {
    let symbol = parser.parse_symbol(line)?;
    line.expect(",")?;
    let value = match parser.parse_expression(line)? {
        Expr::Value(value) if value.as_constant().is_some() => {
            Expr::Value(RelocatableValue::constant(value.addend | 1))
        }
        value => value,
    };
    parser.set_attribute(symbol, SymbolAttribute::Kind(SymbolKind::Function));
    parser.emit(AsmItem::FunctionMode(symbol, get_mode(InstructionSet::Thumb)), Some(0));
    parser.assign_symbol(symbol, value)
}
