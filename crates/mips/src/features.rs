//! Target features by name. Each is implemented or explicitly ignored; enabling any other is an
//! error.

use halfword_codegen::Error;

#[derive(Clone, Copy)]
pub enum Feature {
    SoftFloat,
    Fpxx,
    Fp64,
    NoOddSingles,
    Nan2008,
    Abs2008,
    NoMadd4,
    NoAbiCalls,
    LongCalls,
}

#[rustfmt::skip]
const IMPLEMENTED_FEATURES: &[(&str, Feature)] = &[
    ("soft-float", Feature::SoftFloat), ("fpxx", Feature::Fpxx), ("fp64", Feature::Fp64),
    ("nooddspreg", Feature::NoOddSingles), ("nan2008", Feature::Nan2008), ("abs2008", Feature::Abs2008),
    ("nomadd4", Feature::NoMadd4), ("noabicalls", Feature::NoAbiCalls), ("long-calls", Feature::LongCalls),
];

/// The subsets of MIPS32 Release 2. Generated code needs them, so they cannot be disabled.
const REQUIRED_FEATURES: &str =
    "mips1 mips2 mips32 mips32r2 mips3_32 mips3_32r2 mips4_32 mips4_32r2 mips5_32r2";

/// Features that are accepted without effect, because code that ignores them is still correct.
const IGNORED_FEATURES: &[&str] = &[
    // Supersets of Release 2. The assembler rejects their instructions and the reader their intrinsics.
    "mips32r3 mips32r5 p5600 crc dsp dspr2 dspr3 eva ginv mips3d msa mt vfpu virt",
    // These apply only to Release 6 or to MIPS64.
    "strict-align use-compact-branches sym32",
    // The `div` macros raise the same exception codes with `break` as they would with `teq`.
    "use-tcc-in-div",
    // rustc uses this only to link.
    "crt-static",
];

/// A set of [`Feature`]s.
#[derive(Clone, Copy)]
pub struct Features(u32);

impl Features {
    /// Parses `lists` such as `+fpxx,-noabicalls`. The last occurrence of a feature takes
    /// precedence.
    pub fn parse(lists: &[&str]) -> Result<Features, Error> {
        let (mut bits, mut unsupported) = (0, Vec::new());
        let items = lists.iter().flat_map(|list| list.split(',')).map(str::trim);
        for item in items.filter(|item| !item.is_empty()) {
            let (name, is_enabled) = (item.trim_start_matches(['+', '-']), !item.starts_with('-'));
            if let Some(&(_, feature)) = IMPLEMENTED_FEATURES.iter().find(|entry| entry.0 == name) {
                bits = bits & !(1 << feature as u32) | u32::from(is_enabled) << feature as u32;
                continue;
            }
            let is_listed = |names: &str| names.split(' ').any(|known| known == name);
            unsupported.retain(|&(earlier, _)| earlier != name);
            if is_enabled != is_listed(REQUIRED_FEATURES)
                && !IGNORED_FEATURES.iter().copied().any(is_listed)
            {
                unsupported.push((name, is_enabled));
            }
        }
        match unsupported.first() {
            None => Ok(Features(bits)),
            Some((name, true)) => Err(Error::unsupported(format!("the feature `{name}`"))),
            Some((name, false)) => {
                Err(Error::unsupported(format!("disabling the feature `{name}`")))
            }
        }
    }

    pub fn contains(self, feature: Feature) -> bool {
        self.0 >> feature as u32 & 1 != 0
    }
}

#[cfg(test)]
mod tests {
    use std::process::{Command, Stdio};

    use super::{Feature, Features};

    #[test]
    fn only_these_features_of_llc_are_rejected() {
        let mut command = Command::new("llc-22");
        let output = command.args(["-mtriple=mips", "-mattr=help"]).stdin(Stdio::null()).output();
        let help = String::from_utf8(output.expect("llc-22 is installed").stderr).unwrap();
        let lines = help.split("Available features").nth(1).unwrap().lines();
        let names = lines.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
        let rejected: Vec<&str> = names.filter(|name| Features::parse(&[name]).is_err()).collect();
        let expected = "cnmips cnmipsp gp64 i6400 i6500 micromips mips16 mips3 mips32r6 mips4 mips5 \
            mips64 mips64r2 mips64r3 mips64r5 mips64r6 ptr64 single-float use-indirect-jump-hazard xgot";
        assert_eq!(rejected.join(" "), expected);
    }

    #[test]
    fn last_occurrence_takes_precedence() {
        let features = Features::parse(&["+xgot,+fp64,+fpxx", "-xgot,-fp64,-unknown"]).unwrap();
        assert!(features.contains(Feature::Fpxx) && !features.contains(Feature::Fp64));
        assert!(Features::parse(&["+unknown"]).is_err());
        assert!(Features::parse(&["+mips32r2", "-mips32r2"]).is_err());
    }
}
