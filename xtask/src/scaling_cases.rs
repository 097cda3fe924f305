//! Pathological inputs of any size, which provoke quadratic time or deep recursion in a back end.
//!
//! Each file of `bench/shapes` is a template. The lines between `[[` and `]]` are repeated, and
//! [`ScalingCase::expand_template`] lists the `$` placeholders.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::paths;

pub struct ScalingCase {
    pub name: String,
    /// The default repeat count, from the template's `; size:` line.
    pub default_size: u32,
    template: String,
}

pub fn load_all() -> Result<Vec<ScalingCase>> {
    let read = |path: PathBuf| {
        let template = paths::read_text(&path)?;
        let size = template.lines().find_map(|line| line.strip_prefix("; size: "));
        let size = size.with_context(|| format!("{} has no size", path.display()))?.parse()?;
        Ok(ScalingCase { name: paths::get_stem(&path), default_size: size, template })
    };
    paths::find_matches("bench/shapes", "*.ll")?.into_iter().map(read).collect()
}

impl ScalingCase {
    pub fn write_module(&self, size: u32, directory: &Path) -> Result<PathBuf> {
        let path = directory.join(format!("{}.{size}.ll", self.name));
        std::fs::write(&path, self.expand_template(size))?;
        Ok(path)
    }

    fn expand_template(&self, size: u32) -> String {
        let mut order: Vec<u32> = (0..size).collect();
        fastrand::Rng::with_seed(1).shuffle(&mut order);
        let expand_iteration = |lines: &str, i: u32| {
            let hash = (i + 1).wrapping_mul(0x9e37_79b1);
            let substitutions = [
                ("$i", i.to_string()),
                ("$next", (i + 1).to_string()),
                ("$back", (size - 1 - i).to_string()),
                ("$other", order[i as usize].to_string()),
                ("$any", hash.cast_signed().to_string()),
                ("$small", (1 + hash % 61).to_string()),
                ("$op", ["add", "xor", "mul", "sub"][i as usize % 4].into()),
                ("$comma", if i == 0 { "" } else { "," }.into()),
            ];
            substitutions.iter().fold(lines.to_owned(), |lines, (placeholder, value)| {
                lines.replace(placeholder, value)
            })
        };
        let expand = |part: &str| match part.split_once("]]\n") {
            Some((lines, suffix)) => {
                String::from_iter((0..size).map(|i| expand_iteration(lines, i))) + suffix
            }
            None => part.into(),
        };
        String::from_iter(self.template.split("[[\n").map(expand)).replace("$n", &size.to_string())
    }
}
