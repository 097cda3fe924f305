//! Target triples. This is the only code that takes a triple's text apart.
//!
//! The first component is the architecture, which each target interprets. Front ends omit any of
//! the others, so those are recognised by name instead of by position.

use std::fmt::{self, Display};

/// A parsed triple such as `thumbv7em-none-eabihf`. Any text parses: a component that is not
/// recognised leaves the fields at their defaults. It displays as its original text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Triple {
    text: Box<str>,
    architecture_length: usize,
    pub system: OperatingSystem,
    pub environment: Environment,
    pub abi: TripleAbi,
    pub object_format: ObjectFormat,
}

/// The operating systems that imply an ABI or an object format of their own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OperatingSystem {
    Darwin,
    NetBsd,
    Windows,
    #[default]
    Other,
}

/// The C library that the last component names, as `gnu` does in `gnueabihf`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Environment {
    #[default]
    Unspecified,
    Gnu,
    /// Another library, named as a prefix of an ABI, as in `musleabi`.
    Other,
}

/// The ABI that the last component names, as `eabihf` does in `gnueabihf`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TripleAbi {
    #[default]
    Unspecified,
    Eabi,
    EabiHardFloat,
    /// A suffix such as `abi64` or `abin32`.
    Other,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ObjectFormat {
    #[default]
    Elf,
    MachO,
    Coff,
}

impl Triple {
    /// Returns the first component, with any version and byte order, such as `armebv7r`.
    pub fn get_architecture(&self) -> &str {
        &self.text[..self.architecture_length]
    }

    pub fn is_eabi(&self) -> bool {
        matches!(self.abi, TripleAbi::Eabi | TripleAbi::EabiHardFloat)
    }

    fn add_component(&mut self, component: &str) {
        // A system or an environment may end in a version, as in `ios17.0`.
        match component.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
            "apple" | "darwin" | "ios" | "macos" | "macosx" => {
                (self.system, self.object_format) = (OperatingSystem::Darwin, ObjectFormat::MachO);
            }
            "windows" => {
                (self.system, self.object_format) = (OperatingSystem::Windows, ObjectFormat::Coff);
            }
            "netbsd" | "netbsdelf" => self.system = OperatingSystem::NetBsd,
            "macho" => self.object_format = ObjectFormat::MachO,
            "coff" => self.object_format = ObjectFormat::Coff,
            "gnu" => self.environment = Environment::Gnu,
            name => {
                let (library, abi) = match (name.split_once("eabi"), name.split_once("abi")) {
                    (Some((library, suffix)), _) if suffix.starts_with("hf") => {
                        (library, TripleAbi::EabiHardFloat)
                    }
                    (Some((library, _)), _) => (library, TripleAbi::Eabi),
                    (None, Some((library, _))) => (library, TripleAbi::Other),
                    (None, None) => return,
                };
                self.abi = abi;
                self.environment = match library {
                    "" => Environment::Unspecified,
                    "gnu" => Environment::Gnu,
                    _ => Environment::Other,
                };
            }
        }
    }
}

impl From<&str> for Triple {
    fn from(text: &str) -> Triple {
        let mut components = text.split('-');
        let architecture_length = components.next().map_or(0, str::len);
        let mut triple = Triple { text: text.into(), architecture_length, ..Triple::default() };
        components.for_each(|component| triple.add_component(component));
        triple
    }
}

impl Display for Triple {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn components_are_recognized_in_any_position() {
        use Environment::{Gnu, Unspecified};
        for (text, environment, abi) in [
            ("cpu", Unspecified, TripleAbi::Unspecified),
            ("cpu-eabi", Unspecified, TripleAbi::Eabi),
            ("cpu-unknown-none-eabihf", Unspecified, TripleAbi::EabiHardFloat),
            ("cpu-linux-gnu", Gnu, TripleAbi::Unspecified),
            ("cpu-unknown-linux-gnueabihft64", Gnu, TripleAbi::EabiHardFloat),
            ("cpu-linux-androideabi21", Environment::Other, TripleAbi::Eabi),
            ("cpu-linux-gnuabin32", Gnu, TripleAbi::Other),
            ("cpu-linux-muslabi64", Environment::Other, TripleAbi::Other),
        ] {
            let triple = Triple::from(text);
            assert_eq!((triple.environment, triple.abi), (environment, abi), "{text}");
            assert_eq!((triple.get_architecture(), &*triple.to_string()), ("cpu", text));
        }
    }

    #[test]
    fn object_format_follows_from_whole_components() {
        for (text, expected) in [
            ("cpu-apple-ios17.0", ObjectFormat::MachO),
            ("cpu-none-macho", ObjectFormat::MachO),
            ("cpu-pc-windows-msvc", ObjectFormat::Coff),
            ("cpu-helios-none-eabi", ObjectFormat::Elf),
        ] {
            assert_eq!(Triple::from(text).object_format, expected, "{text}");
        }
    }
}
