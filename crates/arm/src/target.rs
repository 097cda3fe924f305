//! The module driver's interface to Arm: per-function subtargets and the object's build attributes.

use std::sync::Arc;

use halfword_codegen::context::ModuleContext;
use halfword_codegen::driver::Target;
use halfword_codegen::emit::exceptions::needs_unwind_table;
use halfword_codegen::triple::{Environment, ObjectFormat, OperatingSystem, Triple, TripleAbi};
use halfword_codegen::{Error, FloatAbi, Options, RelocationModel};
use halfword_ir::{self as ir, Module, ModuleFlag};
use halfword_mc::{AsmBackend, Object, RelocationSpecifier};
use rustc_hash::FxHashSet;

use crate::abi::libcalls;
use crate::assembler::{add_module_assembly, apply_attribute_directives};
use crate::emit::attributes::{BuildAttributes, get_architecture_rank, tag};
use crate::emit::{asm_backend, specifier};
use crate::function_context::Platform;
use crate::isa::{Features, Subtarget, cpu};
use crate::security::cmse;

/// The attributes of a function that its subtarget depends on.
const CPU_ATTRIBUTES: [&str; 3] = ["target-cpu", "target-features", "use-soft-float"];

pub struct Arm {
    platform: Platform,
    /// The features that the triple implies.
    architecture: Features,
    /// Subtarget for module-level assembly and build attributes. It comes from `options.cpu` or
    /// `module.asm_attributes` if set, otherwise from the function with the oldest architecture
    /// version.
    subtarget: Subtarget,
    cpu_name: Option<String>,
}

/// Per-thread cache of the last subtarget and its attributes. Most functions share
/// `CPU_ATTRIBUTES`.
#[derive(Default)]
pub struct SubtargetCache(Option<(Arc<ir::Attributes>, Subtarget)>);

impl Arm {
    pub(crate) fn is_hard_float(&self) -> bool {
        self.platform.hard_float
    }

    /// Returns the data layout of `triple`, or `None` unless that is for Arm's ELF EABI.
    pub fn get_data_layout(triple: &Triple) -> Option<ir::DataLayout> {
        let (_, big_endian) = resolve_architecture(triple)?;
        Some(ir::DataLayout { big_endian, ..Default::default() })
    }

    pub fn new(triple: &Triple, module: &Module, options: &Options) -> Result<Arm, Error> {
        let (architecture, big_endian) = resolve_architecture(triple)
            .ok_or_else(|| Error::unsupported(format!("the target `{triple}`")))?;
        let hard_float = options
            .float_abi
            .map_or(triple.abi == TripleAbi::EabiHardFloat, |abi| abi == FloatAbi::Hard);
        let is_freestanding = triple.is_eabi() && triple.environment == Environment::Unspecified;
        let has_unwind_tables = iter_defined_functions(module).any(needs_unwind_table);
        let platform = Platform {
            hard_float,
            hosted: !is_freestanding,
            has_eabi_memory_libcalls: is_freestanding && !options.uses_gnu_eabi,
            big_endian,
            has_unwind_tables,
        };

        let is_explicit = options.cpu.is_some() || !module.asm_attributes.strings.is_empty();
        let oldest = if is_explicit {
            None
        } else {
            find_oldest_architecture_attributes(architecture, module, options)
        };
        let attributes = oldest.unwrap_or(&module.asm_attributes);
        let mut subtarget = build_subtarget(architecture, attributes, options)?;
        subtarget = Subtarget::new(
            (subtarget.features - Features::THUMB_MODE - Features::SOFT_FLOAT)
                | architecture & Features::THUMB_MODE,
        );
        let cpu_name = options
            .cpu
            .as_deref()
            .or(attributes.get("target-cpu"))
            .filter(|name| *name != "generic")
            .map(String::from);
        Ok(Arm { platform, architecture, subtarget, cpu_name })
    }

    fn compute_build_attributes(&self, context: &ModuleContext) -> BuildAttributes {
        let mut attributes = BuildAttributes::default();
        attributes.set_cpu_attributes(self.subtarget.features);
        attributes
            .texts
            .extend(self.cpu_name.clone().map(|name| (tag::CPU_NAME, name.into_bytes())));
        let flag = |name: &str| {
            if let Some(&ModuleFlag::Int(value)) = context.module.get_flag(name) {
                value as u32
            } else {
                0
            }
        };
        let (model, pic) =
            (context.options.relocation_model, u32::from(context.is_position_independent()));
        let ropi = u32::from(matches!(model, RelocationModel::Ropi | RelocationModel::RopiRwpi));
        let rwpi = u32::from(matches!(model, RelocationModel::Rwpi | RelocationModel::RopiRwpi));
        let all_functions_have = |key: &str, prefix: &str| {
            let has_attribute = |decl: &ir::FunctionDecl| {
                decl.attributes.get(key).is_some_and(|value| value.starts_with(prefix))
            };
            iter_defined_functions(context.module).all(has_attribute)
        };
        let denormals = match iter_defined_functions(context.module).next() {
            Some(_) if all_functions_have("denormal-fp-math", "positive-zero") => 0,
            Some(_) if all_functions_have("denormal-fp-math", "preserve-sign") => 2,
            _ => 1,
        };
        attributes.numbers.extend([
            (
                tag::R9_USE,
                if rwpi == 0 && self.subtarget.has(Features::RESERVE_R9) { 3 } else { rwpi },
            ),
            (tag::RW_DATA, pic + 2 * rwpi),
            (tag::RO_DATA, pic + ropi),
            (tag::GOT_USE, 1 + pic),
            (tag::WCHAR_SIZE, flag("wchar_size")),
            (tag::FP_DENORMAL, denormals),
            (tag::FP_EXCEPTIONS, (!all_functions_have("no-trapping-math", "true")).into()),
            (tag::FP_NUMBER_MODEL, 3),
            (tag::ALIGN_NEEDED, 1),
            (tag::ALIGN_PRESERVED, 1),
            (tag::ENUM_SIZE, flag("min_enum_size").min(2)),
            (tag::VFP_ARGS, self.platform.hard_float.into()),
            (tag::FP_16BIT_FORMAT, 1),
        ]);
        for (name, used, extension) in [
            ("sign-return-address", tag::PACRET_USE, tag::PAC_EXTENSION),
            ("branch-target-enforcement", tag::BTI_USE, tag::BTI_EXTENSION),
        ] {
            // A CPU without the extension executes its instructions as hints.
            let is_used = flag(name).min(1);
            attributes.numbers.insert(used, is_used);
            attributes.numbers.entry(extension).and_modify(|level| *level = is_used.max(*level));
        }
        apply_attribute_directives(context, &mut attributes);
        attributes
    }
}

fn iter_defined_functions(module: &Module) -> impl Iterator<Item = &ir::FunctionDecl> {
    module
        .globals
        .values()
        .filter(|global| global.is_defined())
        .filter_map(|global| global.as_function())
}

/// The features of `triple` and whether it is big-endian, or `None` unless it uses Arm's ELF EABI.
pub fn resolve_architecture(triple: &Triple) -> Option<(Features, bool)> {
    let is_old_abi = !triple.is_eabi()
        && (triple.environment == Environment::Gnu || triple.system == OperatingSystem::NetBsd);
    cpu::parse_architecture(triple.get_architecture())
        .filter(|_| triple.object_format == ObjectFormat::Elf && !is_old_abi)
}

/// The attributes of the first function with the oldest architecture version. A linker builds all
/// veneers for the newest architecture that any object declares, so a function for a newer CPU must
/// not determine the file's build attributes.
fn find_oldest_architecture_attributes<'a>(
    architecture: Features,
    module: &'a Module,
    options: &Options,
) -> Option<&'a ir::Attributes> {
    let mut seen = FxHashSet::default();
    let distinct = (iter_defined_functions(module).map(|function| &*function.attributes))
        .filter(|attributes| seen.insert(CPU_ATTRIBUTES.map(|key| attributes.get(key))));
    distinct.min_by_key(|attributes| {
        build_subtarget(architecture, attributes, options)
            .ok()
            .map(|candidate| get_architecture_rank(candidate.features))
    })
}

/// Builds the subtarget for `attributes`. Their `target-cpu` overrides `options.cpu`, but
/// `options.features` is applied after their `target-features`.
fn build_subtarget(
    architecture: Features,
    attributes: &ir::Attributes,
    options: &Options,
) -> Result<Subtarget, Error> {
    let name = attributes
        .get("target-cpu")
        .or(options.cpu.as_deref())
        .filter(|name| !name.is_empty())
        .unwrap_or("generic");
    let cpu_features = cpu::get_cpu_features(name)
        .ok_or_else(|| Error::unsupported(format!("the CPU `{name}`")))?;
    // A named CPU determines the floating-point unit.
    let implied = match cpu_features.is_empty() {
        // Code for a generic CPU may run on one with the `vlldm` erratum.
        true if architecture.contains(Features::V8M_MAINLINE) => {
            architecture | Features::FIX_CMSE_CVE_2021_35465
        }
        true => architecture,
        false => cpu::apply_features(architecture, "-fpregs,-d32"),
    };
    let mut features = [attributes.get("target-features").unwrap_or(""), &options.features]
        .into_iter()
        .try_fold(implied | cpu_features, cpu::try_apply_features)
        .map_err(|name| Error::unsupported(format!("the feature `{name}`")))?;
    if attributes.get("use-soft-float") == Some("true") {
        features |= Features::SOFT_FLOAT;
    }
    if !features.contains(Features::V4T) {
        return Err(Error::unsupported("an architecture before Armv4T"));
    }
    Ok(Subtarget::new(features))
}

impl Target for Arm {
    type Workspace = SubtargetCache;

    fn architecture(&self) -> &dyn AsmBackend {
        &asm_backend::ArmAsmBackend
    }

    fn structor_modifier(&self) -> RelocationSpecifier {
        specifier::TARGET1
    }

    fn begin_object(&self, context: &ModuleContext, object: &mut Object) -> Result<(), Error> {
        add_module_assembly(context, self.subtarget, object)
    }

    fn get_platform(&self) -> Platform {
        self.platform
    }

    fn get_subtarget(
        &self,
        context: &ModuleContext,
        decl: &ir::FunctionDecl,
        cache: &mut SubtargetCache,
    ) -> Result<Subtarget, Error> {
        let attributes = &decl.attributes;
        let is_cache_hit = |cached: &ir::Attributes| {
            CPU_ATTRIBUTES.iter().all(|key| cached.get(key) == attributes.get(key))
        };
        Ok(match &cache.0 {
            Some((cached, subtarget)) if is_cache_hit(cached) => *subtarget,
            _ => {
                let subtarget = build_subtarget(self.architecture, attributes, context.options)?;
                cache.0.insert((attributes.clone(), subtarget)).1
            }
        })
    }

    fn finish_object(&self, context: &ModuleContext, object: &mut Object) -> Result<(), Error> {
        cmse::define_entry_aliases(context, object)?;
        if !self.platform.hosted {
            libcalls::define_half_conversions(context, self.subtarget, object)?;
        }
        Ok(self.compute_build_attributes(context).write(object)?)
    }
}
