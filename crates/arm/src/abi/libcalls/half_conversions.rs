//! Weak definitions of the EABI's conversions between half and single precision.
//!
//! No name for these is in every run-time library: libgcc has only `__gnu_h2f_ieee` and
//! `__gnu_f2h_ieee`, and Zig's has only the EABI's on EABI triples. So an object that calls one
//! also defines it, in a COMDAT group of which the linker keeps one copy. The functions use only
//! instructions that Thumb-1, Thumb-2 and A32 share, and no constant pool.

use halfword_codegen::Error;
use halfword_codegen::context::ModuleContext;
use halfword_ir::ModuleFlag;
use halfword_mc::{Binding, Object, Section, SectionGroup, SymbolInfo, SymbolKind, Visibility};

use crate::assembler::assemble_runtime_function;
use crate::emit::final_function::get_section_flags;
use crate::isa::Subtarget;

pub(super) const HALF_TO_SINGLE: &str = "__aeabi_h2f";
pub(super) const SINGLE_TO_HALF: &str = "__aeabi_f2h";

/// Greater than the ordinal of any compiled or outlined function.
const FIRST_ORDINAL: usize = 1 << 31;

const DEFINITIONS: [(&str, &str); 2] = [
    (HALF_TO_SINGLE, include_str!("half_to_single.s")),
    (SINGLE_TO_HALF, include_str!("single_to_half.s")),
];

/// Defines each conversion that the module refers to and does not define itself.
pub fn define_half_conversions(
    context: &ModuleContext,
    subtarget: Subtarget,
    object: &mut Object,
) -> Result<(), Error> {
    let module = context.module;
    for (ordinal, (name, body)) in (FIRST_ORDINAL..).zip(DEFINITIONS) {
        let bytes = name.as_bytes();
        if context.names.find_symbol(bytes).is_none()
            || module.globals.values().any(|global| global.is_defined() && *global.name == *bytes)
            || module.asm.windows(bytes.len()).any(|window| window == bytes)
        {
            continue;
        }
        let has_bti =
            matches!(module.get_flag("branch-target-enforcement"), Some(ModuleFlag::Int(1..)));
        let text = format!(".syntax unified\n{}\n{body}", if has_bti { "bti" } else { "" });
        let fragment = assemble_runtime_function(context, &text, subtarget, ordinal)?;
        let symbol = context.names.intern(bytes);
        let group = Some(SectionGroup { signature: symbol, comdat: true });
        let mut section = Section { group, ..Section::from_standard_name(format!(".text.{name}")) };
        section.flags |= get_section_flags(subtarget);
        let info = SymbolInfo {
            binding: Binding::Weak,
            visibility: Visibility::Hidden,
            kind: SymbolKind::Function,
        };
        let section = object.get_or_add_section(section);
        object.define_symbol(symbol, info, section, 1, fragment)?;
    }
    Ok(())
}
