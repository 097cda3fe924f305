//! The options `-stop-after` and `-run-pass`, and the LLVM IR that a `.mir` file starts with.

use std::num::NonZeroU32;

use halfword_codegen::{PassSelection, mir};

#[derive(clap::Args)]
pub struct MachineIrArguments {
    /// Write machine IR after this pass, or after its Nth run [default output: INPUT as .mir]
    #[arg(long, value_name = "PASS[,N]", help_heading = "Debugging", value_parser = parse_selection)]
    stop_after: Option<PassSelection>,
    /// Read machine IR, run this pass on it and write the result [default output: standard output]
    #[arg(long, value_name = "PASS[,N]", help_heading = "Debugging", value_parser = parse_selection)]
    #[arg(conflicts_with = "stop_after")]
    pub run_pass: Option<PassSelection>,
}

impl MachineIrArguments {
    /// Returns the selected pass, if there is one, and the part of `input` that is LLVM IR.
    pub fn split_input<'a>(
        &self,
        input: &'a [u8],
    ) -> Result<(Option<PassSelection>, &'a [u8]), String> {
        let Some(selection) = self.run_pass.as_ref().or(self.stop_after.as_ref()) else {
            return Ok((None, input));
        };
        let text = str::from_utf8(input).map_err(
            |_| "error: `-stop-after` and `-run-pass` need UTF-8 text; `llvm-dis` converts bitcode",
        )?;
        let ir = mir::split_file(text).map_or(text, |(ir, _)| ir);
        let input = self.run_pass.is_some().then(|| text.to_owned());
        Ok((Some(PassSelection { input, ..selection.clone() }), ir.as_bytes()))
    }
}

/// Returns the `.mir` file that has the module `ir` and the machine IR `functions`.
pub fn assemble_file(ir: &[u8], functions: &[u8]) -> Vec<u8> {
    [ir.trim_ascii_end(), b"\n\n", mir::SEPARATOR.as_bytes(), b"\n", functions].concat()
}

fn parse_selection(text: &str) -> Result<PassSelection, String> {
    let (name, instance) = text.split_once(',').unwrap_or((text, "1"));
    if name == "all" || !crate::targets::list_pass_names().any(|known| known == name) {
        return Err(format!("there is no pass named `{name}`"));
    }
    let instance: NonZeroU32 =
        instance.parse().map_err(|_| format!("`{instance}` is not a positive integer"))?;
    Ok(PassSelection { name: name.into(), instance, input: None })
}
