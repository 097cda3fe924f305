//! A module: its globals, their initialisers as flat bytes, and access to its functions' bodies.
//!
//! Names are bytes, since object files do not require UTF-8.

use std::sync::Arc;

use cranelift_entity::{PrimaryMap, entity_impl};

use crate::{Align, Attributes, Function, Signature, Type, Types, debug};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GlobalId(u32);
entity_impl!(GlobalId, "global");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ComdatId(u32);
entity_impl!(ComdatId, "comdat");

#[derive(Clone, Default)]
pub struct Module {
    pub source_name: Box<[u8]>,
    pub triple: Option<String>,
    pub types: Types,
    pub globals: PrimaryMap<GlobalId, Global>,
    pub comdats: PrimaryMap<ComdatId, Comdat>,
    /// Module-level inline assembly.
    pub asm: Vec<u8>,
    /// The `"target-cpu"` and `"target-features"` for `asm`, if the producer specified them.
    pub asm_attributes: Attributes,
    pub constructors: Vec<Structor>,
    pub destructors: Vec<Structor>,
    pub flags: Vec<(Box<str>, ModuleFlag)>,
    /// The front ends that produced the module, for `.comment`.
    pub producers: Vec<Box<[u8]>>,
    /// Unsupported or unknown metadata, each with the global that it is attached to.
    pub unhandled: Vec<(crate::support::UnhandledName, Option<GlobalId>)>,
    /// The command lines that produced the module, for `.GCC.command.line`.
    pub command_lines: Vec<Box<[u8]>>,
    /// The libraries that the linker is to add, for `.deplibs`.
    pub dependent_libraries: Vec<Box<[u8]>>,
    /// Alternating keys and values, for `.linker-options`.
    pub linker_options: Vec<Box<[u8]>>,
    pub debug: Option<debug::ModuleDebugData>,
}

impl Module {
    /// How many bytes before a function's code its kcfi type hash starts. The module flag `kcfi-offset`
    /// counts the words between the two.
    pub fn get_type_hash_distance(&self) -> u32 {
        match self.get_flag("kcfi-offset") {
            Some(&ModuleFlag::Int(words)) => (words as u32).saturating_add(1).saturating_mul(4),
            _ => 4,
        }
    }

    pub fn get_flag(&self, name: &str) -> Option<&ModuleFlag> {
        self.flags.iter().find(|(key, _)| **key == *name).map(|(_, value)| value)
    }
}

/// Loads a module's function bodies on demand, one at a time, from any thread.
pub trait FunctionLoader: Sync {
    type Error: Send;

    /// Loads the body of `function`, whose [`FunctionDecl::defined`] must be true.
    fn load_function(&self, module: &Module, function: GlobalId) -> Result<Function, Self::Error>;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ModuleFlag {
    Int(u64),
    String(Box<str>),
    /// A metadata node, whose contents are not read.
    Other,
}

/// A global constructor or destructor.
#[derive(Clone, Copy, Debug)]
pub struct Structor {
    pub priority: u32,
    pub function: GlobalId,
    /// The entry is dropped together with this global.
    pub associated: Option<GlobalId>,
}

#[derive(Clone, Debug)]
pub struct Comdat {
    pub name: Box<[u8]>,
    /// If true, the linker keeps one group of this name. Otherwise it keeps or discards each group
    /// as a unit.
    pub deduplicate: bool,
}

#[derive(Clone, Debug)]
pub struct Global {
    /// Empty for an unnamed (numbered) global.
    pub name: Box<[u8]>,
    pub kind: GlobalKind,
    pub linkage: Linkage,
    pub visibility: Visibility,
    /// The definition is in the same executable or shared library as its users here.
    pub dso_local: bool,
    pub unnamed_addr: UnnamedAddr,
    pub tls: Option<TlsModel>,
    pub section: Option<Box<[u8]>>,
    pub comdat: Option<ComdatId>,
    pub align: Option<Align>,
    /// Listed in `llvm.used` or `llvm.compiler.used`: the compiler must preserve it even if
    /// unreferenced.
    pub used: bool,
    /// Listed in `llvm.used`: the linker must preserve it too.
    pub retain: bool,
    /// `!associated`: the linker keeps this global only if it keeps that one. `Some(None)`
    /// represents null.
    pub associated: Option<Option<GlobalId>>,
    /// `!exclude`: the linker leaves its explicit section out of the image.
    pub is_excluded: bool,
}

impl Global {
    /// An external global with no further properties.
    pub fn new(name: Box<[u8]>, kind: GlobalKind) -> Global {
        Global {
            name,
            kind,
            linkage: Linkage::External,
            visibility: Visibility::Default,
            dso_local: false,
            unnamed_addr: UnnamedAddr::No,
            tls: None,
            section: None,
            comdat: None,
            align: None,
            used: false,
            retain: false,
            associated: None,
            is_excluded: false,
        }
    }

    /// Whether this module's object holds a definition.
    pub fn is_defined(&self) -> bool {
        self.linkage != Linkage::AvailableExternally
            && match &self.kind {
                GlobalKind::Function(function) => function.defined,
                GlobalKind::Variable(variable) => variable.initializer.is_some(),
                GlobalKind::Alias { .. } | GlobalKind::IFunc { .. } | GlobalKind::Label { .. } => {
                    true
                }
            }
    }

    pub fn as_function(&self) -> Option<&FunctionDecl> {
        match &self.kind {
            GlobalKind::Function(function) => Some(function),
            _ => None,
        }
    }

    pub fn as_variable(&self) -> Option<&Variable> {
        match &self.kind {
            GlobalKind::Variable(variable) => Some(variable),
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub enum GlobalKind {
    Function(Box<FunctionDecl>),
    Variable(Variable),
    /// A symbol for the address `target + offset`. `ty` is `None` for a function.
    Alias {
        target: GlobalId,
        offset: i64,
        ty: Option<Type>,
    },
    /// A function whose address `resolver` computes at load time.
    IFunc {
        resolver: GlobalId,
    },
    /// The address of a block of `function`, for initialisers. See [`Function::labels`].
    Label {
        function: GlobalId,
    },
}

#[derive(Clone, Debug)]
pub struct FunctionDecl {
    pub signature: Signature,
    pub attributes: Arc<Attributes>,
    pub personality: Option<GlobalId>,
    /// The kcfi type hash, which precedes the code of a definition.
    pub type_hash: Option<u32>,
    pub defined: bool,
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub ty: Type,
    pub constant: bool,
    pub externally_initialized: bool,
    /// `None` for a declaration.
    pub initializer: Option<Initializer>,
    /// String attributes, such as `"bss-section"`.
    pub attributes: Option<Arc<Attributes>>,
}

/// An initialiser, in the target's byte order.
#[derive(Clone, Debug, Default)]
pub struct Initializer {
    pub size: u32,
    /// A prefix of the contents; the remainder, up to `size`, is zero. Empty if all bytes are zero.
    pub bytes: Vec<u8>,
    /// Sorted by offset. The relocated bytes are zero.
    pub relocs: Vec<DataReloc>,
}

/// A field of an initialiser that holds `target - relative_to + addend`.
#[derive(Clone, Copy, Debug)]
pub struct DataReloc {
    pub offset: u32,
    /// In bytes.
    pub size: u8,
    pub target: GlobalId,
    pub relative_to: Option<GlobalId>,
    pub addend: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    External,
    Internal,
    /// Internal, and absent from the symbol table.
    Private,
    /// `weak` or `linkonce`: the linker may pick another definition, which may differ.
    WeakAny,
    /// `weak_odr` or `linkonce_odr`: the linker may pick another definition, which is equivalent.
    WeakOdr,
    Common,
    /// A declaration whose address is null if nothing defines it.
    ExternWeak,
    /// A copy of a definition elsewhere, for which nothing is emitted.
    AvailableExternally,
}

impl Linkage {
    pub fn is_local(self) -> bool {
        matches!(self, Linkage::Internal | Linkage::Private)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visibility {
    Default,
    Hidden,
    Protected,
}

/// The scope in which a global's address is insignificant, so that it may be merged with an
/// identical global.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnnamedAddr {
    No,
    InModule,
    Everywhere,
}

/// The most general TLS access model that a thread-local variable may require.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TlsModel {
    GeneralDynamic,
    LocalDynamic,
    InitialExec,
    LocalExec,
}
