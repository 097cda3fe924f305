//! Exception handling through `.eh_frame`: the personality and the language-specific data area (LSDA)
//! of a frame description. Its unwind rules come from [`DebugLabelEmitter`](super::DebugLabelEmitter).

use cranelift_entity::EntityRef;
use halfword_ir::{self as ir, FunctionDecl, GlobalId};
use halfword_mc::{
    Alignment, AsmBuffer, AsmItem, CfiInstruction, EncodedFragment, EncodedPointer, InstructionSet,
    Label, Object, RelocatableValue, Section, SectionStream, StreamDestination, SymbolId,
};
use rustc_hash::FxHashSet;

use super::exceptions::{LsdaFormat, emit_lsda, get_required_personality};
use super::{CallSite, get_associated_stream};
use crate::context::ModuleContext;
use crate::{Error, OutputKind};

/// `DW_EH_PE` encodings: a PC-relative signed word, and indirection through a pointer.
const PC_RELATIVE_WORD: u8 = 0x1b;
const INDIRECT: u8 = 0x80;
/// The section of those pointers, so that the tables themselves need no dynamic relocations.
const POINTER_SECTION: &str = ".data.rel.ro";

/// Whether a function gets an entry in `.eh_frame`, given whether it `needs_unwind_table` and whether
/// its module `has_unwind_tables` for any function.
pub fn needs_eh_frame(
    context: &ModuleContext,
    needs_unwind_table: bool,
    has_unwind_tables: bool,
) -> bool {
    // An assembler applies one `.cfi_sections` setting to the whole file.
    let is_text = context.options.output == OutputKind::Assembly;
    needs_unwind_table || is_text && has_unwind_tables && context.needs_debug_frame()
}

/// Opens a frame description in `buffer`, for the sections `eh_frame` and `debug_frame`, of which at
/// least one must be set.
pub fn start_frame_description<T: InstructionSet>(
    buffer: &mut AsmBuffer<T>,
    eh_frame: bool,
    debug_frame: bool,
) {
    // The default is `.eh_frame` alone.
    if debug_frame {
        buffer.push(AsmItem::Cfi(CfiInstruction::Sections { eh_frame, debug_frame }));
    }
    buffer.push(AsmItem::Cfi(CfiInstruction::StartProc { simple: false }));
}

fn get_personality_pointer(context: &ModuleContext, personality_id: GlobalId) -> SymbolId {
    context.names.intern(format!(".Lpersonality{}", personality_id.index()).as_bytes())
}

/// Defines a pointer to each personality routine that a function of the module has.
pub fn define_personalities(context: &ModuleContext, object: &mut Object) -> Result<(), Error> {
    let defined = context.module.globals.values().filter(|global| global.is_defined());
    let personality_ids = defined.filter_map(|global| global.as_function()?.personality);
    let mut seen = FxHashSet::default();
    for personality_id in personality_ids.filter(|&personality_id| seen.insert(personality_id)) {
        let mut pointer = EncodedFragment::from_data(Vec::new(), 4)?;
        pointer.add_data_fixup(0, 4, RelocatableValue::address(context.symbol(personality_id)))?;
        let section = object.get_or_add_section(Section::from_standard_name(POINTER_SECTION));
        object.define_symbol(
            get_personality_pointer(context, personality_id),
            Default::default(),
            section,
            4,
            pointer,
        )?;
    }
    Ok(())
}

/// An LSDA that a frame description refers to, and that must be emitted after the function's code.
pub struct PendingLsda {
    symbol: SymbolId,
    function_start: Label,
}

impl PendingLsda {
    /// Adds the personality and the LSDA of function `id` to the frame description that was just
    /// opened in `buffer`. `source` is the body of `decl`. Returns `None` if it needs neither.
    pub fn declare<T: InstructionSet>(
        buffer: &mut AsmBuffer<T>,
        (context, id): (&ModuleContext, GlobalId),
        decl: &FunctionDecl,
        source: &ir::Function,
    ) -> Option<PendingLsda> {
        let personality_id =
            get_required_personality(context.module, decl, !source.landing_pads.is_empty())?;
        // GNU as may accept only absolute encodings here, which GNU ld then makes relative.
        let is_text = context.options.output == OutputKind::Assembly;
        let encoding = if is_text { 0 } else { PC_RELATIVE_WORD };
        let personality = EncodedPointer {
            encoding: INDIRECT | encoding,
            symbol: get_personality_pointer(context, personality_id),
        };
        let symbol = context.names.intern(format!(".Lhandlers{}", id.index()).as_bytes());
        buffer.push(AsmItem::Cfi(CfiInstruction::Personality(personality)));
        buffer.push(AsmItem::Cfi(CfiInstruction::Lsda(EncodedPointer { encoding, symbol })));
        Some(PendingLsda { symbol, function_start: buffer.bind_new_label() })
    }

    /// Emits the LSDA for the call `sites` of `source`, whose code ends at the end of `buffer`.
    pub fn emit<T: InstructionSet>(
        self,
        buffer: &mut AsmBuffer<T>,
        context: &ModuleContext,
        source: &ir::Function,
        sites: &[CallSite],
    ) {
        let end = buffer.bind_new_label();
        let lsda = get_associated_stream(buffer, ".gcc_except_table");
        buffer.push(AsmItem::SwitchStream(lsda));
        buffer.push(AsmItem::Align(Alignment::data(4)));
        buffer.push(AsmItem::Symbol(self.symbol));
        let format =
            LsdaFormat { encoding: INDIRECT | PC_RELATIVE_WORD, has_references_in_filters: false };
        let mut pointers = Vec::new();
        emit_lsda(buffer, source, (sites, [self.function_start, end]), format, |buffer, info| {
            let pointer = buffer.new_label();
            pointers.push((pointer, context.symbol(info)));
            RelocatableValue::difference(pointer, buffer.bind_new_label())
        });
        for (pointer, info) in pointers {
            let stream = buffer.get_or_add_stream(StreamDestination::Section(
                Section::from_standard_name(POINTER_SECTION),
            ));
            buffer
                .items
                .extend([AsmItem::SwitchStream(stream), AsmItem::Align(Alignment::data(4))]);
            buffer.bind_label(pointer);
            buffer.emit_value(4, RelocatableValue::address(info));
        }
        buffer.push(AsmItem::SwitchStream(SectionStream::MAIN));
    }
}
