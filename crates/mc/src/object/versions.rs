//! Applies `.symver` directives, once it is known which symbols the object defines.
//!
//! A defined symbol gets its versioned name as an alias. An undefined or removed symbol is renamed:
//! it becomes an alias of the versioned name, which leaves it out of the symbol table.

use super::Object;
use crate::fragment::SymbolDefinition;
use crate::{Error, SymbolId, SymbolVersion};

impl Object<'_> {
    /// Applies the recorded `.symver` directives. Aliases must already be resolved.
    pub(super) fn apply_versions(&mut self) -> Result<(), Error> {
        let mut renamed: Vec<(SymbolId, SymbolId)> = Vec::new();
        let versions = std::mem::take(&mut self.versions);
        for &(symbol, SymbolVersion { versioned_name, is_removed, .. }) in &versions {
            let names = self.output.names;
            let is_defined = matches!(
                self.symbols[symbol].definition,
                Some(SymbolDefinition::Position { .. } | SymbolDefinition::Absolute(_))
            );
            let fields: Vec<&[u8]> =
                names.get_name(versioned_name).split(|&byte| byte == b'@').collect();
            let (alias, is_renamed) = match fields[..] {
                [name, _, _, version] => {
                    let separator: &[u8] = if is_defined { b"@@" } else { b"@" };
                    (names.intern(&[name, separator, version].concat()), true)
                }
                [_, _, _] if !is_defined => {
                    let name = names.display_name(versioned_name);
                    return Err(Error::new(format!(
                        "the default version `{name}` must be defined"
                    )));
                }
                _ => (versioned_name, is_removed || !is_defined),
            };
            self.symbols.copy_symbol(symbol, alias)?;
            if is_renamed {
                if renamed.iter().any(|&(old, new)| old == symbol && new != alias) {
                    let name = names.display_name(symbol);
                    return Err(Error::new(format!("`.symver` renames `{name}` twice")));
                }
                renamed.push((symbol, alias));
            }
        }
        for (symbol, version) in versions {
            version
                .attribute
                .into_iter()
                .for_each(|attribute| self.symbols.set_attribute(symbol, attribute));
        }
        self.symbols.rename_symbols(&renamed.into_iter().collect());
        Ok(())
    }
}
