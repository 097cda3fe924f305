//! Reads S-expressions. A `;` starts a comment.

use super::Result;

const MAX_DEPTH: usize = 200;

pub struct Form<'a> {
    pub line: u32,
    pub kind: FormKind<'a>,
}

pub enum FormKind<'a> {
    Atom(&'a str),
    List(Vec<Form<'a>>),
}

impl<'a> Form<'a> {
    pub fn as_atom(&self) -> Result<&'a str> {
        match self.kind {
            FormKind::Atom(atom) => Ok(atom),
            FormKind::List(_) => self.fail("expected a name"),
        }
    }

    /// Splits a list into its leading name and its arguments.
    pub fn as_call(&self) -> Result<(&'a str, &[Form<'a>])> {
        match &self.kind {
            FormKind::List(items) if !items.is_empty() => Ok((items[0].as_atom()?, &items[1..])),
            _ => self.fail("expected a list that starts with a name"),
        }
    }

    pub fn fail<T>(&self, message: &str) -> Result<T> {
        Err(format!("line {}: {message}", self.line).into())
    }
}

pub fn parse_forms(source: &str) -> Result<Vec<Form<'_>>> {
    // Each open list records its line and the preceding forms of its parent.
    let (mut forms, mut open_lists) = (Vec::new(), Vec::new());
    for (text, line) in source.trim_start_matches('\u{feff}').lines().zip(1..) {
        let code = text.split(';').next().unwrap_or_default();
        for segment in code.split_inclusive(['(', ')']) {
            let atoms = segment.trim_end_matches(['(', ')']).split_whitespace();
            forms.extend(atoms.map(|atom| Form { line, kind: FormKind::Atom(atom) }));
            if segment.ends_with('(') {
                open_lists.push((line, std::mem::take(&mut forms)));
            } else if segment.ends_with(')') {
                let (line, outer_forms) =
                    open_lists.pop().ok_or(format!("line {line}: a stray `)`"))?;
                let kind = FormKind::List(std::mem::replace(&mut forms, outer_forms));
                forms.push(Form { line, kind });
            }
            if open_lists.len() > MAX_DEPTH {
                return Err(format!("line {line}: more than {MAX_DEPTH} levels of lists").into());
            }
        }
    }
    open_lists
        .pop()
        .map_or(Ok(forms), |(line, _)| Err(format!("line {line}: an unclosed `(`").into()))
}
