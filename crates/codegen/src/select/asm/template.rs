//! Inline assembly templates: substitutes operands for references such as `$0` and `${1:c}`.

use halfword_mc::PhysReg;

use crate::Error;

/// A resolved operand.
#[derive(Clone)]
pub enum AsmOperandValue {
    /// The first register of a value, and its size in words.
    Register(PhysReg, u32),
    /// The memory that the register addresses.
    Memory(PhysReg),
    Integer(i64),
    /// An expression in assembler syntax.
    Symbol(Vec<u8>),
}

pub(super) struct Template<'a> {
    pub operands: &'a [AsmOperandValue],
    /// The value of `${:uid}`, which differs for each statement in the module.
    pub unique_id: &'a str,
    pub comment_prefix: &'a str,
    /// The target's formatter for an operand and a modifier.
    pub format_operand: &'a dyn Fn(&AsmOperandValue, &str) -> Option<String>,
}

impl Template<'_> {
    pub fn expand(&self, text: &[u8]) -> Result<Vec<u8>, Error> {
        let mut out = Vec::with_capacity(text.len());
        // Of the dialect alternatives in `$(a$|b$)`, only the first is emitted.
        let (mut remaining, mut is_skipping) = (text, false);
        while let Some((&byte, after)) = remaining.split_first() {
            let (expansion, length) = match (byte, after) {
                (b'$', [b'$', ..]) => (vec![b'$'], 2),
                (b'$', [mark @ (b'(' | b'|' | b')'), ..]) => {
                    is_skipping = *mark == b'|';
                    (Vec::new(), 2)
                }
                (b'$', _) => {
                    let (reference, length) = match after.strip_prefix(b"{") {
                        Some(inside) => inside
                            .iter()
                            .position(|&byte| byte == b'}')
                            .map_or((after, after.len()), |end| (&inside[..end], end + 2)),
                        None => {
                            let digits =
                                after.iter().take_while(|byte| byte.is_ascii_digit()).count();
                            (&after[..digits], digits)
                        }
                    };
                    let reference = String::from_utf8_lossy(reference);
                    let invalid = || {
                        Error::Invalid(format!(
                            "inline assembly has the invalid operand `${{{reference}}}`"
                        ))
                    };
                    (self.substitute(&reference).ok_or_else(invalid)?, 1 + length)
                }
                _ => (vec![byte], 1),
            };
            if !is_skipping {
                out.extend(expansion);
            }
            remaining = &remaining[length..];
        }
        Ok(out)
    }

    fn substitute(&self, reference: &str) -> Option<Vec<u8>> {
        let (index, modifier) = reference.split_once(':').unwrap_or((reference, ""));
        let operand = match (index, modifier) {
            ("", "uid") => return Some(self.unique_id.into()),
            ("", "comment") => return Some(self.comment_prefix.into()),
            ("", "private") => return Some(b".L".into()),
            _ => self.operands.get(index.parse::<usize>().ok()?)?,
        };
        let text = match (operand, modifier) {
            (AsmOperandValue::Symbol(text), "" | "c" | "l" | "a" | "P") => {
                return Some(text.clone());
            }
            (AsmOperandValue::Integer(value), "c" | "a" | "P") => value.to_string(),
            (AsmOperandValue::Integer(value), "n") => value.wrapping_neg().to_string(),
            _ => (self.format_operand)(operand, modifier)?,
        };
        Some(text.into())
    }
}
