//! Parses the `key: value` directives in the leading comment of a test file.

use anyhow::{Context, Result};

pub struct Directives {
    comments: Vec<String>,
}

impl Directives {
    pub fn parse(text: &str) -> Directives {
        let strip_comment_marker = |line: &str| {
            let text = ["//", ";", "@"].iter().find_map(|marker| line.strip_prefix(marker))?;
            Some(text.trim().to_owned())
        };
        Directives { comments: text.lines().map_while(strip_comment_marker).collect() }
    }

    /// Returns the shell-split values of every directive named `key`.
    pub fn get_words(&self, key: &str) -> Result<Vec<String>> {
        let values =
            self.comments.iter().filter_map(|line| line.strip_prefix(key)?.strip_prefix(':'));
        let words = values.map(shlex::split).collect::<Option<Vec<_>>>();
        Ok(words.with_context(|| format!("unbalanced quotes after `{key}:`"))?.concat())
    }
}
