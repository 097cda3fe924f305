//! A command line of rustc or rustdoc, split into its options and their values.

use std::ffi::OsString;

use crate::process::Result;

/// The relevant options that take a value. rustc accepts `-C x` and `-Cx`, `--a x` and `--a=x`.
const OPTIONS_WITH_VALUES: &[&str] = &[
    "-C",
    "-Z",
    "--codegen",
    "--crate-name",
    "--crate-type",
    "--emit",
    "--extern",
    "--out-dir",
    "--sysroot",
    "--target",
];

pub struct Invocation {
    /// Each argument. One of [`OPTIONS_WITH_VALUES`] is split into its name and its value.
    arguments: Vec<(Option<&'static str>, String)>,
}

impl Invocation {
    /// Parses `tokens`, and expands response files, whose names start with `@`.
    pub fn new(tokens: &[OsString]) -> Result<Invocation> {
        let mut expanded = Vec::new();
        for token in tokens.iter().map(|token| token.to_string_lossy()) {
            if let Some(path) = token.strip_prefix('@') {
                let text = std::fs::read_to_string(path);
                let text = text.map_err(|error| format!("cannot read {path}: {error}"))?;
                expanded.extend(text.lines().map(String::from));
            } else {
                expanded.push(token.into());
            }
        }
        let mut tokens = expanded.into_iter();
        let mut arguments = Vec::new();
        while let Some(token) = tokens.next() {
            let split =
                OPTIONS_WITH_VALUES.iter().find_map(|&name| match token.strip_prefix(name)? {
                    "" => Some((name, tokens.next()?)),
                    value if name.starts_with("--") => {
                        Some((name, value.strip_prefix('=')?.into()))
                    }
                    value => Some((name, value.into())),
                });
            arguments.push(match split {
                Some(("--codegen", value)) => (Some("-C"), value),
                Some((name, value)) => (Some(name), value),
                None if token == "-O" => (Some("-C"), "opt-level=3".into()),
                None => (None, token),
            });
        }
        Ok(Invocation { arguments })
    }

    pub fn has_switch(&self, switch: &str) -> bool {
        self.arguments.iter().any(|(name, token)| name.is_none() && token == switch)
    }

    pub fn get_values(&self, option: &str) -> impl Iterator<Item = &str> {
        let named = self.arguments.iter().filter(move |(name, _)| *name == Some(option));
        named.map(|(_, value)| value.as_str())
    }

    pub fn get_value(&self, option: &str) -> Option<&str> {
        self.get_values(option).last()
    }

    /// The items of an option that takes lists, such as `--emit`.
    pub fn get_list_items(&self, option: &str) -> impl Iterator<Item = &str> {
        self.get_values(option).flat_map(|list| list.split(','))
    }

    /// The value of a `-C` option, which is empty if it is given without one.
    pub fn get_codegen_option(&self, key: &str) -> Option<&str> {
        self.get_key_value_pairs("-C")
            .filter(|(name, _)| name == key)
            .last()
            .map(|(_, value)| value)
    }

    /// The same for a `-Z` option.
    pub fn get_unstable_option(&self, key: &str) -> Option<&str> {
        self.get_key_value_pairs("-Z")
            .filter(|(name, _)| name == key)
            .last()
            .map(|(_, value)| value)
    }

    /// The name and the value of each `-C` or `-Z` option.
    pub fn get_key_value_pairs(&self, option: &str) -> impl Iterator<Item = (String, &str)> {
        let pairs = self.get_values(option).map(|text| text.split_once('=').unwrap_or((text, "")));
        pairs.map(|(key, value)| (key.replace('_', "-"), value))
    }

    /// The command line without `options` and their values.
    pub fn get_arguments_without(&self, options: &[&str]) -> Vec<&str> {
        let is_kept = |name: &Option<&str>| name.is_none_or(|name| !options.contains(&name));
        let kept = self.arguments.iter().filter(|(name, _)| is_kept(name));
        kept.flat_map(|(name, token)| name.iter().copied().chain([token.as_str()])).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_line(line: &str) -> Invocation {
        Invocation::new(&Vec::from_iter(line.split(' ').map(OsString::from))).unwrap()
    }

    #[test]
    fn last_value_overrides_in_every_syntax() {
        for last in ["-C target-cpu=b", "-Ctarget_cpu=b", "--codegen=target-cpu=b"] {
            let invocation = parse_line(&format!("-Ctarget-cpu=a {last} --target-dir x"));
            assert_eq!(invocation.get_codegen_option("target-cpu"), Some("b"));
            assert_eq!(invocation.get_value("--target"), None);
        }
    }
}
