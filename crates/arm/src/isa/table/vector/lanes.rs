//! Cross-lane behaviour and predicate use of Helium forms, classified by mnemonic.

use super::{VectorForm, get_base_mnemonic, parse_lane_bits};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PredicateUse {
    /// Uses the predicate only through VPT predication.
    None,
    /// Activates the first N lanes (`vctp`).
    SetsLaneCount,
    Compares,
    /// Selects between its sources by the predicate.
    Selects,
    /// Copies the predicate to a core register.
    Reads,
    /// Sets the predicate from a core register, or inverts it.
    Writes,
    /// Transfers the FPSCR flags.
    TransfersFpscr,
}

/// Prefixes of the mnemonics whose results depend on a whole register or on its lane order.
const CROSS_LANE: &[&str] = &["vrev", "vshlc", "vadc", "vsbc", "vcx"];
/// Those that work on pairs of lanes, or on lanes of twice the size that they name.
#[rustfmt::skip]
const PAIRWISE: &[&str] = &[
    "vcadd", "vhcadd", "vcmul", "vcmla", "vqdmlad", "vqrdmlad", "vqdmlsd", "vqrdmlsd",
    "vmull", "vqdmull", "vmovl", "vshll", "vcvtb", "vcvtt",
];

impl VectorForm {
    pub fn mnemonic(self) -> &'static str {
        get_base_mnemonic(self.get_entry().spec.syntax)
    }

    /// The size of the lanes of its first type, or 0 if it has none.
    pub fn lane_bits(self) -> u32 {
        let name = self.syntax().split(' ').next().unwrap_or_default();
        name.split_once('.').map_or(0, |(_, types)| parse_lane_bits(types))
    }

    /// The width in bits of the lane groups that this form computes independently.
    pub fn lane_group_bits(self) -> u32 {
        let mnemonic = self.mnemonic();
        let has_any_prefix =
            |prefixes: &[&str]| prefixes.iter().any(|prefix| mnemonic.starts_with(prefix));
        match self.lane_bits() {
            _ if has_any_prefix(CROSS_LANE) => 128,
            bits if has_any_prefix(PAIRWISE)
                || mnemonic.ends_with('x') && mnemonic.contains("dav") =>
            {
                2 * bits
            }
            // A constant is the same whichever bytes of it are written.
            _ if self.get_operand_roles().uses.is_empty() => 0,
            bits => bits,
        }
    }

    pub fn predicate_use(self) -> PredicateUse {
        match self.mnemonic() {
            "vctp" => PredicateUse::SetsLaneCount,
            "vcmp" | "vpt" => PredicateUse::Compares,
            "vpsel" => PredicateUse::Selects,
            "vmsr" | "vmrs" if self.syntax().contains("fpscr") => PredicateUse::TransfersFpscr,
            "vmrs" => PredicateUse::Reads,
            "vmsr" | "vpnot" => PredicateUse::Writes,
            _ => PredicateUse::None,
        }
    }
}
