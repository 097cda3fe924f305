//! Source locations with their files resolved, for diagnostics.

use std::fmt::{self, Display};

use super::{FunctionDebugData, IntegerField, Location, MetadataGraph, NodeId, ReferenceField};
use crate::{DebugLoc, Module};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceLocation {
    /// The path as it was passed to the front end.
    pub file: Box<[u8]>,
    pub line: u32,
    /// Zero if it is not known.
    pub column: u32,
}

impl Display for SourceLocation {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}:{}", String::from_utf8_lossy(&self.file), self.line)?;
        if self.column == 0 { Ok(()) } else { write!(out, ":{}", self.column) }
    }
}

impl MetadataGraph<'_> {
    /// `None` if `location` has no line or no file.
    pub fn resolve_location(self, location: Location) -> Option<SourceLocation> {
        let Location { line, column, scope, .. } = location;
        let file = self.get_string(
            self.get_entity(self.get_entity(scope)?.get_reference(ReferenceField::File)?)?,
            ReferenceField::Name,
        );
        (line != 0).then(|| SourceLocation { file: file.into(), line, column })
    }

    /// The line on which the function of `subprogram` is defined.
    pub fn resolve_subprogram(self, subprogram: NodeId) -> Option<SourceLocation> {
        let line = self.get_entity(subprogram)?.get_integer(IntegerField::Line).try_into().ok()?;
        self.resolve_location(Location {
            line,
            column: 0,
            scope: subprogram,
            inlined_at: None.into(),
        })
    }
}

impl FunctionDebugData {
    /// Resolves `location`, falling back to the line that defines this function of `module`.
    pub fn resolve_location(&self, module: &Module, location: DebugLoc) -> Option<SourceLocation> {
        let graph = MetadataGraph::new(&module.debug.as_ref()?.metadata, &self.metadata);
        let resolved =
            self.get_location(location).and_then(|location| graph.resolve_location(location));
        resolved.or_else(|| graph.resolve_subprogram(self.subprogram))
    }
}
