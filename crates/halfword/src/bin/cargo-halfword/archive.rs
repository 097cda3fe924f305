//! Static libraries, which are never passed to a linker here: their bitcode members are compiled in
//! the archive.
//! No placement check is possible, so they share nothing across sections.

use std::borrow::Cow;
use std::fmt::Display;
use std::fs;
use std::io::Cursor;
use std::path::Path;

use ar_archive_writer::{ArchiveKind, DEFAULT_OBJECT_READER, NewArchiveMember};
use object::read::archive::ArchiveFile;

use crate::backend::{self, BITCODE_MAGIC};
use crate::process::{Failure, Result};

/// Rewrites the archive at `path` with an object for each bitcode module, and a new symbol index.
/// On failure the archive is deleted, because a linker would pass its bitcode to LLVM.
pub fn compile_members(path: &Path, options: &[String]) -> Result {
    let describe_error =
        |error: &dyn Display| Failure::from(format!("{}: {error}", path.display()));
    let bytes = fs::read(path).map_err(|error| describe_error(&error))?;
    fs::remove_file(path).map_err(|error| describe_error(&error))?;
    let temporary_directory =
        tempfile::tempdir_in(path.with_file_name("")).map_err(|error| describe_error(&error))?;
    let temporary_path = temporary_directory.path().join(path.file_name().unwrap_or_default());

    let mut members = Vec::new();
    for (name, mut contents) in read_members(&bytes).map_err(|error| describe_error(&error))? {
        if contents.starts_with(BITCODE_MAGIC) && name.ends_with(".rcgu.o") {
            fs::write(&temporary_path, &contents).map_err(|error| describe_error(&error))?;
            backend::compile_in_place(&temporary_path, options)?;
            contents = fs::read(&temporary_path).map_err(|error| describe_error(&error))?.into();
        }
        members.push(NewArchiveMember::new(contents, &DEFAULT_OBJECT_READER, name));
    }

    let mut archive = Cursor::new(Vec::new());
    ar_archive_writer::write_archive_to_stream(
        &mut archive,
        &members,
        ArchiveKind::Gnu,
        false,
        None,
    )
    .and_then(|()| fs::write(&temporary_path, archive.into_inner()))
    .and_then(|()| fs::rename(&temporary_path, path))
    .map_err(|error| describe_error(&error))
}

/// The name and contents of each member.
fn read_members(archive: &[u8]) -> object::Result<Vec<(String, Cow<'_, [u8]>)>> {
    let members = ArchiveFile::parse(archive)?.members().map(|member| {
        let member = member?;
        Ok((String::from_utf8_lossy(member.name()).into(), member.data(archive)?.into()))
    });
    members.collect()
}
