//! The support status of each string attribute, module flag and metadata kind.
//!
//! A name is implemented, ignorable or unsupported. *Ignorable* means that only the optimiser, LTO
//! or another target reads it, or that it is only a permission or a hint. A name missing from these
//! tables is unknown, and is reported like an unsupported one unless the user asks to ignore it.
//! Keyword attributes are classified in the reader, and target features in each target.

use std::fmt::{self, Display};

use crate::Attributes;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SupportStatus {
    Implemented,
    Ignorable,
    Unsupported,
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NameCategory {
    /// Of a function, a call or a variable.
    Attribute,
    ModuleFlag,
    /// Attached to a function or a variable.
    GlobalMetadata,
    InstructionMetadata,
    NamedMetadata,
}

/// A name in the input that is unsupported or unknown.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnhandledName {
    pub category: NameCategory,
    pub name: Box<str>,
    pub support: SupportStatus,
}

impl Display for UnhandledName {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let name = self.name.escape_debug();
        match self.category {
            NameCategory::Attribute => write!(out, "the attribute `{name}`"),
            NameCategory::ModuleFlag => write!(out, "the module flag `{name}`"),
            _ => write!(out, "the metadata `!{name}`"),
        }
    }
}

impl NameCategory {
    /// Returns a record for `name` unless it is implemented or ignorable with this `value`.
    #[inline]
    pub fn find_unhandled(self, name: &str, value: &str) -> Option<UnhandledName> {
        let support = match self {
            NameCategory::Attribute => classify_attribute(name, value),
            NameCategory::ModuleFlag => classify_module_flag(name, value),
            NameCategory::GlobalMetadata => classify_attachment(name),
            // LLVM lets any pass drop an instruction's metadata, so a client's own kind is a hint.
            NameCategory::InstructionMetadata => match classify_attachment(name) {
                SupportStatus::Unknown => SupportStatus::Ignorable,
                support => support,
            },
            NameCategory::NamedMetadata => classify_named_metadata(name),
        };
        matches!(support, SupportStatus::Unsupported | SupportStatus::Unknown)
            .then(|| UnhandledName { category: self, name: name.into(), support })
    }
}

impl Attributes {
    pub fn find_unhandled(&self) -> impl Iterator<Item = UnhandledName> {
        self.strings
            .iter()
            .filter_map(|(name, value)| NameCategory::Attribute.find_unhandled(name, value))
    }
}

fn has_prefix(name: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| name.starts_with(prefix))
}

#[rustfmt::skip]
fn classify_attribute(name: &str, value: &str) -> SupportStatus {
    match name {
        "branch-target-enforcement" | "bss-section" | "cmse_nonsecure_call" | "cmse_nonsecure_entry"
        | "data-section" | "denormal-fp-math" | "disable-tail-calls" | "dontcall-error"
        | "dontcall-warn" | "frame-pointer" | "implicit-section-name" | "interrupt" | "long-call"
        | "no-jump-tables" | "no-trapping-math" | "nooutline" | "relro-section" | "rodata-section"
        | "save-fp" | "short-call" | "sign-return-address" | "stack-protector-buffer-size"
        | "stackrealign" | "target-cpu" | "target-features" | "trap-func-name" | "use-soft-float"
        | "warn-stack-size" => SupportStatus::Implemented,

        // Permissions and tuning.
        "approx-func-fp-math" | "denormal-fp-math-f32" | "less-precise-fpmad"
        | "min-legal-vector-width" | "no-infs-fp-math" | "no-nans-fp-math" | "no-realign-stack"
        | "no-signed-zeros-fp-math" | "prefer-vector-width" | "reciprocal-estimates" | "tune-cpu"
        | "unsafe-fp-math"
        // For the optimiser and its instrumentation passes.
        | "alloc-family" | "alloc-variant-zeroed" | "cfi-canonical-jump-table" | "fmv-features"
        | "call-inline-cost" | "call-threshold-bonus" | "llvm.assume"
        | "inline-max-stacksize" | "inline-remark"
        | "instrument-function-entry" | "instrument-function-exit" | "memprof" | "modular-format"
        | "no-builtins" | "no-capture-maybe-returned" | "no-inline-line-tables"
        | "no_sanitize_thread" | "objc_arc_inert" | "profile-checksum-mismatch"
        | "profile-sample-accurate" | "sample-profile-suffix-elision-policy"
        | "sanitize_thread_no_checking_at_run_time" | "thinlto-internalize" | "thunk"
        | "uniform-work-group-size" | "use-sample-profile" | "vector-function-abi-variant"
        // Parameters of a feature that another attribute enables, or that is specific to Windows.
        | "no-stack-arg-probe" | "nomicromips" | "nomips16" | "patchable-function-entry-section"
        | "sign-return-address-key" | "stack-probe-size" | "xray-ignore-loops" | "xray-log-args"
        | "xray-skip-entry" | "xray-skip-exit" => SupportStatus::Ignorable,
        _ if has_prefix(name, &["function-inline-", "no-builtin-"]) => SupportStatus::Ignorable,

        "backchain" | "branch-protection-pauth-lr" | "fentry-call" | "function-instrument"
        | "guarded-control-stack" | "instrument-function-entry-inlined"
        | "instrument-function-exit-inlined" | "micromips" | "mips16" | "mnop-mcount"
        | "mrecord-mcount" | "no_caller_saved_registers" | "patchable-function"
        | "patchable-function-entry" | "patchable-function-prefix" | "probe-stack" | "split-stack"
        | "xray-instruction-threshold" | "zero-call-used-regs" => match value {
            "0" | "false" | "skip" | "xray-never" if name != "xray-instruction-threshold" => {
                SupportStatus::Ignorable
            }
            _ => SupportStatus::Unsupported,
        },
        _ => SupportStatus::Unknown,
    }
}

/// `value` is the text of a string, or a number in decimal.
#[rustfmt::skip]
fn classify_module_flag(name: &str, value: &str) -> SupportStatus {
    match name {
        "Debug Info Version" | "Dwarf Version" | "PIE Level" | "branch-target-enforcement"
        | "float-abi" | "kcfi" | "kcfi-offset" | "min_enum_size" | "sign-return-address"
        | "stack-protector-guard" | "stack-protector-guard-offset" | "stack-protector-guard-reg"
        | "stack-protector-guard-symbol" | "wchar_size" => SupportStatus::Implemented,
        "target-abi" => match value {
            "" | "aapcs" | "aapcs-linux" | "aapcs-vfp" | "o32" => SupportStatus::Implemented,
            _ => SupportStatus::Unsupported,
        },

        // Defaults for functions that the optimiser creates, which then have attributes.
        "direct-access-external-data" | "frame-pointer" | "probe-stack" | "SemanticInterposition"
        | "sign-return-address-all" | "sign-return-address-with-bkey" | "stack-probe-size"
        | "uwtable" | "arm-eabi-fp-denormal" | "arm-eabi-fp-exceptions" | "arm-eabi-fp-number-model"
        // Every address is reachable in 32 bits, and there is no small data.
        | "Code Model" | "Large Data Threshold" | "PIC Level" | "RtLibUseGOT" | "SmallDataLimit"
        // For the optimiser, profiles and link-time optimisation.
        | "CFI Canonical Jump Tables" | "CG Profile" | "CSProfileSummary" | "Cross-DSO CFI"
        | "EnableDataAccessProf" | "EnableSplitLTOUnit" | "EnableValueProfiling" | "LTOPostLink"
        | "MemProfProfileFilename" | "ProfileSummary" | "StrictVTablePointers"
        | "StrictVTablePointersRequirement" | "ThinLTO" | "UnifiedLTO"
        | "Unique Source File Identifier" | "Virtual Function Elim" | "cfi-normalize-integers"
        | "debug-info-assignment-tracking" | "kcfi-hash" | "long-double-type" | "MaxTLSAlign"
        | "openmp" => SupportStatus::Ignorable,
        _ if has_prefix(name, &["alloc-token-", "clang.arc.", "nosanitize_"]) => {
            SupportStatus::Ignorable
        }
        // Only Apple's runtime reads the image information that these describe.
        _ if has_prefix(name, &["Objective-C ", "Swift "]) => SupportStatus::Ignorable,

        "override-stack-alignment" if value == "8" => SupportStatus::Ignorable,
        "CodeView" | "DWARF64" | "branch-protection-pauth-lr" | "cf-protection-branch"
        | "cf-protection-return" | "cfguard" | "ehcontguard" | "function_return_thunk_extern"
        | "guarded-control-stack" | "indirect_branch_cs_prefix" | "kcfi-arity"
        | "override-stack-alignment" => match value {
            "0" => SupportStatus::Ignorable,
            _ => SupportStatus::Unsupported,
        },
        _ => SupportStatus::Unknown,
    }
}

#[rustfmt::skip]
fn classify_attachment(name: &str) -> SupportStatus {
    match name {
        "dbg" | "prof" | "DIAssignID" | "associated" | "exclude" | "kcfi_type" => SupportStatus::Implemented,

        // Facts about values and memory.
        "absolute_symbol" | "alias.scope" | "align" | "captures" | "dereferenceable"
        | "dereferenceable_or_null" | "fpmath" | "invariant.group" | "invariant.load" | "mmra"
        | "noalias" | "noalias.addrspace" | "nofree" | "nonnull" | "noundef" | "range" | "tbaa"
        | "tbaa.struct"
        // Performance hints.
        | "irr_loop" | "llvm.access.group" | "llvm.loop" | "llvm.mem.parallel_loop_access"
        | "make.implicit" | "nontemporal" | "section_prefix" | "unpredictable"
        // For the optimiser, profiles, remarks and link-time optimisation.
        | "alloc_token" | "annotation" | "callback" | "callee_type" | "callees" | "callsite"
        | "coro.outside.frame" | "guid" | "heapallocsite" | "inline_history" | "memprof"
        | "nosanitize" | "PGOFuncName" | "PGOName" | "srcloc" | "thinlto_src_file"
        | "thinlto_src_module" | "type" | "vcall_visibility" => SupportStatus::Ignorable,

        "func_sanitize" | "implicit.ref" | "pcsections" => SupportStatus::Unsupported,
        _ => SupportStatus::Unknown,
    }
}

#[rustfmt::skip]
fn classify_named_metadata(name: &str) -> SupportStatus {
    match name {
        "llvm.commandline" | "llvm.dbg.cu" | "llvm.dependent-libraries" | "llvm.ident"
        | "llvm.linker.options" | "llvm.module.flags" => SupportStatus::Implemented,
        "llvm.asan.globals" | "llvm.debugify" | "llvm.embedded.objects" | "llvm.errno.tbaa"
        | "llvm.gcov" | "llvm.stats" | "llvm.tysan.globals" => SupportStatus::Ignorable,
        // The intrinsics that use these nodes name the register too.
        _ if name.starts_with("llvm.named.register.") => SupportStatus::Ignorable,
        "llvm.pseudo_probe_desc" => SupportStatus::Unsupported,
        // Only this prefix is reserved for names that affect a back end.
        _ if name.starts_with("llvm.") => SupportStatus::Unknown,
        _ => SupportStatus::Ignorable,
    }
}
