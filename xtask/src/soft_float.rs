//! Links soft-float MIPS code with Debian's libraries, which pass floats in the FPU's registers.
//!
//! `tests/include/soft-float/library.c` has a function `soft_NAME` for each `NAME` that takes or
//! returns a float. It operates on the bit patterns, and calls in the objects are redirected to it.

use std::path::{Path, PathBuf};

use anyhow::Result;
use object::{Object, ObjectSymbol};

use crate::command::Command;
use crate::cpu::Cpu;
use crate::toolchain::{OptLevel, SourceFile};

/// Returns rewritten copies of `objects`, written next to `image`, followed by the shim library.
pub fn redirect_float_calls(objects: &[PathBuf], image: &Path) -> Result<Vec<PathBuf>> {
    let source = SourceFile {
        path: Path::new("tests/include/soft-float/library.c"),
        flags: &[],
        headers: &[],
    };
    let library = source.compile_with_gcc(Cpu::from_name("mips-big")?, OptLevel::O2)?;
    let bytes = std::fs::read(&library)?;
    let file = object::File::parse(&*bytes)?;
    let names = file.symbols().filter_map(|symbol| symbol.name().ok()?.strip_prefix("soft_"));
    let objcopy = Command::new("mips-linux-gnu-objcopy")
        .args(names.map(|name| format!("--redefine-sym={name}=soft_{name}")))
        .args(["--remove-section=.MIPS.abiflags", "--remove-section=.gnu.attributes"]);
    let copies = objects.iter().enumerate().map(|(index, object)| {
        let copy = image.with_extension(format!("{index}.o"));
        objcopy.clone().arg(object).arg(&copy).run().map(|_| copy)
    });
    copies.chain([Ok(library)]).collect()
}
