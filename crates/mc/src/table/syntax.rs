//! The syntax template of a row's operands, and the printer that it drives.
//!
//! | In a template | Meaning |
//! |---|---|
//! | a word that starts with a capital or `@` | a field, whose name may also contain `\|`, `*` and `:` |
//! | `±`, `{!}` | a field that is an optional sign or mark |
//! | `{..}` | an optional group of text and one field, omitted if the field has its default value |
//! | `{{`, `}}` | literal braces |
//! | anything else | literal text |

use std::fmt::{self, Write};

/// An element of a syntax template. `F` is the target's operand field.
#[derive(Debug)]
pub enum SyntaxToken<F> {
    Text(&'static str),
    Operand(F),
    /// An optional group of literal text and one operand.
    Optional(Vec<SyntaxToken<F>>),
}

impl<F> SyntaxToken<F> {
    /// Returns the operand that this token is or contains.
    pub fn get_operand(&self) -> Option<&F> {
        match self {
            SyntaxToken::Text(_) => None,
            SyntaxToken::Operand(operand) => Some(operand),
            SyntaxToken::Optional(group) => group.iter().find_map(SyntaxToken::get_operand),
        }
    }
}

/// Splits `template` into tokens, converting each field name with `parse_field`.
pub(super) fn parse_template<F>(
    mut template: &'static str,
    parse_field: &mut impl FnMut(&'static str) -> F,
) -> Vec<SyntaxToken<F>> {
    let starts_token = |c: char| c.is_ascii_uppercase() || "{}@±".contains(c);
    let ends_name = |c: char| !c.is_ascii_alphanumeric() && !"|*@:".contains(c);
    let mut tokens = Vec::new();
    while let Some(first) = template.chars().next() {
        let mark = ["{!}", "±"].into_iter().find(|mark| template.starts_with(mark));
        let (token, length) = if let Some(mark) = mark {
            (SyntaxToken::Operand(parse_field(mark)), mark.len())
        } else if template.starts_with("{{") || template.starts_with("}}") {
            (SyntaxToken::Text(&template[..1]), 2)
        } else if first == '{' {
            let end = template.find('}').expect("an optional group is closed");
            (SyntaxToken::Optional(parse_template(&template[1..end], parse_field)), end + 1)
        } else if starts_token(first) {
            let end = template.find(ends_name).unwrap_or(template.len());
            (SyntaxToken::Operand(parse_field(&template[..end])), end)
        } else {
            let end = template.find(starts_token).unwrap_or(template.len());
            (SyntaxToken::Text(&template[..end]), end)
        };
        tokens.push(token);
        template = &template[length..];
    }
    tokens
}

/// Writes the text that follows a mnemonic to `out`: a tab and `tokens`, or nothing if all are
/// omitted. `write_operand` writes one operand. An optional group is omitted if its operand
/// satisfies `has_default_value`.
pub fn write_operands<F, W: Write + ?Sized>(
    out: &mut W,
    tokens: &[SyntaxToken<F>],
    has_default_value: impl Fn(&F) -> bool,
    mut write_operand: impl FnMut(&mut W, &F) -> fmt::Result,
) -> fmt::Result {
    let printed_tokens = tokens.iter().flat_map(|token| match token {
        SyntaxToken::Optional(_) if token.get_operand().is_some_and(&has_default_value) => &[],
        SyntaxToken::Optional(group) => group.as_slice(),
        _ => std::slice::from_ref(token),
    });
    for (index, token) in printed_tokens.enumerate() {
        if index == 0 {
            out.write_str("\t")?;
        }
        match token {
            SyntaxToken::Text(text) => out.write_str(text)?,
            SyntaxToken::Operand(operand) => write_operand(out, operand)?,
            SyntaxToken::Optional(_) => unreachable!("optional groups do not nest"),
        }
    }
    Ok(())
}
