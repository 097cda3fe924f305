//! Keeps the data that a function adds to another section adjacent to that of earlier functions.
//!
//! The object aligns the start of each stream to the largest alignment within it. So where data
//! precedes such an alignment, the stream is split there, and only its continuation is aligned.
//! Layout does not know distances across a split, so code that may need them is left unchanged.

use cranelift_entity::SecondaryMap;

use super::Parser;
use crate::{AsmItem, Expr, Imm, InstructionSet, Operator, SectionStream, StreamDestination};

/// The state of a stream's last continuation.
#[derive(Clone, Copy, Default)]
struct Tail {
    continuation: Option<SectionStream>,
    align_log2: u8,
    has_contents: bool,
}

impl<T: InstructionSet> Parser<'_, T> {
    pub(super) fn split_streams_at_alignments(&mut self) {
        if self.get_function_scope().is_none()
            || self.buffer.stream_count() == 1
            || self.may_need_distances()
        {
            return;
        }
        let (mut stream, mut tails) =
            (SectionStream::MAIN, SecondaryMap::<SectionStream, Tail>::new());
        for mut item in std::mem::take(&mut self.buffer.items) {
            let tail = &mut tails[stream];
            match &mut item {
                AsmItem::SwitchStream(next) => {
                    stream = *next;
                    *next = tails[stream].continuation.unwrap_or(stream);
                }
                AsmItem::Align(alignment) => {
                    let is_data = !self.is_executable(stream) && self.get_section(stream).is_some();
                    // The object pads with zeros, and without a limit.
                    let is_plain = (alignment.fill, alignment.max_padding) == (Some(0), u32::MAX);
                    if is_data && is_plain && tail.has_contents && alignment.log2 > tail.align_log2
                    {
                        let of = tail.continuation.unwrap_or(stream);
                        let continuation = self
                            .buffer
                            .get_or_add_stream(StreamDestination::Continuation { parent: of });
                        self.buffer.push(AsmItem::SwitchStream(continuation));
                        (tail.continuation, tail.has_contents) = (Some(continuation), false);
                    }
                    tail.align_log2 = tail.align_log2.max(alignment.log2);
                }
                AsmItem::SourceLoc(_) | AsmItem::Attribute(..) | AsmItem::Directive(_) => {}
                _ => tail.has_contents = true,
            }
            self.buffer.push(item);
        }
    }

    /// Whether layout may have to evaluate a difference of labels, rather than leave it to the object.
    fn may_need_distances(&self) -> bool {
        let exprs = &self.buffer.exprs;
        let is_address = |expr: Expr| matches!(expr, Expr::Value(value) if value.minus.is_none());
        let is_simple = |expr: Expr| match expr {
            Expr::Binary(Operator::Subtract, left, right) => {
                is_address(exprs[left]) && is_address(exprs[right])
            }
            _ => matches!(expr, Expr::Value(_)),
        };
        self.buffer.items.iter().any(|item| match *item {
            AsmItem::Value { value, .. } => !is_simple(exprs[value]),
            AsmItem::Inst(inst) => matches!(inst.imm, Imm::Expr(_)),
            AsmItem::Size(_, value)
            | AsmItem::Equate(_, value)
            | AsmItem::Leb128 { value, .. }
            | AsmItem::Fill { count: value, .. } => !is_address(exprs[value]),
            AsmItem::FillTo { .. } => true,
            _ => false,
        })
    }
}
