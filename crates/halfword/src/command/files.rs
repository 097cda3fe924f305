//! The command's input and output. An output file is replaced atomically.

use std::borrow::Cow;
use std::ffi::OsString;
use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use super::signal_cleanup;

/// A file, or standard input or output, which the command line calls `-`.
#[derive(Clone, Debug, PartialEq)]
pub enum Stream {
    Standard,
    File(PathBuf),
}

impl From<OsString> for Stream {
    fn from(name: OsString) -> Stream {
        if name == "-" { Stream::Standard } else { Stream::File(name.into()) }
    }
}

impl Stream {
    pub fn get_display_name(&self, standard_name: &'static str) -> Cow<'_, str> {
        match self {
            Stream::Standard => standard_name.into(),
            Stream::File(path) => path.to_string_lossy(),
        }
    }

    /// The output for this input if the command line specifies none.
    pub fn get_default_output(&self, extension: &str) -> Stream {
        let Stream::File(path) = self else { return Stream::Standard };
        Stream::File(match (path.extension().and_then(|found| found.to_str()), extension) {
            (Some("ll" | "bc"), _) | (Some("s" | "S"), "o") => path.with_extension(extension),
            _ => path.with_added_extension(extension),
        })
    }

    pub fn read(&self) -> io::Result<Vec<u8>> {
        match self {
            Stream::Standard => {
                let mut bytes = Vec::new();
                io::stdin().read_to_end(&mut bytes).map(|_| bytes)
            }
            Stream::File(path) => fs::read(path),
        }
    }

    pub fn write(&self, bytes: &[u8]) -> io::Result<()> {
        let Stream::File(path) = self else {
            return io::stdout().write_all(bytes).and_then(|()| io::stdout().flush());
        };
        match find_replaceable_file(path) {
            Some(file) => replace_atomically(&file, bytes),
            None => fs::write(path, bytes),
        }
    }
}

/// The regular file that `path` resolves to or would create. Returns `None` for a device, a pipe or
/// a file that is named by its descriptor, which must be written directly.
fn find_replaceable_file(path: &Path) -> Option<PathBuf> {
    const MAX_SYMLINKS: usize = 40;
    let follow = |link: &PathBuf| Some(link.with_file_name(link.read_link().ok()?));
    let is_descriptor = |path: &PathBuf| path.starts_with("/dev/fd") || path.starts_with("/proc");
    let mut chain = std::iter::successors(Some(path.to_owned()), follow).take(MAX_SYMLINKS);
    let end = chain.find(|path| is_descriptor(path) || !path.is_symlink())?;
    (!is_descriptor(&end) && (end.is_file() || !end.exists())).then_some(end)
}

fn replace_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let directory = path.parent().unwrap_or(path);
    // `File::create_new` gives the usual permissions, where a temporary file's would be private.
    let create = || {
        tempfile::Builder::new()
            .make_in(directory, |temporary_path| fs::File::create_new(temporary_path))
    };
    let mut temporary_file = signal_cleanup::register_temporary(create)?;
    temporary_file.as_file_mut().write_all(bytes)?;
    temporary_file.persist(path)?;
    Ok(())
}

#[cfg(unix)]
pub fn to_os_string(bytes: Vec<u8>) -> OsString {
    std::os::unix::ffi::OsStringExt::from_vec(bytes)
}

/// On these systems, tools write UTF-8.
#[cfg(not(unix))]
pub fn to_os_string(bytes: Vec<u8>) -> OsString {
    String::from_utf8_lossy(&bytes).into_owned().into()
}
