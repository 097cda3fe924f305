//! The module state that all threads share: the symbol of each global, and how code may address it.

mod assembly;
mod merged_globals;
pub(crate) mod sections;

use std::sync::OnceLock;

use cranelift_entity::PrimaryMap;
use halfword_ir::debug::{IntegerField, MetadataGraph};
use halfword_ir::{
    FunctionDecl, Global, GlobalId, GlobalKind, Linkage, Module, TlsModel, Visibility,
};
use halfword_mc::{AsmBackend, Endian, Format, OutputContext, SymbolId, SymbolNames};
use rustc_hash::FxHashMap;

pub use self::assembly::AssemblyStream;
pub use self::merged_globals::MergedGlobals;
use crate::{FramePointer, Options, OutputKind, RelocationModel};

/// The prefix of a symbol that is omitted from the symbol table.
const PRIVATE_PREFIX: &[u8] = b".L";

pub struct ModuleContext<'a> {
    pub module: &'a Module,
    pub options: &'a Options,
    pub names: &'a SymbolNames,
    /// The output parameters that each fragment must share with the object.
    pub output: OutputContext<'a>,
    pub merged_globals: MergedGlobals,
    pub assembly: AssemblyStream,
    symbols: PrimaryMap<GlobalId, SymbolId>,
    globals: OnceLock<FxHashMap<SymbolId, GlobalId>>,
}

impl<'a> ModuleContext<'a> {
    pub fn new(
        module: &'a Module,
        options: &'a Options,
        architecture: &'a dyn AsmBackend,
        names: &'a SymbolNames,
    ) -> Self {
        let format = match options.output {
            OutputKind::Object => Format::Elf,
            OutputKind::Assembly => Format::Assembly,
        };
        let endian = if module.types.layout().big_endian { Endian::Big } else { Endian::Little };
        let output = OutputContext { format, endian, backend: architecture, names };
        let mut unnamed_count = 0;
        let symbols = module.globals.values();
        let symbols =
            symbols.map(|global| names.intern(&get_symbol_name(global, &mut unnamed_count)));
        ModuleContext {
            module,
            options,
            names,
            output,
            merged_globals: Default::default(),
            assembly: AssemblyStream::new(options),
            symbols: symbols.collect(),
            globals: OnceLock::new(),
        }
    }

    #[inline]
    pub fn symbol(&self, global: GlobalId) -> SymbolId {
        self.symbols[global]
    }

    pub fn find_global(&self, symbol: SymbolId) -> Option<GlobalId> {
        let invert = || self.symbols.iter().map(|(id, &symbol)| (symbol, id)).collect();
        self.globals.get_or_init(invert).get(&symbol).copied()
    }

    /// The symbol by which code refers to a global without the GOT.
    ///
    /// In a shared library, the linker rejects a direct reference to a preemptible symbol. If the
    /// module marks `id` as `dso_local`, this returns a private alias for it.
    pub fn get_direct_symbol(&self, id: GlobalId) -> SymbolId {
        let global = &self.module.globals[id];
        let needs_alias = global.dso_local
            && self.options.relocation_model == RelocationModel::Pic
            && (global.linkage, global.visibility) == (Linkage::External, Visibility::Default)
            && global.is_defined()
            && global.comdat.is_none()
            && global.tls.is_none()
            && !matches!(global.kind, GlobalKind::IFunc { .. } | GlobalKind::Label { .. })
            && self.get_relocation_model() == RelocationModel::Pic;
        if !needs_alias {
            return self.symbol(id);
        }
        self.names
            .intern(&[PRIVATE_PREFIX, self.names.get_name(self.symbol(id)), b"$local"].concat())
    }

    /// The relocation model of the options, with `Pic` changed to `Pie` if the module has a `PIE
    /// Level` flag.
    pub fn get_relocation_model(&self) -> RelocationModel {
        match self.options.relocation_model {
            RelocationModel::Pic if self.module.get_flag("PIE Level").is_some() => {
                RelocationModel::Pie
            }
            model => model,
        }
    }

    /// Whether the loader chooses the address of the whole image and resolves symbols.
    pub fn is_position_independent(&self) -> bool {
        matches!(self.options.relocation_model, RelocationModel::Pic | RelocationModel::Pie)
    }

    /// Whether `global` may be merged with another: its definition cannot be interposed or
    /// discarded, and need not be retained.
    pub(crate) fn may_merge(&self, global: GlobalId) -> bool {
        let global = &self.module.globals[global];
        let is_final = global.linkage.is_local()
            || global.linkage == Linkage::External && !self.is_position_independent();
        is_final && global.comdat.is_none() && !(global.used || global.retain)
    }

    /// Whether `global` is known to be defined in the executable or library into which this object
    /// is linked.
    pub fn is_image_local(&self, global: GlobalId) -> bool {
        let global = &self.module.globals[global];
        global.dso_local
            || global.linkage.is_local()
            || matches!(global.kind, GlobalKind::Label { .. })
            || global.visibility != Visibility::Default && global.linkage != Linkage::ExternWeak
    }

    /// Whether position-independent code must load the address of `global` from the GOT.
    pub fn needs_got(&self, global: GlobalId) -> bool {
        // No PC-relative offset yields the null address of an undefined weak symbol.
        let may_be_null = self.module.globals[global].linkage == Linkage::ExternWeak;
        self.is_position_independent() && (may_be_null || !self.is_image_local(global))
    }

    /// Whether `global` is in the read-only segment, with the code.
    pub fn is_read_only(&self, global: GlobalId) -> bool {
        match &self.module.globals[self.resolve_alias(global)].kind {
            GlobalKind::Variable(variable) => variable.constant,
            _ => true,
        }
    }

    /// Whether code addresses `global` relative to the static base register (RWPI).
    pub fn is_static_based(&self, global: GlobalId) -> bool {
        matches!(self.options.relocation_model, RelocationModel::Rwpi | RelocationModel::RopiRwpi)
            && !self.is_read_only(global)
    }

    /// The global at the end of a chain of aliases.
    pub fn resolve_alias(&self, global: GlobalId) -> GlobalId {
        let chain = std::iter::successors(Some(global), |&id| match self.module.globals[id].kind {
            GlobalKind::Alias { target, .. } => Some(target),
            _ => None,
        });
        chain.take(self.module.globals.len()).last().unwrap_or(global)
    }

    /// The most efficient valid TLS model for `global`, or `None` if it is not thread-local.
    pub fn get_tls_model(&self, global: GlobalId) -> Option<TlsModel> {
        let declared = self.module.globals[global].tls?;
        let in_library = self.get_relocation_model() == RelocationModel::Pic;
        let possible = match (in_library, self.is_image_local(global)) {
            (true, false) => TlsModel::GeneralDynamic,
            (true, true) => TlsModel::LocalDynamic,
            (false, false) => TlsModel::InitialExec,
            (false, true) => TlsModel::LocalExec,
        };
        Some(declared.max(possible))
    }

    /// The frame pointer policy from the attribute of `function`, or else from the options.
    pub fn get_frame_pointer_policy(&self, function: &FunctionDecl) -> FramePointer {
        match function.attributes.get("frame-pointer") {
            Some("all") => FramePointer::All,
            Some("non-leaf" | "non-leaf-no-reserve") => FramePointer::NonLeaf,
            Some("reserved") => FramePointer::Reserved,
            Some(_) => FramePointer::None,
            None => self.options.frame_pointer,
        }
    }

    /// Whether functions need `.debug_frame`: the module has debug information, or the options
    /// force it.
    pub fn needs_debug_frame(&self) -> bool {
        self.options.object.forces_debug_frame
            || self.module.debug.as_ref().is_some_and(|program| {
                let graph = MetadataGraph::for_module(&program.metadata);
                program
                    .units
                    .iter()
                    .filter_map(|&unit| graph.get_entity(unit))
                    .any(|unit| unit.get_integer(IntegerField::EmissionKind) != 0)
            })
    }

    /// The symbol for the address of `id`, if that is a link-time constant and the reference adds no
    /// undefined symbol.
    pub fn get_static_address(&self, id: GlobalId) -> Option<SymbolId> {
        (self.is_emitted(id) && self.module.globals[id].tls.is_none() && !self.is_static_based(id))
            .then(|| self.symbol(id))
    }

    /// Whether the object contains the code or data of `id`.
    pub fn is_emitted(&self, id: GlobalId) -> bool {
        let global = &self.module.globals[id];
        global.is_defined()
            && matches!(global.kind, GlobalKind::Function(_) | GlobalKind::Variable(_))
            && global.section.as_deref() != Some(b"llvm.metadata")
    }
}

/// `unnamed_count` is the number of unnamed globals so far.
fn get_symbol_name(global: &Global, unnamed_count: &mut u32) -> Vec<u8> {
    let is_label = matches!(global.kind, GlobalKind::Label { .. });
    let prefix = if is_label || global.linkage == Linkage::Private { PRIVATE_PREFIX } else { b"" };
    match &*global.name {
        [1, verbatim @ ..] => verbatim.to_vec(),
        [] => {
            *unnamed_count += 1;
            [prefix, format!("__unnamed_{unnamed_count}").as_bytes()].concat()
        }
        name => [prefix, name].concat(),
    }
}
