//! Relaxation on a mock target: seeded sequences of branches, padding and data, verified from the
//! encoded bytes.

use fastrand::Rng;
use halfword_mc::*;

/// The size of each branch encoding, and its range in either direction.
const BRANCH_ENCODINGS: [(u32, i64); 3] = [(2, 40), (4, 300), (10, i64::MAX)];

struct MockTarget;

impl InstructionSet for MockTarget {
    type Op = ();
    /// A branch. Its first byte is its size, and the others are zero.
    type Directive = Label;
}

/// No test buffer has relocations or CFI.
impl AsmBackend for MockTarget {
    fn get_elf_machine(&self) -> u16 {
        0
    }
    fn get_data_mapping_symbol(&self) -> Option<&'static str> {
        None
    }
    fn get_specifiers(&self) -> &'static [(RelocationSpecifier, SpecifierSyntax)] {
        &[]
    }
    fn get_cie_parameters(&self) -> CieParameters {
        unreachable!()
    }
    fn get_dwarf_register(&self, _: PhysReg) -> u16 {
        unreachable!()
    }
    fn is_pc_relative(&self, _: FixupFieldId) -> bool {
        unreachable!()
    }
    fn can_resolve_locally(&self, _: FixupFieldId, _: SymbolInfo, _: u8) -> bool {
        unreachable!()
    }
    fn get_relocation(&self, _: FixupKind, _: RelocationSpecifier, _: bool) -> Option<Relocation> {
        unreachable!()
    }
    fn apply_fixup(&self, _: FixupSite, _: FixupValue, _: &mut [u8]) -> Result<(), Error> {
        unreachable!()
    }
}

struct BranchEncoder {
    encoding_indices: Vec<usize>,
    iteration_count: u32,
}

impl Encoder<MockTarget> for BranchEncoder {
    fn measure_item(&mut self, _: usize, _: &Layout<MockTarget>) -> Result<SizeKind, Error> {
        Ok(SizeKind::Variable)
    }

    fn start_iteration(&mut self, _: &Layout<MockTarget>) -> bool {
        self.iteration_count += 1;
        false
    }

    fn get_item_size(&mut self, index: usize, _: u32) -> u32 {
        BRANCH_ENCODINGS[self.encoding_indices[index]].0
    }

    fn relax_instruction(
        &mut self,
        index: usize,
        layout: &Layout<MockTarget>,
        margin: u32,
    ) -> Result<bool, Error> {
        let AsmItem::Directive(target) = layout.buffer.items[index] else { unreachable!() };
        let to = layout.get_offset(layout.find_defining_item(target.into()).unwrap());
        let required_range = i64::from(to.abs_diff(layout.get_offset(index))) + i64::from(margin);
        let needs_relaxation = required_range > BRANCH_ENCODINGS[self.encoding_indices[index]].1;
        self.encoding_indices[index] += usize::from(needs_relaxation);
        Ok(needs_relaxation)
    }

    fn write_item(
        &mut self,
        index: usize,
        layout: &Layout<MockTarget>,
        out: &mut FragmentWriter,
    ) -> Result<(), Error> {
        assert_eq!(out.offset(), layout.get_offset(index));
        out.write_bytes(&[layout.get_size(index) as u8])?;
        out.write_fill((layout.get_size(index) - 1).into(), 1, 0)
    }

    fn write_padding(&mut self, size: u32, out: &mut FragmentWriter) -> Result<(), Error> {
        out.write_fill(size.into(), 1, 0)
    }
}

/// Assembles `buffer` with a label and a mark before each item and at the end. The label before
/// item `n` is `make_label(n)`. Verifies every item, and returns the iteration count.
fn assemble_and_verify(mut buffer: AsmBuffer<MockTarget>) -> u32 {
    let items = std::mem::take(&mut buffer.items);
    for index in 0..=items.len() {
        buffer.items.extend([AsmItem::Label(make_label(index)), AsmItem::Mark(OffsetMark(0))]);
        buffer.items.extend(items.get(index).cloned());
    }
    let names = &SymbolNames::default();
    let output =
        OutputContext { format: Format::Elf, endian: Endian::Little, backend: &MockTarget, names };
    let mut encoder =
        BranchEncoder { encoding_indices: vec![0; buffer.items.len()], iteration_count: 0 };
    let fragment =
        assemble_buffer(&buffer, &mut encoder, FragmentWriter::new(&buffer, output, 0)).unwrap();

    let mut bytes = fragment.bytes().to_vec();
    bytes.resize(fragment.size() as usize, 0);
    let offset = |label: Label| i64::from(fragment.marks()[label.as_u32() as usize].1);
    let evaluate = |expr: ExprId| match buffer.exprs[expr] {
        Expr::Value(RelocatableValue {
            plus: Some(SymbolOrLabel::Label(a)),
            minus: Some(SymbolOrLabel::Label(b)),
            ..
        }) => offset(a) - offset(b),
        _ => unreachable!(),
    };
    for (index, item) in items.iter().enumerate() {
        let (start, end) = (offset(make_label(index)), offset(make_label(index + 1)));
        let item_bytes = &bytes[start as usize..end as usize];
        match *item {
            AsmItem::Directive(target) => {
                let (_, range) = BRANCH_ENCODINGS
                    .into_iter()
                    .find(|encoding| encoding.0 == item_bytes[0].into())
                    .unwrap();
                assert!(
                    item_bytes.len() == item_bytes[0].into()
                        && (offset(target) - start).abs() <= range
                );
            }
            AsmItem::Align(Alignment { log2, max_padding, .. }) => {
                let required_padding = (-start).rem_euclid(1 << log2);
                assert_eq!(
                    end - start,
                    if required_padding <= max_padding.into() { required_padding } else { 0 }
                );
            }
            AsmItem::Bytes(ref range) => assert_eq!(item_bytes, &buffer.bytes[range.clone()]),
            AsmItem::Value { value, .. } => {
                assert_eq!(item_bytes, (evaluate(value) as i32).to_le_bytes())
            }
            AsmItem::Fill { count, .. } => {
                assert_eq!(item_bytes, vec![7; evaluate(count) as usize])
            }
            AsmItem::Leb128 { value, .. } => {
                let decoded =
                    item_bytes.iter().rev().fold(0, |sum, &byte| sum << 7 | i64::from(byte & 0x7f));
                assert_eq!(decoded, evaluate(value));
            }
            _ => unreachable!(),
        }
    }
    encoder.iteration_count
}

fn make_label(index: usize) -> Label {
    Label::from_u32(index as u32)
}

#[test]
fn random_buffers_have_in_range_branches_and_consistent_offsets() {
    for seed in 0..1500 {
        let mut rng = Rng::with_seed(seed);
        let count = rng.usize(1..100);
        let mut buffer = AsmBuffer::<MockTarget>::with_labels(count + 1);
        buffer.bytes = (1..=40).collect();
        for index in 0..count {
            let (first, second) = (rng.usize(..=count), rng.usize(..=count));
            let span = RelocatableValue::difference(
                make_label(first.max(second)),
                make_label(first.min(second)),
            );
            let follows_branch = matches!(buffer.items.last(), Some(AsmItem::Directive(_)));
            let item = match rng.u8(..12) {
                0 => {
                    let max_padding = if rng.bool() { rng.u32(..16) } else { u32::MAX };
                    AsmItem::Align(Alignment { max_padding, ..Alignment::code(1 << rng.u8(..6)) })
                }
                1 | 2 => AsmItem::Bytes(0..rng.usize(..=40)),
                3 => AsmItem::Value { size: 4, value: buffer.add_expr(span) },
                4 => AsmItem::Leb128 { signed: false, value: buffer.add_expr(span) },
                // A fill of the same size as the preceding branch.
                5 if follows_branch => {
                    let count = buffer.add_expr(RelocatableValue::difference(
                        make_label(index),
                        make_label(index - 1),
                    ));
                    AsmItem::Fill { count, size: 1, pattern: 7 }
                }
                _ => AsmItem::Directive(make_label(first)),
            };
            buffer.push(item);
        }
        println!("seed {seed}");
        assemble_and_verify(buffer);
    }
}

#[test]
fn expression_size_tracks_relaxation_of_later_items() {
    let mut buffer = AsmBuffer::<MockTarget>::with_labels(6);
    buffer.bytes = vec![1; 125];
    let count = buffer.add_expr(RelocatableValue::difference(make_label(3), make_label(2)));
    buffer.push(AsmItem::Fill { count, size: 1, pattern: 7 });
    // This is 127 until the branch is relaxed.
    buffer.emit_uleb128(RelocatableValue::difference(make_label(4), make_label(2)));
    buffer.items.extend([
        AsmItem::Directive(make_label(4)),
        AsmItem::Bytes(0..125),
        AsmItem::Directive(make_label(5)),
    ]);
    assemble_and_verify(buffer);
}

#[test]
fn cascading_relaxation_converges_in_few_iterations() {
    // Each branch is barely in range, until the next branch, which it spans, is relaxed.
    let count = 2000;
    let mut buffer = AsmBuffer::<MockTarget>::with_labels(2 * count + 3);
    buffer.bytes = vec![1; 36];
    for index in 0..count {
        let target = if index + 1 == count { 0 } else { 2 * index + 3 };
        buffer.items.extend([AsmItem::Directive(make_label(target)), AsmItem::Bytes(0..36)]);
    }
    assert!((13..32).contains(&assemble_and_verify(buffer)));
}
