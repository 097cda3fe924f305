//! The specification of a built-in or custom target, as rustc reports it.

use std::ffi::OsStr;
use std::process::Command;

use serde_json::{Map, Value};

use crate::invocation::Invocation;
use crate::process::{self, Result};

/// A JSON object. rustc omits the keys that have their default values.
pub struct TargetSpec(Map<String, Value>);

impl TargetSpec {
    /// Asks `rustc` about the target of `invocation`.
    pub fn query(rustc: &OsStr, invocation: &Invocation) -> Result<TargetSpec> {
        let mut command = Command::new(rustc);
        // Stable rustc has no other way to print it. The variable affects only this query.
        command
            .env("RUSTC_BOOTSTRAP", "1")
            .args(["-Zunstable-options", "--print=target-spec-json"]);
        for option in ["--target", "--sysroot"] {
            command.args(invocation.get_value(option).iter().flat_map(|value| [option, value]));
        }
        let object = serde_json::from_str(&process::capture_output(&mut command)?);
        let describe_error = |error| format!("cannot parse rustc's target specification: {error}");
        Ok(TargetSpec(object.map_err(describe_error)?))
    }

    pub fn list_keys(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub fn get_string(&self, key: &str) -> Option<&str> {
        self.0.get(key)?.as_str()
    }

    pub fn get_bool(&self, key: &str) -> Option<bool> {
        self.0.get(key)?.as_bool()
    }

    /// Formats the value of `key` in the syntax of rustc's option of the same name.
    pub fn format_value(&self, key: &str) -> String {
        match &self.0[key] {
            Value::String(text) => text.clone(),
            Value::Array(items) => Vec::from_iter(items.iter().filter_map(Value::as_str)).join(" "),
            other => other.to_string(),
        }
    }
}
