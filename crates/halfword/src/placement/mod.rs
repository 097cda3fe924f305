//! Sharing across sections, for commands that control the link. It is not part of the library's
//! interface.
//!
//! The modules are compiled with sharing, and their placement probes are linked instead of the
//! objects, with the project's own linker and script. Sharing stays enabled only for the kinds,
//! code or data, that the resulting image proves safe. The final link uses the plain objects, so
//! the check leaves nothing in its image, and works even if that image is stripped.

mod check;

use std::ffi::{OsStr, OsString};

pub use halfword_codegen::driver::SharingKind;

pub use self::check::{Violation, check_placement};

/// The steps of a build that [`compile_with_checked_sharing`] runs.
pub trait ProbeBuild {
    /// Why a compilation failed.
    type Error;

    /// Compiles every module, and shares these `kinds` across sections. Returns the placement
    /// probes of the modules that have one.
    fn compile_modules(&mut self, kinds: &[SharingKind]) -> Result<Vec<Vec<u8>>, Self::Error>;

    /// Links with each probe at the path of its object, and with [`remove_strip_options`].
    /// Returns the image, or `None` if the link failed.
    fn link_probes(&mut self) -> Result<Option<Vec<u8>>, Self::Error>;
}

/// Compiles with every kind of sharing that the link allows, and returns the violations that
/// disabled the others.
/// The objects of the last compilation are those for the final link.
pub fn compile_with_checked_sharing<B: ProbeBuild>(
    build: &mut B,
) -> Result<Vec<Violation>, B::Error> {
    let mut kinds = vec![SharingKind::Code, SharingKind::Data];
    let mut reasons = Vec::new();
    loop {
        let probes = build.compile_modules(&kinds)?;
        if probes.is_empty() || kinds.is_empty() {
            return Ok(reasons);
        }
        let mut violations = check_placement(&probes, build.link_probes()?.as_deref());
        // Any other kind is shared because the user's own options ask for it.
        violations.retain(|violation| kinds.contains(&violation.kind));
        if violations.is_empty() {
            return Ok(reasons);
        }
        kinds.retain(|&kind| violations.iter().all(|violation| violation.kind != kind));
        reasons.extend(violations);
    }
}

/// The `arguments` of a linker or compiler driver, without those that drop local symbols.
pub fn remove_strip_options(arguments: &[OsString]) -> Vec<OsString> {
    let is_strip_option = |option: &str| {
        matches!(option, "-s" | "--strip-all" | "-strip-all" | "--discard-all" | "-discard-all")
    };
    // To a compiler driver, a plain `-x` selects a language.
    let is_kept_for_linker = |option: &&str| !is_strip_option(option) && *option != "-x";
    let mut kept: Vec<OsString> = Vec::new();
    for argument in arguments {
        let text = argument.to_str().unwrap_or_default();
        if kept.last().is_some_and(|last| last == OsStr::new("-Xlinker")) {
            match is_kept_for_linker(&text) {
                true => kept.push(argument.clone()),
                false => drop(kept.pop()),
            }
        } else if let Some(list) = text.strip_prefix("-Wl,") {
            let options = Vec::from_iter(list.split(',').filter(is_kept_for_linker));
            kept.extend((!options.is_empty()).then(|| format!("-Wl,{}", options.join(",")).into()));
        } else if !is_strip_option(text) {
            kept.push(argument.clone());
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn removes_strip_options_in_every_syntax() {
        let split_line = |line: &str| Vec::from_iter(line.split(' ').map(OsString::from));
        let line = "-s a.o --strip-all -Wl,-s -Wl,-x,-T,b.ld -Xlinker -s -Xlinker -n -x c -static";
        let expected = split_line("a.o -Wl,-T,b.ld -Xlinker -n -x c -static");
        assert_eq!(remove_strip_options(&split_line(line)), expected);
    }
}
