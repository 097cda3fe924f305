//! Global functions and variables. Each is declared first, and may then be defined.

use std::sync::Arc;

use halfword_ir::{self as ir, DataReloc, FunctionDecl, FunctionFlags, GlobalKind};

use super::body::EditableBody;
use super::{Block, Global, Module, Signature, Type};
use crate::error::{Error, Result, require};

/// The linkage of a definition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Linkage {
    /// Visible to every object of the program.
    External,
    /// Visible only within this object.
    Internal,
    /// Like `External`, but overridden by an external definition of the same name.
    Weak,
}

/// The initial contents of a variable. The default is writable and zero-initialised.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Contents {
    /// The first bytes, in the target's byte order. The rest of the variable is zero.
    pub bytes: Vec<u8>,
    /// Pointers that overwrite parts of `bytes`, as `(offset, target)` in increasing order of
    /// offset.
    pub pointers: Vec<(u64, Global)>,
    /// Whether the program never writes to it.
    pub is_constant: bool,
}

/// # Functions and variables
impl Module {
    /// The function or variable of this name.
    pub fn global(&self, name: impl AsRef<[u8]>) -> Option<Global> {
        self.names.get(name.as_ref()).map(|&id| Global { module_id: self.module_id, id })
    }

    /// The name of a function or variable. Like any symbol, it need not be UTF-8.
    pub fn name(&self, global: Global) -> Result<&[u8]> {
        Ok(&self.resolve_global(global)?.name)
    }

    /// The functions that have bodies, in the order of their declarations.
    pub fn functions(&self) -> Vec<Global> {
        self.bodies.keys().map(|&id| Global { module_id: self.module_id, id }).collect()
    }

    /// Declares a function. Unless it is then defined, the linker must resolve it in another
    /// object.
    pub fn declare_function(&mut self, name: &str, signature: &Signature) -> Result<Global> {
        let signature = self.to_internal_signature(signature)?;
        let function = FunctionDecl {
            type_hash: None,
            signature,
            attributes: Arc::default(),
            personality: None,
            defined: false,
        };
        self.declare_global(name, GlobalKind::Function(function.into()))
    }

    /// Gives the declared `function` a body, and returns its entry block, whose parameters are the
    /// function's. No exception may unwind through the function.
    pub fn define_function(&mut self, function: Global, linkage: Linkage) -> Result<Block> {
        let declaration = self.get_declaration_mut(function)?;
        require(!declaration.defined, "the function has a body already")?;
        declaration.defined = true;
        Arc::make_mut(&mut declaration.attributes).flags |= FunctionFlags::NO_UNWIND;
        let mut body = ir::Function::default();
        let entry = body.create_block();
        for param in &declaration.signature.params {
            body.add_param(entry, param.ty);
        }
        self.bodies.insert(function.id, EditableBody::new(body));
        set_linkage(&mut self.ir.globals[function.id], linkage);
        Ok(function.block_handle(entry))
    }

    /// Declares a variable. Unless it is then defined, the linker must resolve it in another
    /// object.
    pub fn declare_variable(&mut self, name: &str, ty: Type) -> Result<Global> {
        let ty = self.to_value_type(ty)?;
        let (constant, externally_initialized) = (false, false);
        let variable = ir::Variable {
            ty,
            constant,
            externally_initialized,
            initializer: None,
            attributes: None,
        };
        self.declare_global(name, GlobalKind::Variable(variable))
    }

    /// Gives a declared variable its contents.
    pub fn define_variable(
        &mut self,
        variable: Global,
        linkage: Linkage,
        contents: &Contents,
    ) -> Result<()> {
        let declared = self.resolve_global(variable)?.as_variable();
        let declared = declared.ok_or_else(|| Error::new("the global is not a variable"))?;
        require(declared.initializer.is_none(), "the variable has contents already")?;
        let data = Some(self.create_initializer(self.get_object_size(declared.ty)?, contents)?);
        let defined =
            ir::Variable { initializer: data, constant: contents.is_constant, ..declared.clone() };
        let global = &mut self.ir.globals[variable.id];
        global.kind = GlobalKind::Variable(defined);
        set_linkage(global, linkage);
        Ok(())
    }

    /// Puts a function or variable in the section of this name, such as `.vector_table`.
    pub fn set_section(&mut self, global: Global, section: &str) -> Result<()> {
        self.resolve_global(global)?;
        self.ir.globals[global.id].section = Some(validate_symbol_name(section)?);
        Ok(())
    }

    /// Sets one of LLVM's string attributes of a function, such as `"frame-pointer"="all"`.
    pub fn set_attribute(&mut self, function: Global, key: &str, value: &str) -> Result<()> {
        let strings =
            &mut Arc::make_mut(&mut self.get_declaration_mut(function)?.attributes).strings;
        strings.retain(|(other, _)| **other != *key);
        strings.push((key.into(), value.into()));
        strings.sort();
        Ok(())
    }

    /// Adds lines of assembly at file scope. They are checked when the module is compiled.
    pub fn add_assembly(&mut self, text: &str) {
        self.ir.asm.extend(text.bytes().chain(*b"\n"));
    }

    fn declare_global(&mut self, name: &str, kind: GlobalKind) -> Result<Global> {
        let bytes = validate_symbol_name(name)?;
        if self.names.contains_key(&bytes) {
            return Err(Error::new(format!("`{name}` is declared already")));
        }
        let id = self.ir.globals.push(ir::Global::new(bytes.clone(), kind));
        self.names.insert(bytes, id);
        Ok(Global { module_id: self.module_id, id })
    }

    fn create_initializer(&self, size: u32, contents: &Contents) -> Result<ir::Initializer> {
        require(contents.bytes.len() <= size as usize, "the contents are larger than their type")?;
        let mut data = ir::Initializer { size, bytes: contents.bytes.clone(), relocs: Vec::new() };
        let pointer_size = self.ir.types.get_alloc_size(ir::Type::Ptr);
        let mut end = 0;
        for &(offset, target) in &contents.pointers {
            require(
                self.resolve_global(target)?.tls.is_none(),
                "the address of a thread-local variable is not a constant",
            )?;
            require(offset >= end, "the pointers overlap, or are out of order")?;
            end = offset.saturating_add(pointer_size);
            require(end <= data.bytes.len() as u64, "a pointer extends past the end of `bytes`")?;
            data.bytes[offset as usize..end as usize].fill(0);
            let (offset, size, target) = (offset as u32, pointer_size as u8, target.id);
            data.relocs.push(DataReloc { offset, size, target, relative_to: None, addend: 0 });
        }
        let nonzero_length =
            data.bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
        data.bytes.truncate(nonzero_length.max(end as usize));
        Ok(data)
    }

    pub(super) fn resolve_global(&self, global: Global) -> Result<&ir::Global> {
        require(global.module_id == self.module_id, "the handle belongs to another module")?;
        Ok(&self.ir.globals[global.id])
    }

    pub(super) fn get_declaration(&self, function: Global) -> Result<&FunctionDecl> {
        self.resolve_global(function)?.as_function().ok_or_else(not_a_function_error)
    }

    fn get_declaration_mut(&mut self, function: Global) -> Result<&mut FunctionDecl> {
        self.resolve_global(function)?;
        match &mut self.ir.globals[function.id].kind {
            GlobalKind::Function(declaration) => Ok(declaration),
            _ => Err(not_a_function_error()),
        }
    }
}

fn not_a_function_error() -> Error {
    Error::new("the global is not a function")
}

/// Rejects an empty `name`, a leading byte 1 (LLVM's no-mangling prefix) and a NUL (ELF's string
/// terminator).
fn validate_symbol_name(name: &str) -> Result<Box<[u8]>> {
    let is_valid = !name.is_empty() && !name.starts_with('\x01') && !name.contains('\0');
    require(is_valid, "a name cannot be empty, hold the byte 0 or start with the byte 1")?;
    Ok(name.as_bytes().into())
}

fn set_linkage(global: &mut ir::Global, linkage: Linkage) {
    global.dso_local |= linkage == Linkage::Internal;
    global.linkage = match linkage {
        Linkage::External => ir::Linkage::External,
        Linkage::Internal => ir::Linkage::Internal,
        Linkage::Weak => ir::Linkage::WeakAny,
    };
}
