//! The `.include` and `.incbin` directives.

use std::path::PathBuf;

use super::input::{self, SourceKind};
use super::{Cursor, Parser};
use crate::asm_buffer::FileRange;
use crate::{AsmItem, Error, InstructionSet, MAX_SIZE};

impl<T: InstructionSet> Parser<'_, T> {
    /// Parses a file name, searches the include path, and returns the file's path and size.
    fn find_file(&self, line: &mut Cursor) -> Result<(PathBuf, u64), Error> {
        let name = String::from_utf8_lossy(&line.parse_string()?).into_owned();
        let search_paths =
            self.environment.include_directories.iter().map(|directory| directory.join(&name));
        let found = std::iter::once(PathBuf::from(&name)).chain(search_paths).find_map(|path| {
            let size = path.metadata().ok().filter(|metadata| metadata.is_file())?.len();
            Some((path, size))
        });
        found.ok_or_else(|| self.error(format!("cannot find the file `{name}`")))
    }

    pub(super) fn parse_include(
        &mut self,
        line: &mut Cursor,
        comment_char: u8,
    ) -> Result<(), Error> {
        let (path, size) = self.find_file(line)?;
        self.expansion_counters.count_bytes(size)?;
        let read_error = |error| self.error(format!("cannot read `{}`: {error}", path.display()));
        let text = std::fs::read(&path).map_err(read_error)?;
        // Only repeated inclusions amplify the input, so only they count as expanded statements.
        let kind = if self.included_files.insert(path.canonicalize().map_err(read_error)?) {
            SourceKind::File
        } else {
            self.expansion_counters.count_repeated_include()?;
            self.expansion_counters
                .count_statements(&input::preprocess(text.clone(), comment_char), 1)?;
            SourceKind::RepeatedFile
        };
        self.push_file(text.into(), Some(path.into()), kind, comment_char).map(drop)
    }

    pub(super) fn parse_incbin(&mut self, line: &mut Cursor) -> Result<(), Error> {
        let (path, size) = self.find_file(line)?;
        let start = self.parse_optional_constant(line)?.unwrap_or(0).cast_unsigned();
        let count = self.parse_optional_constant(line)?.map(i64::cast_unsigned);
        let size = size.checked_sub(start).and_then(|available| {
            count.map_or(Some(available), |count| (count <= available).then_some(count))
        });
        let size = size.ok_or_else(|| self.error("the range is outside the file"))?;
        let size = u32::try_from(size).ok().filter(|&size| size <= MAX_SIZE);
        let size = size.ok_or_else(|| self.error("the file is larger than 2 GiB"))?;
        self.emit(AsmItem::IncludedFile(self.buffer.files.len()), Some(size));
        self.buffer.files.push(FileRange { path, start, size });
        Ok(())
    }
}
