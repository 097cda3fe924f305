//! Assembles a module's globals.
//!
//! Readers number the globals beforehand and add them in that order: variables, functions, aliases,
//! then indirect functions, each kind in the order of the input. Labels follow, in order of first
//! use. Intrinsics and [`SpecialVariable`]s are not globals.

use std::collections::BTreeMap;

use cranelift_entity::EntityRef;
use halfword_ir::support::NameCategory;
use halfword_ir::{
    Comdat, ComdatId, Global, GlobalId, GlobalKind, Linkage, Module, ModuleFlag, Structor, Type,
    Types, Visibility,
};
use rustc_hash::FxHashMap;

use super::initializer::SharedInitializerState;
use super::metadata::{
    COMMAND_LINES, DEPENDENT_LIBRARIES, FLAGS, LINKER_OPTIONS, PRODUCERS, TupleOperand,
};
use super::{Constant, InitializerBuilder, LocalId, NamedIntrinsic};
use crate::error::{Error, Result};
use crate::limits::ExpansionLimit;

/// The referent of an `@` name.
#[derive(Clone, Debug)]
pub enum Symbol {
    Global(GlobalId),
    Intrinsic(NamedIntrinsic),
    Special(SpecialVariable),
}

impl Symbol {
    pub fn get_address(&self) -> Result<Constant> {
        match self {
            Symbol::Global(global) => Ok(Constant::address(*global)),
            _ => Err(Error::new("an intrinsic function or variable has no address")),
        }
    }
}

/// A variable that describes the module and is never emitted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpecialVariable {
    Used,
    CompilerUsed,
    Constructors,
    Destructors,
    Annotations,
}

impl SpecialVariable {
    pub fn from_name(name: &[u8]) -> Option<SpecialVariable> {
        Some(match name {
            b"llvm.used" => SpecialVariable::Used,
            b"llvm.compiler.used" => SpecialVariable::CompilerUsed,
            b"llvm.global_ctors" => SpecialVariable::Constructors,
            b"llvm.global_dtors" => SpecialVariable::Destructors,
            b"llvm.global.annotations" => SpecialVariable::Annotations,
            _ => return None,
        })
    }
}

/// The label globals for blocks whose addresses occur in initialisers.
pub struct BlockLabels {
    first_global_index: usize,
    globals: BTreeMap<(GlobalId, LocalId), GlobalId>,
}

impl BlockLabels {
    pub(super) fn get_or_create_label(&mut self, function: GlobalId, block: LocalId) -> GlobalId {
        let next = GlobalId::new(self.first_global_index + self.globals.len());
        *self.globals.entry((function, block)).or_insert(next)
    }

    /// The labels in one function, in order of first use.
    pub fn get_function_labels(&self, function: GlobalId) -> Vec<(GlobalId, LocalId)> {
        let entries = self.globals.range((function, LocalId::new(0))..);
        let entries = entries.take_while(|((owner, _), _)| *owner == function);
        let mut labels: Vec<_> = entries.map(|(&(_, block), &global)| (global, block)).collect();
        labels.sort_unstable();
        labels
    }
}

pub struct ModuleBuilder<'t> {
    types: &'t Types,
    /// The module without its types, which the reader owns until it finishes.
    pub module: Module,
    shared: SharedInitializerState,
    comdats: FxHashMap<Box<[u8]>, ComdatId>,
}

impl<'t> ModuleBuilder<'t> {
    /// Starts a module that is read from `input_size` bytes.
    pub fn new(types: &'t Types, global_count: usize, input_size: u64) -> ModuleBuilder<'t> {
        let mut module = Module::default();
        module.globals.reserve_exact(global_count);
        let labels = BlockLabels { first_global_index: global_count, globals: BTreeMap::new() };
        let (byte_limit, member_limit) =
            (ExpansionLimit::INITIALIZER_BYTES, ExpansionLimit::for_input(input_size));
        ModuleBuilder {
            types,
            module,
            shared: SharedInitializerState { labels, byte_limit, member_limit },
            comdats: FxHashMap::default(),
        }
    }

    /// Charges the expansion limit for `copy_count` members copied from data that the input stores
    /// once.
    pub fn charge_expansion(&mut self, copy_count: usize) -> Result<()> {
        self.shared.member_limit.consume(copy_count)
    }

    /// Records one `node` of the named metadata `name`, which must [be
    /// used](super::metadata::is_used_named_metadata).
    pub fn add_named_metadata(&mut self, name: &[u8], node: &[TupleOperand]) -> Result<()> {
        for operand in node {
            if let TupleOperand::String(text) = operand {
                self.charge_expansion(text.len())?;
            }
        }
        let (module, text) =
            (&mut self.module, |bytes| Box::<str>::from(String::from_utf8_lossy(bytes)));
        match (name, node) {
            (FLAGS, [_, TupleOperand::String(key), TupleOperand::Int(value)]) => {
                module.flags.push((text(key), ModuleFlag::Int(*value)));
            }
            (FLAGS, [_, TupleOperand::String(key), TupleOperand::String(value)]) => {
                module.flags.push((text(key), ModuleFlag::String(text(value))));
            }
            (FLAGS, [_, TupleOperand::String(key), _]) => {
                module.flags.push((text(key), ModuleFlag::Other))
            }
            (PRODUCERS, [TupleOperand::String(producer)]) => {
                module.producers.push((**producer).into())
            }
            (COMMAND_LINES, [TupleOperand::String(line)]) => {
                module.command_lines.push((**line).into())
            }
            (DEPENDENT_LIBRARIES, [TupleOperand::String(library)]) => {
                module.dependent_libraries.push((**library).into());
            }
            (LINKER_OPTIONS, [TupleOperand::String(key), TupleOperand::String(value)]) => {
                module.linker_options.extend([key, value].map(|text| (**text).into()));
            }
            (COMMAND_LINES | DEPENDENT_LIBRARIES | LINKER_OPTIONS, _) => {
                let expected = if name == LINKER_OPTIONS { "two strings" } else { "one string" };
                let name = name.escape_ascii();
                return Err(Error::new(format!("each node of `!{name}` must have {expected}")));
            }
            _ => {}
        }
        Ok(())
    }

    /// Records a use of the metadata `name`, unless it is implemented or ignorable. `owner` is the
    /// global that it is attached to; named metadata has none.
    pub fn record_metadata_use(&mut self, name: &[u8], owner: Option<GlobalId>) {
        let category = owner.map_or(NameCategory::NamedMetadata, |_| NameCategory::GlobalMetadata);
        let unhandled = category.find_unhandled(&String::from_utf8_lossy(name), "");
        self.module.unhandled.extend(unhandled.map(|unhandled| (unhandled, owner)));
    }

    /// Sets the kcfi type hash of the function `id`, if that has been added.
    pub fn set_type_hash(&mut self, id: GlobalId, hash: Option<u32>) {
        let kind = self.module.globals.get_mut(id).map(|global| &mut global.kind);
        if let Some(halfword_ir::GlobalKind::Function(decl)) = kind {
            decl.type_hash = hash;
        }
    }

    pub fn start_initializer(&mut self, ty: Type) -> Result<InitializerBuilder<'_>> {
        InitializerBuilder::new(self.types, &mut self.shared, ty)
    }

    pub fn get_or_create_comdat(&mut self, name: &[u8], deduplicate: bool) -> ComdatId {
        let create_comdat =
            || self.module.comdats.push(Comdat { name: strip_no_mangle_prefix(name), deduplicate });
        *self.comdats.entry(name.into()).or_insert_with(create_comdat)
    }

    pub fn add_global(&mut self, mut global: Global) {
        if global.name.starts_with(NO_MANGLE_PREFIX) {
            global.name = strip_no_mangle_prefix(&global.name);
        }
        global.dso_local |= global.linkage.is_local()
            || global.visibility != Visibility::Default && global.linkage != Linkage::ExternWeak;
        if global.section.as_deref() == Some(b"llvm.metadata") {
            global.linkage = Linkage::AvailableExternally;
        }
        self.module.globals.push(global);
    }

    /// An alias of `target`. `ty` is `None` for a function.
    pub fn make_alias(target: &Constant, ty: Option<Type>) -> Result<GlobalKind> {
        let (target, offset) = target.as_address().ok_or_else(|| {
            Error::unsupported("an alias of anything but a global plus an offset")
        })?;
        Ok(GlobalKind::Alias { target, offset, ty })
    }

    /// Applies the contents of a special variable. All globals have been added.
    pub fn apply_special_variable(
        &mut self,
        variable: SpecialVariable,
        value: &Constant,
    ) -> Result<()> {
        match variable {
            SpecialVariable::Used | SpecialVariable::CompilerUsed => {
                for (global, _) in value.members().iter().filter_map(Constant::as_address) {
                    self.module.globals[global].used = true;
                    self.module.globals[global].retain |= variable == SpecialVariable::Used;
                }
            }
            SpecialVariable::Constructors => self.module.constructors = parse_structors(value)?,
            SpecialVariable::Destructors => self.module.destructors = parse_structors(value)?,
            SpecialVariable::Annotations => {}
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<(Module, BlockLabels)> {
        let mut labels: Vec<_> = self.shared.labels.globals.iter().collect();
        labels.sort_unstable_by_key(|&(_, global)| global);
        for (&(function, _), _) in labels {
            if !self.module.globals[function].as_function().is_some_and(|owner| owner.defined) {
                return Err(Error::new("`blockaddress` needs a function that has a body"));
            }
            let label = Global::new(Box::default(), GlobalKind::Label { function });
            self.module.globals.push(Global {
                linkage: Linkage::Private,
                dso_local: true,
                ..label
            });
        }

        Ok((self.module, self.shared.labels))
    }
}

/// Marks a name that must not be mangled with a global prefix. ELF has no such prefix.
const NO_MANGLE_PREFIX: &[u8] = b"\x01";

fn strip_no_mangle_prefix(name: &[u8]) -> Box<[u8]> {
    name.strip_prefix(NO_MANGLE_PREFIX).unwrap_or(name).into()
}

fn parse_structors(list: &Constant) -> Result<Vec<Structor>> {
    let malformed = || Error::new("a constructor needs a priority, a function and a pointer");
    let mut structors = Vec::new();
    for entry in list.members() {
        let (priority, function, associated) = match entry.members() {
            // A null function ends the list.
            [] => break,
            [_, function, _] if function.is_zero() => break,
            [priority, function, associated] => (priority, function, associated),
            _ => return Err(malformed()),
        };
        structors.push(Structor {
            priority: priority.as_int().ok_or_else(malformed)? as u32,
            function: function.as_global().ok_or_else(malformed)?,
            associated: associated.as_global(),
        });
    }
    Ok(structors)
}
