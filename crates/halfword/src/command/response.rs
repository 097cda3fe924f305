//! Response files: an argument `@FILE` expands to the arguments in that file, quoted as for GCC and
//! LLVM.

use std::ffi::OsString;
use std::{fs, io};

use super::files::to_os_string;

/// Bounds the expansion, because response files may be recursive.
const MAX_RESPONSE_FILES: usize = 256;

/// Expands the response files in `arguments`. An `@NAME` that names no file is kept unchanged.
pub fn expand(arguments: Vec<OsString>) -> Result<Vec<OsString>, String> {
    let (mut expanded, mut file_count) = (Vec::new(), 0);
    let mut pending = Vec::from_iter(arguments.into_iter().rev());
    while let Some(argument) = pending.pop() {
        let name =
            argument.as_encoded_bytes().strip_prefix(b"@").map(|name| to_os_string(name.into()));
        match name.map(fs::read) {
            Some(Ok(_)) if file_count == MAX_RESPONSE_FILES => {
                return Err(format!(
                    "error: {} leads to over {MAX_RESPONSE_FILES} response files",
                    argument.display()
                ));
            }
            Some(Ok(text)) => {
                pending.extend(split_arguments(&text).into_iter().rev());
                file_count += 1;
            }
            Some(Err(error)) if error.kind() != io::ErrorKind::NotFound => {
                return Err(format!("error: cannot read {}: {error}", argument.display()));
            }
            _ => expanded.push(argument),
        }
    }
    Ok(expanded)
}

/// White space separates arguments, except in single or double quotes. A backslash escapes
/// anywhere.
fn split_arguments(text: &[u8]) -> Vec<OsString> {
    let mut bytes = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text).iter().copied();
    let (mut arguments, mut argument, mut quote) = (Vec::new(), None::<Vec<u8>>, None);
    while let Some(byte) = bytes.next() {
        match (byte, quote) {
            (b'\\', _) => argument.get_or_insert_default().extend(bytes.next()),
            (b'"' | b'\'', None) => {
                quote = Some(byte);
                argument.get_or_insert_default();
            }
            _ if quote == Some(byte) => quote = None,
            (_, None) if byte.is_ascii_whitespace() => arguments.extend(argument.take()),
            _ => argument.get_or_insert_default().push(byte),
        }
    }
    arguments.into_iter().chain(argument).map(to_os_string).collect()
}
