//! Options for the properties of a front end's target specification that its IR does not record.

use std::sync::Arc;

use halfword_ir::{Attributes, GlobalKind, Module};

const FEATURES_ATTRIBUTE: &str = "target-features";

#[derive(clap::Args)]
pub struct TargetDefaults {
    /// The features of module assembly, and of functions that name none
    #[arg(long, value_name = "FEATURES", allow_hyphen_values = true)]
    default_features: Option<String>,
    /// The target emulates thread-local storage, so a thread-local variable is an error
    #[arg(long)]
    emulated_tls: bool,
}

impl TargetDefaults {
    /// Fills in the features, or returns a diagnostic if `module` needs an unsupported mechanism.
    pub fn apply_to_module(&self, module: &mut Module) -> Result<(), String> {
        if self.emulated_tls
            && let Some(global) = module.globals.values().find(|global| global.tls.is_some())
        {
            let name = global.name.escape_ascii();
            return Err(format!("error: emulated TLS for `{name}` is not supported"));
        }
        let Some(features) = self.default_features.as_deref() else { return Ok(()) };
        let lacks_features = |attributes: &Attributes| attributes.get(FEATURES_ATTRIBUTE).is_none();
        let entry = (FEATURES_ATTRIBUTE.into(), features.into());
        if lacks_features(&module.asm_attributes) {
            module.asm_attributes.strings.push(entry.clone());
        }
        for global in module.globals.values_mut().filter(|global| global.is_defined()) {
            if let GlobalKind::Function(decl) = &mut global.kind
                && lacks_features(&decl.attributes)
            {
                Arc::make_mut(&mut decl.attributes).strings.push(entry.clone());
            }
        }
        Ok(())
    }
}
