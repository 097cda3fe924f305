//! Maps architecture, CPU and feature names to [`Features`].
//!
//! The names and their implications match those of clang and rustc. A feature is either implemented
//! here or listed in [`IGNORED_FEATURES`]; enabling any other is an error.

use super::Features;

macro_rules! set {
    ($($feature:ident)* $(, $more:expr)*) => { Features::empty()$(.union(Features::$feature))*$(.union($more))* };
}

const V4T: Features = set!(V4T);
const V5T: Features = set!(V5T, V4T);
const V5TE: Features = set!(V5TE, V5T);
const V6: Features = set!(V6, V5TE);
const V6K: Features = set!(V6K, V6);
const V6M: Features = set!(V6M, V6);
const V8M_BASELINE: Features = set!(V8M_BASELINE, V6M);
const V6T2: Features = set!(V6T2 THUMB2, V8M_BASELINE, V6K);
const V7: Features = set!(V7 CLREX, V6T2);
const V8M_MAINLINE: Features = set!(V8M_MAINLINE, V7);
const V8_1M: Features = set!(V8_1M_MAINLINE, V8M_MAINLINE);
const V8: Features = set!(V8 ACQUIRE_RELEASE PERFORMANCE_MONITOR, V7);
const V8_1A: Features = set!(V8_1A, V8);
const V8_2A: Features = set!(V8_2A, V8_1A);
const V8_3A: Features = set!(V8_3A, V8_2A);

const VFP2_SINGLE: Features = set!(VFP2 FP_REGISTERS);
const VFP3_SINGLE: Features = set!(VFP3, VFP2_SINGLE);
const VFP4_SINGLE: Features = set!(VFP4 FP16, VFP3_SINGLE);
const FP_ARMV8_SINGLE: Features = set!(FP_ARMV8, VFP4_SINGLE);
const DOUBLE: Features = set!(FP64 FP_REGISTERS);
const DOUBLE_32: Features = set!(D32, DOUBLE);
const NEON: Features = set!(NEON, VFP3_SINGLE, DOUBLE_32);
const V8_4A: Features = set!(DOT_PRODUCT, V8_3A, NEON);
const V8_5A: Features = set!(SPECULATION_BARRIER, V8_4A);
const V8_6A: Features = set!(I8MM BF16, V8_5A);
const MVE: Features = set!(MVE DSP FP_REGISTERS, V8_1M);
const FULL_FP16: Features = set!(FULL_FP16, FP_ARMV8_SINGLE);
const DIVIDE: Features = set!(THUMB_DIVIDE A32_DIVIDE);

const M_PROFILE: Features = set!(M_PROFILE NO_A32 THUMB_MODE BARRIERS);
const SECURE_M: Features = set!(CMSE ACQUIRE_RELEASE CLREX THUMB_DIVIDE, M_PROFILE);
const ARMV6M: Features = set!(STRICT_ALIGN, V6M, M_PROFILE);
const ARMV7M: Features = set!(THUMB_DIVIDE, V7, M_PROFILE);
const ARMV7EM: Features = set!(DSP, ARMV7M);
const ARMV8M_BASE: Features = set!(STRICT_ALIGN, V8M_BASELINE, SECURE_M);
const ARMV8M_MAIN: Features = set!(, V8M_MAINLINE, SECURE_M);
const ARMV8_1M: Features = set!(RAS LOW_OVERHEAD_BRANCHES, V8_1M, SECURE_M);
/// Neon is optional in Armv7-A, so only a CPU or a feature enables it.
const ARMV7A: Features =
    set!(A_PROFILE BARRIERS DSP PERFORMANCE_MONITOR, V7, VFP3_SINGLE, DOUBLE_32);
const ARMV7A_NEON: Features = set!(, ARMV7A, NEON);
const ARMV7VE: Features = set!(MULTIPROCESSING TRUSTZONE VIRTUALIZATION, ARMV7A_NEON, DIVIDE);
const ARMV7R: Features = set!(R_PROFILE BARRIERS DSP THUMB_DIVIDE PERFORMANCE_MONITOR, V7);
const ARMV8A: Features = set!(CRC AES SHA2, ARMV7VE, V8, FP_ARMV8_SINGLE);
const ARMV8_2A: Features = set!(RAS, ARMV8A, V8_2A);
const ARMV9A: Features = set!(V9A, V8_5A, ARMV8_2A).difference(set!(AES SHA2));
const ARMV8R: Features =
    set!(CRC MULTIPROCESSING VIRTUALIZATION, ARMV7R, V8, DIVIDE, FP_ARMV8_SINGLE);

/// Space-separated architecture names, without `arm`, `thumb` and hyphens, and their features.
#[rustfmt::skip]
const ARCHITECTURES: &[(&str, Features)] = &[
    ("v4", Features::empty()), ("v4t", V4T), ("v5 v5t", V5T), ("v5e v5te v5tej", V5TE),
    ("v6 v6j", set!(DSP, V6)), ("v6k", V6K), ("v6kz v6z v6zk", set!(TRUSTZONE, V6K)), ("v6t2", set!(DSP, V6T2)),
    ("v6m v6sm", ARMV6M), ("v7m", ARMV7M), ("v7em", ARMV7EM),
    ("v8m.base", ARMV8M_BASE), ("v8m.main", ARMV8M_MAIN), ("v8.1m.main", ARMV8_1M),
    ("v7 v7a v7l v7hl v7s v7k", ARMV7A), ("v7neon", ARMV7A_NEON), ("v7ve", ARMV7VE), ("v7r", ARMV7R), ("v8r", ARMV8R),
    ("v8 v8a v8l", ARMV8A), ("v8.1a", set!(, ARMV8A, V8_1A)), ("v8.2a", ARMV8_2A),
    ("v8.3a", set!(V8_3A, ARMV8_2A)), ("v8.4a", set!(, ARMV8_2A, V8_4A)), ("v8.5a", set!(, ARMV8_2A, V8_5A)),
    ("v8.6a v8.7a v8.8a v8.9a", set!(, ARMV8_2A, V8_6A)),
    ("v9 v9a", ARMV9A), ("v9.1a v9.2a v9.3a v9.4a v9.5a v9.6a v9.7a", set!(, ARMV9A, V8_6A)),
];

#[rustfmt::skip]
const CPUS: &[(&str, Features)] = &[
    ("generic", Features::empty()),
    ("arm8 arm810 strongarm strongarm110 strongarm1100 strongarm1110", Features::empty()),
    ("arm7tdmi arm7tdmi-s arm710t arm720t arm9 arm9tdmi arm920 arm920t arm922t arm940t ep9312", V4T),
    ("arm10tdmi arm1020t", V5T),
    ("arm9e arm926ej-s arm946e-s arm966e-s arm968e-s arm10e arm1020e arm1022e xscale iwmmxt", V5TE),
    ("arm1136j-s", set!(DSP, V6)), ("arm1136jf-s", set!(DSP, V6, VFP2_SINGLE, DOUBLE)),
    ("mpcorenovfp", V6K), ("mpcore", set!(, V6K, VFP2_SINGLE, DOUBLE)),
    ("arm1176jz-s", set!(TRUSTZONE, V6K)), ("arm1176jzf-s", set!(TRUSTZONE, V6K, VFP2_SINGLE, DOUBLE)),
    ("arm1156t2-s", set!(DSP, V6T2)), ("arm1156t2f-s", set!(DSP, V6T2, VFP2_SINGLE, DOUBLE)),
    ("cortex-m0 cortex-m0plus cortex-m1 sc000", ARMV6M), ("cortex-m3 sc300", ARMV7M),
    ("cortex-m4", set!(, ARMV7EM, VFP4_SINGLE)), ("cortex-m7", set!(DUAL_ISSUE, ARMV7EM, FP_ARMV8_SINGLE, DOUBLE)),
    ("cortex-m23", set!(NO_MOVT, ARMV8M_BASE)),
    ("cortex-m33 cortex-m35p star-mc1", set!(DSP FIX_CMSE_CVE_2021_35465, ARMV8M_MAIN, FP_ARMV8_SINGLE)),
    ("cortex-m55", set!(MVE_FLOAT FIX_CMSE_CVE_2021_35465, ARMV8_1M, MVE, FULL_FP16, DOUBLE)),
    ("cortex-m52 star-mc3", set!(MVE_FLOAT PACBTI, ARMV8_1M, MVE, FULL_FP16, DOUBLE)),
    ("cortex-m85", set!(MVE_FLOAT PACBTI DUAL_ISSUE, ARMV8_1M, MVE, FULL_FP16, DOUBLE)),
    ("cortex-r4", ARMV7R), ("cortex-r4f", set!(, ARMV7R, VFP3_SINGLE, DOUBLE)),
    ("cortex-r5", set!(, ARMV7R, VFP3_SINGLE, DOUBLE, DIVIDE)),
    ("cortex-r7 cortex-r8", set!(FP16 MULTIPROCESSING, ARMV7R, VFP3_SINGLE, DOUBLE, DIVIDE)),
    ("cortex-r52 cortex-r52plus", set!(, ARMV8R, NEON)),
    ("cortex-a8", set!(TRUSTZONE, ARMV7A_NEON)), ("cortex-a9", set!(TRUSTZONE FP16 MULTIPROCESSING, ARMV7A_NEON)),
    ("cortex-a5", set!(TRUSTZONE MULTIPROCESSING, ARMV7A_NEON, VFP4_SINGLE)),
    ("cortex-a7 cortex-a12 cortex-a15 cortex-a17", set!(, ARMV7VE, VFP4_SINGLE)),
    ("krait", set!(, ARMV7A_NEON, VFP4_SINGLE, DIVIDE)), ("swift", set!(MULTIPROCESSING, ARMV7A_NEON, VFP4_SINGLE, DIVIDE)),
    ("cortex-a32 cortex-a35 cortex-a53 cortex-a73 cyclone exynos-m3 kryo", ARMV8A),
    ("cortex-a57 cortex-a72", set!(FIX_AES_1742098, ARMV8A)),
    ("cortex-a55 cortex-a75 neoverse-n1", set!(DOT_PRODUCT, ARMV8_2A)),
    ("cortex-a76 cortex-a76ae cortex-a77 cortex-a78 cortex-a78ae cortex-a78c cortex-x1 cortex-x1c", set!(FULL_FP16 DOT_PRODUCT, ARMV8_2A)),
    ("exynos-m4 exynos-m5", set!(FULL_FP16 DOT_PRODUCT, ARMV8_2A)), ("neoverse-v1", set!(FULL_FP16 BF16 I8MM, ARMV8_2A, V8_4A)),
    ("cortex-a510 cortex-a710 neoverse-n2", set!(FULL_FP16 FP16_FML BF16 I8MM, ARMV9A)),
];

/// Each entry is a feature name, the bits that enabling it sets, and the bits that disabling it
/// clears.
#[rustfmt::skip]
const FEATURES: &[(&str, Features, Features)] = &[
    ("fpregs", set!(FP_REGISTERS), set!(FP_REGISTERS FP16 FP64 VFP2 VFP3 VFP4 FP_ARMV8 FULL_FP16 NEON MVE MVE_FLOAT)),
    ("vfp2sp", VFP2_SINGLE, set!(VFP2 VFP3 VFP4 FP_ARMV8 FULL_FP16 NEON MVE_FLOAT)),
    ("vfp3d16sp", VFP3_SINGLE, set!(VFP3 VFP4 FP_ARMV8 FULL_FP16 NEON MVE_FLOAT)),
    ("vfp4d16sp", VFP4_SINGLE, set!(VFP4 FP_ARMV8 FULL_FP16 MVE_FLOAT)),
    ("fp-armv8d16sp", FP_ARMV8_SINGLE, set!(FP_ARMV8 FULL_FP16 MVE_FLOAT)),
    ("vfp2", set!(, VFP2_SINGLE, DOUBLE), set!(NEON)), ("vfp3d16", set!(, VFP3_SINGLE, DOUBLE), set!(NEON)),
    ("vfp4d16", set!(, VFP4_SINGLE, DOUBLE), set!()), ("fp-armv8d16", set!(, FP_ARMV8_SINGLE, DOUBLE), set!()),
    ("vfp3sp", set!(D32, VFP3_SINGLE), set!(NEON)), ("vfp4sp", set!(D32, VFP4_SINGLE), set!()), ("fp-armv8sp", set!(D32, FP_ARMV8_SINGLE), set!()),
    ("vfp3", set!(, VFP3_SINGLE, DOUBLE_32), set!(NEON)), ("vfp4", set!(, VFP4_SINGLE, DOUBLE_32), set!()),
    ("fp-armv8", set!(, FP_ARMV8_SINGLE, DOUBLE_32), set!()),
    ("fp64", DOUBLE, set!(FP64 NEON)), ("d32", set!(D32), set!(D32 NEON)), ("fp16", set!(FP16), set!(FP16 VFP4 FP_ARMV8 FULL_FP16)),
    ("fullfp16", FULL_FP16, set!(FULL_FP16 MVE_FLOAT)), ("neon", NEON, set!(NEON AES SHA2)),
    ("crypto", set!(AES SHA2, NEON), set!()), ("aes", set!(AES, NEON), set!(AES)), ("sha2", set!(SHA2, NEON), set!(SHA2)),
    ("dotprod", set!(DOT_PRODUCT, NEON), set!(DOT_PRODUCT)), ("i8mm", set!(I8MM, NEON), set!(I8MM)), ("bf16", set!(BF16, NEON), set!(BF16)),
    ("fp16fml", set!(FP16_FML, FULL_FP16), set!(FP16_FML)),
    ("fpregs16", set!(FP_REGISTERS), set!(FULL_FP16 MVE MVE_FLOAT)), ("fpregs64", set!(FP_REGISTERS), set!(FP64 NEON MVE MVE_FLOAT)),
    ("cde", set!(CDE, V8M_MAINLINE), set!(CDE CDE_COPROCESSORS)),
    ("mve", MVE, set!(MVE MVE_FLOAT)), ("mve.fp", set!(MVE_FLOAT, MVE, FULL_FP16), set!(MVE_FLOAT)),
    ("virtualization", set!(VIRTUALIZATION, DIVIDE), set!(VIRTUALIZATION)),
];

/// Features that imply nothing.
#[rustfmt::skip]
const INDEPENDENT_FEATURES: &[(&str, Features)] = &[
    ("thumb-mode", set!(THUMB_MODE)), ("thumb2", set!(THUMB2)), ("noarm", set!(NO_A32)), ("soft-float", set!(SOFT_FLOAT)),
    ("aclass", set!(A_PROFILE)), ("rclass", set!(R_PROFILE)), ("mclass", set!(M_PROFILE)),
    ("dsp", set!(DSP)), ("hwdiv", set!(THUMB_DIVIDE)), ("hwdiv-arm", set!(A32_DIVIDE)), ("db", set!(BARRIERS)), ("v7clrex", set!(CLREX)),
    ("acquire-release", set!(ACQUIRE_RELEASE)), ("mp", set!(MULTIPROCESSING)), ("trustzone", set!(TRUSTZONE)), ("crc", set!(CRC)),
    ("ras", set!(RAS)), ("sb", set!(SPECULATION_BARRIER)), ("8msecext", set!(CMSE)), ("lob", set!(LOW_OVERHEAD_BRANCHES)),
    ("pacbti", set!(PACBTI)), ("perfmon", set!(PERFORMANCE_MONITOR)), ("strict-align", set!(STRICT_ALIGN)),
    ("reserve-r9", set!(RESERVE_R9)), ("execute-only", set!(EXECUTE_ONLY)), ("long-calls", set!(LONG_CALLS)),
    ("no-movt", set!(NO_MOVT)), ("atomics-32", set!(ATOMICS_32)), ("aapcs-frame-chain", set!(AAPCS_FRAME_CHAIN)),
    ("read-tp-tpidrurw", set!(READ_TP_TPIDRURW)), ("read-tp-tpidruro read-tp-hard", set!(READ_TP_TPIDRURO)),
    ("read-tp-tpidrprw", set!(READ_TP_TPIDRPRW)), ("branch-future", set!(BRANCH_FUTURE)),
    ("branch-future-calls", set!(BRANCH_FUTURE BRANCH_FUTURE_CALLS)),
    ("harden-sls-retbr", set!(HARDEN_SLS_RETBR)), ("harden-sls-blr", set!(HARDEN_SLS_BLR)), ("harden-sls-nocomdat", set!(HARDEN_SLS_NOCOMDAT)),
    ("fix-cortex-a57-aes-1742098", set!(FIX_AES_1742098)), ("fix-cmse-cve-2021-35465", set!(FIX_CMSE_CVE_2021_35465)),
    ("restrict-it", set!(RESTRICT_IT)), ("no-bti-at-return-twice", set!(NO_BTI_AT_RETURN_TWICE)),
];

/// Architecture versions: their names, the bit that identifies each, and the features that it implies.
/// Disabling a version also disables each version that implies it.
#[rustfmt::skip]
const VERSIONS: &[(&str, Features, Features)] = &[
    ("v4t", set!(V4T), V4T), ("v5t", set!(V5T), V5T), ("v5te xscale iwmmxt iwmmxt2", set!(V5TE), V5TE), ("v6", set!(V6), V6),
    ("v6k", set!(V6K), V6K), ("v6m", set!(V6M), V6M), ("v6t2", set!(V6T2), V6T2), ("v7", set!(V7), V7),
    ("v8m", set!(V8M_BASELINE), V8M_BASELINE), ("v8m.main", set!(V8M_MAINLINE), V8M_MAINLINE), ("v8.1m.main", set!(V8_1M_MAINLINE), V8_1M),
    ("v8", set!(V8), V8), ("v8.1a", set!(V8_1A), V8_1A), ("v8.2a", set!(V8_2A), V8_2A), ("v8.3a", set!(V8_3A), V8_3A),
    ("v8.4a", set!(), V8_4A), ("v8.5a", set!(), V8_5A), ("v8.6a v8.7a v8.8a v8.9a", set!(), V8_6A),
    ("v9a", set!(V9A), set!(V9A, V8_5A)), ("v9.1a v9.2a v9.3a v9.4a v9.5a v9.6a v9.7a", set!(), set!(V9A, V8_6A)),
];

/// Features that are accepted without effect, because code that ignores them is still correct.
#[rustfmt::skip]
const IGNORED_FEATURES: &[&str] = &[
    // Processor families, which select LLVM's scheduling and cost heuristics.
    "a5 a7 a8 a9 a12 a15 a17 a32 a35 a53 a55 a57 a72 a73 a75 a76 a77 a78c cortex-a78 cortex-a78ae cortex-a510 cortex-a710",
    "cortex-x1 cortex-x1c exynos krait kryo neoverse-v1 swift m3 m7 m55 m85 r4 r5 r7 r52 r52plus",
    // Performance tuning.
    "32bit avoid-movs-shop avoid-muls avoid-partial-cpsr branch-align-64 cheap-predicable-cpsr disable-postra-scheduler",
    "dont-widen-vmovs expand-fp-mlx fpao fuse-aes fuse-literals loop-align muxed-units mve1beat mve2beat mve4beat neon-fpmovs",
    "neonfp no-branch-predictor nonpipelined-vfp prefer-ishst prefer-vmovsr prof-unpr ret-addr-stack slow-fp-brcc",
    "slow-load-D-subreg slow-odd-reg slow-vdup32 slow-vgetlni32 slowfpvfmx slowfpvmlx splat-vfp-neon use-mipipeliner",
    "use-misched vldn-align vmlx-forwarding vmlx-hazards wide-stride-vfp zcz",
    // Names for a hint and a barrier option, which the assembler accepts without the feature.
    "clrbhb dfb",
    // These configure LLVM's disassembler and make its assembler reject more.
    "big-endian-instructions no-neg-immediates",
    // Clang also passes the float ABI as an option, and rustc uses `crt-static` only to link.
    "soft-float-abi crt-static",
];

fn lookup_features(table: &[(&str, Features)], name: &str) -> Option<Features> {
    table
        .iter()
        .find(|entry| entry.0.split(' ').any(|candidate| candidate == name))
        .map(|entry| entry.1)
}

/// Parses `name`, a triple's architecture component or a name such as `armv7-m`. Returns its
/// features and whether it is big-endian.
pub fn parse_architecture(name: &str) -> Option<(Features, bool)> {
    let thumb = if name.starts_with("thumb") { set!(THUMB_MODE) } else { set!() };
    let suffix = name.strip_prefix("thumb").or_else(|| name.strip_prefix("arm"))?;
    let big_endian_version = suffix.strip_prefix("eb").or_else(|| suffix.strip_suffix("eb"));
    let version = big_endian_version.unwrap_or(suffix).replace('-', "");
    let features = if version.is_empty() { V4T } else { lookup_features(ARCHITECTURES, &version)? };
    Some((features | thumb, big_endian_version.is_some()))
}

pub fn get_cpu_features(name: &str) -> Option<Features> {
    lookup_features(CPUS, name)
}

/// Returns the bits that enabling the feature `name` sets and those that disabling it clears, or
/// `None` if it is neither implemented nor ignored.
fn find_feature(name: &str) -> Option<(Features, Features)> {
    let is_listed = |names: &str| names.split(' ').any(|candidate| candidate == name);
    if let Some(&(_, enabled, disabled)) = FEATURES.iter().find(|entry| entry.0 == name) {
        return Some((enabled, disabled));
    }
    if let Some(feature) = lookup_features(INDEPENDENT_FEATURES, name) {
        return Some((feature, feature));
    }
    if let Some(&(_, bit, implied)) = VERSIONS.iter().find(|entry| is_listed(entry.0)) {
        let is_version = name.starts_with('v') && !bit.is_empty();
        let dependents = VERSIONS.iter().filter(|entry| is_version && entry.2.contains(bit));
        return Some((implied, dependents.map(|entry| entry.1).collect()));
    }
    if let Some(&[digit @ b'0'..=b'7']) = name.strip_prefix("cdecp").map(str::as_bytes) {
        let coprocessor = Features::from_cde_coprocessor((digit - b'0').into());
        return Some((set!(CDE, V8M_MAINLINE, coprocessor), coprocessor));
    }
    if name.starts_with("armv") {
        return parse_architecture(name).map(|(implied, _)| (implied, set!()));
    }
    IGNORED_FEATURES.iter().copied().any(is_listed).then_some((set!(), set!()))
}

/// Applies a list such as `+dsp,-fp64`. The error is the name of an unsupported feature that `list`
/// enables; disabling one has no effect.
pub fn try_apply_features(mut features: Features, list: &str) -> Result<Features, &str> {
    for item in list.split(',').map(str::trim).filter(|item| !item.is_empty()) {
        if let Some(name) = item.strip_prefix('-') {
            features -= find_feature(name).unwrap_or_default().1;
        } else {
            let name = item.trim_start_matches('+');
            features |= find_feature(name).ok_or(name)?.0;
        }
    }
    Ok(features)
}

/// Like [`try_apply_features`], for a `list` that is a constant of this crate.
pub fn apply_features(features: Features, list: &str) -> Features {
    try_apply_features(features, list).expect("the list names only supported features")
}
