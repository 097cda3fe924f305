//! The readers of LLVM IR, as text or bitcode, from LLVM 19 to 23.
//!
//! [`read_module`] parses a module except for its function bodies, which [`LazyFunctionLoader`]
//! then parses one at a time on any thread. Text and bitcode give the same result. Any input gives
//! a result or an [`Error`], never a panic. Globals are verified. Function bodies are type-checked,
//! but only `halfword_ir::verify` checks their other invariants.
//!
//! This crate is internal to Halfword and has no stable interface; use the `halfword` crate.

mod bitcode;
mod build;
mod error;
mod limits;
mod text;
mod version;

pub use build::types;
pub use error::Error;
use halfword_ir::{DataLayout, Function, GlobalId, Module, verify};

/// Parses the function bodies of a module on demand.
pub struct LazyFunctionLoader<'a> {
    input: &'a [u8],
    loader: FormatLoader<'a>,
}

enum FormatLoader<'a> {
    Text(Box<text::TextLoader<'a>>),
    Bitcode(Box<bitcode::BitcodeLoader<'a>>),
}

/// Returns the data layout for a module that specifies none, given its triple if it has one.
pub type DefaultLayoutFn<'a> = &'a dyn Fn(Option<&str>) -> DataLayout;

/// Like [`read_module_with_layout`], using the default data layout if the module specifies none.
pub fn read_module(input: &[u8]) -> Result<(Module, LazyFunctionLoader<'_>), Error> {
    read_module_with_layout(input, &|_| DataLayout::default())
}

/// Parses `input` except for its function bodies. The format is detected from the content.
pub fn read_module_with_layout<'a>(
    input: &'a [u8],
    default_layout: DefaultLayoutFn,
) -> Result<(Module, LazyFunctionLoader<'a>), Error> {
    let result = if bitcode::is_bitcode(input) {
        bitcode::read_module(input, default_layout)
            .map(|(module, loader)| (module, FormatLoader::Bitcode(loader.into())))
    } else {
        text::read_module(input, default_layout)
            .map(|(module, loader)| (module, FormatLoader::Text(loader.into())))
    };
    let (module, loader) = result.map_err(|error| version::add_version_note(*error, input))?;
    verify::verify_globals(&module).map_err(|error| *Error::new(error.to_string()))?;
    Ok((module, LazyFunctionLoader { input, loader }))
}

impl halfword_ir::FunctionLoader for LazyFunctionLoader<'_> {
    type Error = Error;

    fn load_function(&self, module: &Module, function: GlobalId) -> Result<Function, Error> {
        let result = match &self.loader {
            FormatLoader::Text(loader) => loader.load_function(module, function),
            FormatLoader::Bitcode(loader) => loader.load_function(module, function),
        };
        result.map_err(|error| {
            let name = String::from_utf8_lossy(&module.globals[function].name);
            let message = format!("in function `{name}`: {error}");
            version::add_version_note(Error { message, ..*error }, self.input)
        })
    }
}
