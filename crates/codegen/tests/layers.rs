//! Checks that each module of the crate imports only from lower layers of the table in `lib.rs`.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

const CRATE_ROOT: &str = include_str!("../src/lib.rs");

fn is_identifier_char(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// The first segment of `path`.
fn get_first_segment(path: &str) -> &str {
    path.trim_start().split(|character| !is_identifier_char(character)).next().unwrap_or_default()
}

/// The layer index of each module in the table, and of each item that `lib.rs` re-exports.
fn read_layers() -> HashMap<&'static str, usize> {
    let rows = CRATE_ROOT.lines().filter(|line| line.starts_with("//! |"));
    let mut layers: HashMap<_, _> = rows
        .enumerate()
        .flat_map(|(layer, row)| row.split('`').skip(1).step_by(2).map(move |name| (name, layer)))
        .collect();
    for export in CRATE_ROOT.split("\npub use ").skip(1) {
        let (module, items) = export.split(';').next().unwrap().split_once("::").unwrap();
        let items = items.split(|character| !is_identifier_char(character));
        let layer = layers[module];
        layers.extend(items.filter(|item| !item.is_empty()).map(|item| (item, layer)));
    }
    layers
}

/// The names in the crate root that `source` refers to outside comments. `depth` is the number of
/// `super` segments that lead from its module to the root.
fn find_root_references(source: &str, depth: usize) -> Vec<String> {
    let code: Vec<_> = source.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    let code = code.join("\n").replace(&"super::".repeat(depth), "crate::");
    let mut names = Vec::new();
    for path in code.split("crate::").skip(1) {
        let Some(group) = path.strip_prefix('{') else {
            names.push(get_first_segment(path));
            continue;
        };
        names.push(get_first_segment(group));
        let mut nesting = 0;
        for (index, character) in group.char_indices() {
            match (character, nesting) {
                ('}', 0) => break,
                (',', 0) => names.push(get_first_segment(&group[index + 1..])),
                ('{', _) => nesting += 1,
                ('}', _) => nesting -= 1,
                _ => {}
            }
        }
    }
    names.into_iter().filter(|name| !name.is_empty()).map(String::from).collect()
}

/// Calls `visit` with the path and module depth of each source file at or below `path`, which is at
/// `depth`.
fn visit_sources(path: &Path, depth: usize, visit: &mut impl FnMut(&Path, usize)) {
    if !path.is_dir() {
        return visit(path, depth - usize::from(path.ends_with("mod.rs")));
    }
    for entry in fs::read_dir(path).unwrap() {
        visit_sources(&entry.unwrap().path(), depth + 1, visit);
    }
}

#[test]
fn modules_import_only_lower_layers() {
    let (layers, mut violations) = (read_layers(), Vec::new());
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("src")).unwrap() {
        let path = entry.unwrap().path();
        let module = path.file_stem().unwrap().to_str().unwrap();
        if module == "lib" {
            continue;
        }
        let layer = *layers.get(module).unwrap_or_else(|| panic!("`{module}` has no layer"));
        visit_sources(&path, 1, &mut |file, depth| {
            for name in find_root_references(&fs::read_to_string(file).unwrap(), depth) {
                if name != module && layers.get(&*name).is_some_and(|&other| other >= layer) {
                    violations.push(format!("{} imports `{name}`", file.display()));
                }
            }
        });
    }
    assert!(violations.is_empty(), "imports from no lower layer:\n{}", violations.join("\n"));
}

#[test]
fn finds_grouped_inline_and_relative_references() {
    let source =
        "use crate::{a, b::{x, y}, C};\n// crate::z\ncrate::d::f(super::super::e, super::w);";
    assert_eq!(find_root_references(source, 2), ["a", "b", "C", "d", "e"]);
}
