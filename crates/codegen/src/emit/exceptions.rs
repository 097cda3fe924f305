//! The language-specific data area (LSDA) that the personality functions of C++, C and Rust read:
//! the call-site table, the action table and the type table.

use cranelift_entity::SecondaryMap;
use halfword_ir::{self as ir, FunctionDecl, FunctionFlags, GlobalId, LandingPadClause, Module};
use halfword_mc::{
    Alignment, AsmBuffer, AsmItem, InstructionSet, Label, RelocatableValue, encode_leb128,
};
use rustc_hash::FxHashMap;

use super::CallSite;
use crate::mir::{TypeInfo, TypeTable};

const DW_EH_PE_OMIT: u8 = 0xff;
const DW_EH_PE_ULEB128: u8 = 1;
/// The personality functions that are known to be no-ops for a function without landing pads.
const NOOP_WITHOUT_LANDING_PADS: [&[u8]; 3] =
    [b"__gxx_personality_v0", b"__gcc_personality_v0", b"rust_eh_personality"];

/// How an ABI encodes type references in the LSDA.
#[derive(Clone, Copy)]
pub struct LsdaFormat {
    /// The `DW_EH_PE` encoding of a type reference, which occupies one word.
    pub encoding: u8,
    /// Whether a filter lists type references instead of selectors.
    pub has_references_in_filters: bool,
}

/// Whether `decl` requires an unwind table entry.
pub fn needs_unwind_table(decl: &FunctionDecl) -> bool {
    let flags = decl.attributes.flags;
    !flags.contains(FunctionFlags::NO_UNWIND)
        || flags.contains(FunctionFlags::UNWIND_TABLE)
        || decl.personality.is_some()
}

/// The personality function that the unwinder must call for `decl`, which then requires an LSDA.
pub fn get_required_personality(
    module: &Module,
    decl: &FunctionDecl,
    has_landing_pads: bool,
) -> Option<GlobalId> {
    decl.personality.filter(|&id| {
        has_landing_pads || !NOOP_WITHOUT_LANDING_PADS.contains(&&*module.globals[id].name)
    })
}

/// The action chains of the landing pads, and the type lists of their filters.
#[derive(Default)]
struct ActionTable {
    types: TypeTable,
    bytes: Vec<u8>,
    chains: FxHashMap<Vec<i32>, i64>,
    /// [`LsdaFormat`] selects which of these two lists is used.
    filter_references: Vec<TypeInfo>,
    filter_selectors: Vec<u8>,
}

impl ActionTable {
    /// Returns the call-site table's action field for `pad`: the offset of its chain plus one, or 0
    /// if it is only a cleanup.
    fn intern_chain(&mut self, pad: &ir::LandingPad, format: LsdaFormat) -> i64 {
        if pad.clauses.is_empty() {
            return 0;
        }
        let selectors = pad.clauses.iter().map(|clause| match clause {
            LandingPadClause::Catch(type_info) => self.types.intern(*type_info),
            LandingPadClause::Filter(allowed) => -1 - self.add_filter(allowed, format) as i32,
        });
        let chain: Vec<i32> = selectors.chain(pad.cleanup.then_some(0)).collect();
        *self.chains.entry(chain).or_insert_with_key(|chain| {
            let first_action = self.bytes.len() as i64 + 1;
            for (index, &selector) in chain.iter().enumerate() {
                self.bytes.extend(encode_leb128(selector.into(), true, 0));
                self.bytes.push(u8::from(index + 1 < chain.len()));
            }
            first_action
        })
    }

    /// Appends a filter for the `allowed` types, and returns the index at which it starts.
    fn add_filter(&mut self, allowed: &[TypeInfo], format: LsdaFormat) -> usize {
        let start = self.filter_references.len() + self.filter_selectors.len();
        if format.has_references_in_filters {
            self.filter_references.extend(allowed.iter().chain([&None]));
        } else {
            let selectors = allowed.iter().map(|&info| self.types.intern(info)).chain([0]);
            self.filter_selectors
                .extend(selectors.flat_map(|selector| encode_leb128(selector.into(), false, 0)));
        }
        start
    }
}

/// Appends the LSDA of `function`, whose code lies between `start` and `end`. `get_type_reference`
/// returns the word that refers to a type.
pub fn emit_lsda<T: InstructionSet>(
    buffer: &mut AsmBuffer<T>,
    function: &ir::Function,
    (sites, [start, end]): (&[CallSite], [Label; 2]),
    format: LsdaFormat,
    mut get_type_reference: impl FnMut(&mut AsmBuffer<T>, GlobalId) -> RelocatableValue,
) {
    let mut actions =
        ActionTable { types: TypeTable::from_catch_clauses(function), ..ActionTable::default() };
    let [types_end, sites_end] = [buffer.new_label(), buffer.new_label()];
    let emit_offset_to = |buffer: &mut AsmBuffer<T>, target: Label| {
        let after = buffer.new_label();
        buffer.emit_uleb128(RelocatableValue::difference(target, after));
        buffer.bind_label(after);
    };
    let has_types = function.landing_pads.values().any(|pad| !pad.clauses.is_empty());
    buffer.emit_bytes(&[DW_EH_PE_OMIT, if has_types { format.encoding } else { DW_EH_PE_OMIT }]);
    if has_types {
        emit_offset_to(buffer, types_end);
    }
    buffer.emit_bytes(&[DW_EH_PE_ULEB128]);
    emit_offset_to(buffer, sites_end);

    // Unwinding through a call without an entry terminates the program, so gaps get entries without
    // a landing pad.
    let mut emit_call_site = |from: Label, to: Label, pad: Option<Label>, action: i64| {
        let pad = pad
            .map_or(RelocatableValue::constant(0), |pad| RelocatableValue::difference(pad, start));
        [
            RelocatableValue::difference(from, start),
            RelocatableValue::difference(to, from),
            pad,
            RelocatableValue::constant(action),
        ]
        .into_iter()
        .for_each(|field| buffer.emit_uleb128(field));
    };
    let mut covered_end = start;
    let mut pad_actions = SecondaryMap::<ir::LandingPadId, Option<i64>>::new();
    for site in sites {
        if site.follows_call {
            emit_call_site(covered_end, site.start, None, 0);
        }
        let action = site.landing_pad_id.map_or(0, |pad| {
            *pad_actions[pad]
                .get_or_insert_with(|| actions.intern_chain(&function.landing_pads[pad], format))
        });
        emit_call_site(site.start, site.end, Some(site.landing_pad), action);
        covered_end = site.end;
    }
    emit_call_site(covered_end, end, None, 0);
    buffer.bind_label(sites_end);
    buffer.emit_bytes(&actions.bytes);

    buffer.push(AsmItem::Align(Alignment::data(4)));
    let mut emit_type_reference = |buffer: &mut AsmBuffer<T>, info: &TypeInfo| {
        let value =
            info.map_or(RelocatableValue::constant(0), |info| get_type_reference(buffer, info));
        buffer.emit_value(4, value);
    };
    actions.types.type_infos.iter().rev().for_each(|info| emit_type_reference(buffer, info));
    buffer.bind_label(types_end);
    actions.filter_references.iter().for_each(|info| emit_type_reference(buffer, info));
    buffer.emit_bytes(&actions.filter_selectors);
}
