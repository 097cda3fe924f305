//! The table of rustc's `-C` and `-Z` options and target-specification keys, and what Halfword does
//! with each. An option and a key of the same name mean the same, so they have one entry.

/// How Halfword handles an option or a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OptionSupport {
    /// [`crate::translate`] turns it into options of `halfword`.
    Translated,
    /// It requires no action from `cargo halfword`.
    Ignored,
    Unsupported,
    Unknown,
}

const TRANSLATED: &str = "\
    arch cpu features function-sections llvm-floatabi merge-functions opt-level relocation-model \
    target-cpu target-feature tls-model trap-unreachable use-ctors-section";

/// Groups of names, by the reason why they can be ignored. A final `*` matches any suffix.
const IGNORED: &[&str] = &[
    // The IR records these, and `halfword` implements or diagnoses what it finds there.
    "abi abi-return-struct-as-int allows-weak-linkage annotate-moves box-noalias branch-protection \
     collapse-macro-debuginfo coverage-options data-layout debug-info-* debuginfo default-dwarf-version \
     default-sanitizers default-uwtable default-visibility direct-access-external-data \
     disable-redzone dwarf-version embed-source emit-debug-gdb-scripts entry-abi entry-name \
     fewer-names force-frame-pointers force-unwind-tables frame-pointer has-thumb-interworking \
     instrument-* jump-tables llvm-mcount-intrinsic llvm-module-flag llvm-target \
     min-function-alignment min-global-align mutable-noalias no-builtins no-redzone panic panic-* \
     patchable-function-entry plt plt-by-default profile-generate requires-uwtable sanitizer* \
     split-lto-unit src-hash-algorithm stack-probes stack-protector symbol-mangling-version \
     target-endian target-mcount target-pointer-width tune-cpu use-sync-unwind",
    // These control LLVM's optimiser, which has finished before Halfword starts.
    "autodiff codegen-units default-codegen-units dylib-lto embed-bitcode inline-* lint-llvm-ir \
     lto no-parallel-backend no-prepopulate-passes no-vectorize-* passes profile-sample-use \
     profile-use requires-lto thinlto verify-llvm-ir virtual-function-elimination",
    // These are for the linker or the archiver.
    "ar archive-format crt-* default-linker-libraries dll-* dlltool dynamic-linking eh-frame-header \
     exe-suffix executables export-executable-symbols external-clangrt has-rpath late-link-args* \
     limit-rdylib-exports link-arg* link-dead-code link-directives link-env* link-native-libraries \
     link-script link-self-contained linker linker-features linker-flavor linker-is-gnu lld-flavor \
     no-default-libraries no-profiler-runtime only-cdylib osx-rpath-install-name \
     override-export-symbols packed-bundled-libs position-independent-executables post-link-* \
     pre-link-* prefer-dynamic profiler-runtime relro-level rpath \
     static-position-independent-executables staticlib-* strip",
    // These have no effect on 32-bit Arm with ELF.
    "asm-args cf-protection control-flow-guard ehcont-guard emscripten-wasm-eh fixed-x18 \
     function-return indirect-branch-cs-prefix large-data-threshold no-stack-check reg-struct-return \
     regparm relax-elf-relocations retpoline* small-data-threshold* wasi-exec-model wasm-c-abi",
    // These change only reports, comments, optional indexes, or split DWARF, which is unsupported.
    "generate-arange-section llvm-time-trace no-generate-arange-section print-* remark remark-dir \
     self-profile* split-dwarf-* time-* verbose-*",
    // Only rustc's front end reads these.
    "allow-* always-encode-mir assert-incr-state assume-incomplete-release atomic-cas \
     binary-dep-depinfo build-sdylib-interface c-enum-min-bits cache-proc-macros check-cfg-* \
     checksum-hash-algorithm codegen-source-order contract-checks crate-attr \
     cross-crate-inline-threshold debug-assertions deduplicate-diagnostics dep-info-* \
     dual-proc-macros dump-* eagerly-emit-delayed-bugs embed-metadata enforce-type-length-limit env \
     experimental-default-bounds extra-* flatten-format-args fmt-debug force-unstable-if-unmarked \
     future-incompat-test graphviz-* has-thread-local help higher-ranked-assumptions \
     hint-mostly-unused human-readable-cgu-names identify-regions ignore-directory-* incremental* \
     input-stats is-like-android is-like-solaris is-like-vexos layout-seed lint-mir location-detail \
     ls macro-* main-needs-argc-argv max-atomic-width maximal-hir-to-mir-coverage meta-stats metadata \
     metrics-dir min-atomic-width mir-* move-size-limit namespaced-crates need-explicit-cpu \
     next-solver nll-facts* no-analysis no-codegen no-implied-bounds-compat no-leak-check \
     no-steal-thir no-trait-vptr normalize-docs on-broken-pipe os overflow-checks \
     parse-crate-root-only polonius precise-enum-drop-elaboration proc-macro-* profile-closures \
     query-dep-graph randomize-layout remap-* rustc-abi saturating-float-casts save-temps \
     share-generics shell-argfiles simd-types-indirect simulate-remapped-rust-src-base span-* \
     static-initializer-must-be-acyclic strict-init-checks supported-* supports-* target-c-int-width \
     target-family teach temps-dir terminal-urls threads tiny-const-eval-limit trace-macros \
     track-diagnostics translate-* treat-err-as-bug trim-diagnostic-paths typing-mode-borrowck \
     ub-checks ui-testing uninit-const-chunk-threshold unleash-the-miri-inside-of-you unpretty \
     unsafe-allow-abi-mismatch unsound-mir-opts unstable-options validate-mir vendor \
     write-long-types-to-disk",
];

const FALSE_VALUES: &[&str] = &["n", "no", "off", "false"];

/// Options that are unsupported, except with these values.
const RESTRICTED: &[(&str, &[&str])] = &[
    ("binary-format", &["elf"]),
    ("code-model", &["small"]),
    ("codegen-backend default-codegen-backend", &["llvm"]),
    ("debuginfo-compression", &["none"]),
    ("debuginfo-kind", &["dwarf"]),
    ("emit-stack-sizes singlethread soft-float no-unique-section-names", FALSE_VALUES),
    ("is-like-* link-only linker-plugin-lto no-link obj-is-bitcode", FALSE_VALUES),
    ("llvm-abiname", &["", "aapcs", "aapcs-linux"]),
    ("llvm-plugins offload", &[]),
    ("split-debuginfo", &["off"]),
];

/// The prefixes of those `llvm-args` that only the optimiser reads.
const OPTIMIZER_ARGUMENTS: &[&str] = &["inline-", "inlinehint-", "unroll-"];

pub fn classify_option(name: &str, value: &str) -> OptionSupport {
    let is_listed = |names: &str| {
        names.split_whitespace().any(|pattern| match pattern.strip_suffix('*') {
            Some(prefix) => name.starts_with(prefix),
            None => name == pattern,
        })
    };
    let require = |is_ignorable| {
        if is_ignorable { OptionSupport::Ignored } else { OptionSupport::Unsupported }
    };
    if is_listed(TRANSLATED) {
        OptionSupport::Translated
    } else if IGNORED.iter().copied().any(is_listed) {
        OptionSupport::Ignored
    } else if let Some((_, values)) = RESTRICTED.iter().find(|(names, _)| is_listed(names)) {
        require(values.contains(&value))
    } else if name == "llvm-args" {
        require(value.split_whitespace().all(|argument| {
            let name = argument.trim_start_matches('-');
            OPTIMIZER_ARGUMENTS.iter().any(|prefix| name.starts_with(prefix))
        }))
    } else {
        OptionSupport::Unknown
    }
}

/// Parses the `value` of a boolean option. An empty value is true.
pub fn parse_bool(value: &str) -> bool {
    !FALSE_VALUES.contains(&value)
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;
    use crate::process;

    #[test]
    fn classifies_every_rustc_option_and_target_key() {
        let query_rustc = |argument| {
            let mut rustc = Command::new("rustc");
            rustc.env("RUSTC_BOOTSTRAP", "1").args(["-Zunstable-options", argument]);
            process::capture_output(&mut rustc).unwrap()
        };
        let help = query_rustc("-Chelp") + &query_rustc("-Zhelp");
        let options = help.lines().filter_map(|line| {
            let line = line.trim_start();
            Some(line.strip_prefix("-C ").or(line.strip_prefix("-Z "))?.split_once('=')?.0.trim())
        });
        let schema = query_rustc("--print=target-spec-json-schema");
        let schema: serde_json::Value = serde_json::from_str(&schema).unwrap();
        let keys = schema["properties"].as_object().unwrap().keys().map(String::as_str);
        let mut names = Vec::from_iter(options.chain(keys));
        assert!(names.len() > 300, "{names:?}");
        names.retain(|name| classify_option(name, "") == OptionSupport::Unknown);
        assert_eq!(names, [""; 0]);
    }
}
