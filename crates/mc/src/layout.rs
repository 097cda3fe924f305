//! Layout and relaxation: assigns a size and an offset to every item of an [`AsmBuffer`], then
//! encodes it.
//!
//! Each item starts with its shortest encoding. An iteration assigns offsets, letting the target
//! insert constant islands between items, and then relaxes each item whose operand is out of range.
//! Encodings never shrink, so relaxation terminates. Growth can cascade by one item per iteration,
//! so after a few iterations items are also relaxed when they are within a margin of their limit.
//! The margin doubles each time, which bounds the iteration count by the logarithm of the longest
//! range.

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::cfi::CfiWriter;
use crate::evaluate::EvaluationContext;
use crate::fragment::{Position, section_too_large_error};
use crate::{
    Alignment, AsmBuffer, AsmItem, EncodedFragment, Error, Expr, ExprId, FragmentWriter, Imm,
    InstructionSet, Label, MAX_SIZE, RelocatableValue, SectionStream, SymbolId, SymbolInfo,
    SymbolOrLabel, encode_leb128,
};

/// The number of iterations in which only out-of-range items are relaxed.
const EXACT_ITERATIONS: u32 = 12;
/// The iteration limit. Only a size that depends on itself can fail to converge within it.
const MAX_ITERATIONS: u32 = 128;

/// Whether the size of an instruction or directive is known before offsets are assigned.
#[derive(Clone, Copy, Debug)]
pub enum SizeKind {
    Fixed(u32),
    /// [`Encoder::get_item_size`] gives the size in each iteration.
    Variable,
}

/// The target hooks for layout and encoding. Items are identified by index, and each traversal
/// visits them in order.
pub trait Encoder<T: InstructionSet> {
    /// Selects the initial encoding of the instruction or directive at `index`, or records a source
    /// location. No offsets are known yet.
    fn measure_item(&mut self, index: usize, layout: &Layout<T>) -> Result<SizeKind, Error>;

    /// Starts a relaxation iteration, and returns whether it may insert constant islands.
    fn start_iteration(&mut self, _layout: &Layout<T>) -> bool {
        false
    }

    /// Returns the size of the current encoding of variable-size item `index`, starting at
    /// `offset`.
    fn get_item_size(&mut self, index: usize, offset: u32) -> u32;

    /// Returns the size of the island, such as a constant pool, that the target inserts after an
    /// item of the main stream, or 0 for none.
    fn place_island_after(&mut self, _index: usize, _offset: u32) -> u32 {
        0
    }

    /// Switches item `index` to a larger encoding unless its operand is in range with `margin`
    /// bytes to spare, and returns whether it changed. Violating only the margin is never an error.
    fn relax_instruction(
        &mut self,
        index: usize,
        layout: &Layout<T>,
        margin: u32,
    ) -> Result<bool, Error>;

    /// Writes an instruction or directive.
    fn write_item(
        &mut self,
        index: usize,
        layout: &Layout<T>,
        out: &mut FragmentWriter,
    ) -> Result<(), Error>;

    /// Writes the island that the last iteration inserted after an item.
    fn write_island(
        &mut self,
        _index: usize,
        _: &Layout<T>,
        _: &mut FragmentWriter,
    ) -> Result<(), Error> {
        Ok(())
    }

    /// Writes padding that may be executed. Prints nothing.
    fn write_padding(&mut self, size: u32, out: &mut FragmentWriter) -> Result<(), Error>;
}

/// What determines the size of a variable-size item. Iterations read this compact copy, because the
/// items of a large function do not fit in the cache.
#[derive(Clone, Copy)]
enum SizeSource {
    Encoder,
    Alignment(Alignment),
    Expression,
}

impl SizeSource {
    fn from_item<O, D>(item: &AsmItem<O, D>) -> SizeSource {
        match *item {
            AsmItem::Inst(_) | AsmItem::Directive(_) => SizeSource::Encoder,
            AsmItem::Align(alignment) | AsmItem::AlignWithPattern { alignment, .. } => {
                SizeSource::Alignment(alignment)
            }
            _ => SizeSource::Expression,
        }
    }
}

/// The definition and attributes that the buffer itself gives a symbol.
#[derive(Clone, Copy, Default)]
struct LocalSymbol {
    item_index: Option<usize>,
    equated_expr: Option<ExprId>,
    info: SymbolInfo,
}

/// The sizes and positions of the items of an [`AsmBuffer`], as of the last iteration.
pub struct Layout<'c, T: InstructionSet> {
    pub buffer: &'c AsmBuffer<T>,
    sizes: Vec<u32>,
    positions: Vec<Position>,
    /// The items whose size is not fixed, in order.
    variable_items: Vec<(usize, SizeSource)>,
    /// The items that an island follows, in order.
    islands: Vec<usize>,
    labels: SecondaryMap<Label, Option<u32>>,
    symbols: FxHashMap<SymbolId, LocalSymbol>,
}

/// Lays out and encodes `buffer`, after any preamble that `out` already contains.
pub fn assemble_buffer<T: InstructionSet>(
    buffer: &AsmBuffer<T>,
    encoder: &mut impl Encoder<T>,
    mut out: FragmentWriter,
) -> Result<EncodedFragment, Error> {
    let mut layout = Layout::new(buffer);
    layout.measure_items(encoder)?;
    layout.relax_fragments(encoder)?;
    layout.write_items(encoder, &mut out).map_err(|error| out.attach_location(error))?;
    out.finish()
}

impl<T: InstructionSet> EvaluationContext for Layout<'_, T> {
    fn exprs(&self) -> &PrimaryMap<ExprId, Expr> {
        &self.buffer.exprs
    }

    fn get_position(&self, target: SymbolOrLabel) -> Option<Position> {
        self.find_defining_item(target).map(|index| self.positions[index])
    }

    fn get_equated_expr(&self, symbol: SymbolId) -> Option<ExprId> {
        self.symbols.get(&symbol)?.equated_expr
    }

    fn get_symbol_info(&self, symbol: SymbolId) -> SymbolInfo {
        self.symbols.get(&symbol).map_or_else(SymbolInfo::default, |symbol| symbol.info)
    }
}

impl<'c, T: InstructionSet> Layout<'c, T> {
    fn new(buffer: &'c AsmBuffer<T>) -> Self {
        let mut labels = SecondaryMap::with_capacity(buffer.label_count);
        let mut symbols = FxHashMap::<SymbolId, LocalSymbol>::default();
        let mut area = SectionStream::MAIN.as_u32();
        let positions = buffer.items.iter().enumerate().map(|(index, item)| {
            match *item {
                AsmItem::Label(label) => labels[label] = Some(index as u32),
                AsmItem::Symbol(id) => symbols.entry(id).or_default().item_index = Some(index),
                AsmItem::Equate(id, expr) => {
                    symbols.entry(id).or_default().equated_expr = Some(expr)
                }
                AsmItem::Attribute(id, attribute) => {
                    symbols.entry(id).or_default().info.set_attribute(attribute)
                }
                AsmItem::SwitchStream(stream) => area = stream.as_u32(),
                _ => {}
            }
            Position { area, offset: 0 }
        });
        let (positions, sizes) = (positions.collect(), vec![0; buffer.items.len()]);
        Layout {
            buffer,
            sizes,
            positions,
            variable_items: Vec::new(),
            islands: Vec::new(),
            labels,
            symbols,
        }
    }

    #[inline]
    pub fn get_offset(&self, index: usize) -> u32 {
        self.positions[index].offset
    }

    #[inline]
    pub fn get_stream(&self, index: usize) -> SectionStream {
        SectionStream::from_u32(self.positions[index].area)
    }

    /// Returns the size of item `index`. A variable size is zero before the first iteration.
    #[inline]
    pub fn get_size(&self, index: usize) -> u32 {
        self.sizes[index]
    }

    /// Yields an upper bound on the bytes that each item adds to the main stream in the next
    /// iteration. `max_encoded_size` gives the bound for the encoder's variable-size items.
    pub fn iter_max_sizes(
        &self,
        max_encoded_size: impl Fn(usize) -> u32,
    ) -> impl Iterator<Item = u32> {
        let mut variable_items = self.variable_items.iter().peekable();
        self.sizes.iter().enumerate().map(move |(index, &size)| {
            match variable_items.next_if(|entry| entry.0 == index).map(|entry| entry.1) {
                _ if self.get_stream(index) != SectionStream::MAIN => 0,
                Some(SizeSource::Encoder) => max_encoded_size(index),
                Some(SizeSource::Alignment(alignment)) => (1 << alignment.log2) - 1,
                Some(SizeSource::Expression) | None => size,
            }
        })
    }

    /// Returns the index of the item that defines `target`, if it is in this buffer.
    #[inline]
    pub fn find_defining_item(&self, target: SymbolOrLabel) -> Option<usize> {
        match target {
            SymbolOrLabel::Label(label) => self.labels[label].map(|index| index as usize),
            SymbolOrLabel::Symbol(symbol) => self.symbols.get(&symbol)?.item_index,
        }
    }

    /// Whether this buffer defines `symbol`, by a label or an assignment.
    #[inline]
    pub fn defines_symbol(&self, symbol: SymbolId) -> bool {
        self.symbols
            .get(&symbol)
            .is_some_and(|symbol| symbol.item_index.is_some() || symbol.equated_expr.is_some())
    }

    /// Returns the attributes that this buffer's directives give `target`.
    pub fn get_target_info(&self, target: SymbolOrLabel) -> SymbolInfo {
        match target {
            SymbolOrLabel::Label(_) => SymbolInfo::default(),
            SymbolOrLabel::Symbol(symbol) => self.get_symbol_info(symbol),
        }
    }

    /// Evaluates `imm`. Returns `None` unless it is an integer or an address expression.
    #[inline]
    pub fn evaluate_operand(&self, imm: Imm) -> Result<Option<RelocatableValue>, Error> {
        let expr = match (imm, RelocatableValue::from_operand(imm)) {
            (Imm::Expr(expr), _) => self.buffer.exprs[expr],
            (Imm::Symbol { symbol, .. }, Some(value))
                if self.get_equated_expr(symbol).is_some() =>
            {
                Expr::Value(value)
            }
            (_, value) => return Ok(value),
        };
        self.evaluate(expr).map(Some)
    }

    /// Attaches to `error` the location of the assembly statement that produced item `index`.
    fn attach_location(&self, index: usize, error: Error) -> Error {
        let source_loc = self.buffer.items[..index].iter().rev().find_map(|item| match item {
            AsmItem::SourceLoc(source_loc) => Some(*source_loc),
            _ => None,
        });
        error.with_default_location(
            source_loc.and_then(|source_loc| self.buffer.source_map.get_location(source_loc)),
        )
    }

    fn measure_items(&mut self, encoder: &mut impl Encoder<T>) -> Result<(), Error> {
        for (index, item) in self.buffer.items.iter().enumerate() {
            let size_kind = match item {
                AsmItem::Inst(_) | AsmItem::Directive(_) | AsmItem::SourceLoc(_) => encoder
                    .measure_item(index, self)
                    .map_err(|error| self.attach_location(index, error))?,
                AsmItem::Bytes(range) | AsmItem::String(range) => {
                    SizeKind::Fixed(range.len().try_into().map_err(|_| section_too_large_error())?)
                }
                &AsmItem::IncludedFile(file) => SizeKind::Fixed(self.buffer.files[file].size),
                AsmItem::Value { size, .. } | AsmItem::Verbatim { size, .. } => {
                    SizeKind::Fixed((*size).into())
                }
                AsmItem::Align(_)
                | AsmItem::AlignWithPattern { .. }
                | AsmItem::Fill { .. }
                | AsmItem::FillTo { .. }
                | AsmItem::Leb128 { .. } => SizeKind::Variable,
                _ => continue,
            };
            match size_kind {
                SizeKind::Fixed(size) => self.sizes[index] = size,
                SizeKind::Variable => {
                    self.variable_items.push((index, SizeSource::from_item(item)))
                }
            }
        }
        Ok(())
    }

    fn relax_fragments(&mut self, encoder: &mut impl Encoder<T>) -> Result<(), Error> {
        for iteration in 0..MAX_ITERATIONS {
            // Offsets are unreliable while expression-dependent sizes are still changing.
            if self.assign_offsets(encoder)? || self.has_stale_size() {
                continue;
            }
            if !self.relax_instructions(encoder, 0)? {
                return Ok(());
            }
            if let Some(margin_log2) = iteration.checked_sub(EXACT_ITERATIONS) {
                self.relax_instructions(encoder, 4 << margin_log2.min(24))?;
            }
        }
        Err(Error::new(format!(
            "relaxation did not converge after {MAX_ITERATIONS} iterations: a size depends on itself"
        )))
    }

    /// Whether an expression-dependent size has changed now that later items have their new
    /// offsets.
    fn has_stale_size(&self) -> bool {
        self.variable_items.iter().any(|&(index, size_source)| {
            matches!(size_source, SizeSource::Expression)
                && self.compute_size(index).unwrap_or(0) != self.sizes[index]
        })
    }

    /// Assigns all offsets. Returns whether an expression-dependent size changed, in which case the
    /// islands were positioned with stale sizes.
    fn assign_offsets(&mut self, encoder: &mut impl Encoder<T>) -> Result<bool, Error> {
        let has_islands = encoder.start_iteration(self);
        self.islands.clear();
        let mut stream_ends = SmallVec::<[u32; 4]>::from_elem(0, self.buffer.stream_count());
        let (mut next_variable, mut changed) = (0, false);
        for index in 0..self.sizes.len() {
            let stream = self.get_stream(index);
            let offset = stream_ends[stream.index()];
            self.positions[index].offset = offset;
            if let Some(&(_, size_source)) =
                self.variable_items.get(next_variable).filter(|entry| entry.0 == index)
            {
                next_variable += 1;
                self.sizes[index] = match size_source {
                    SizeSource::Encoder => encoder.get_item_size(index, offset),
                    SizeSource::Alignment(alignment) => alignment.compute_padding(offset),
                    SizeSource::Expression => {
                        // An error that persists after convergence is reported when the item is
                        // written.
                        let size = self.compute_size(index).unwrap_or(0);
                        changed |= size != self.sizes[index];
                        size
                    }
                };
            }
            let mut end = offset.saturating_add(self.sizes[index]);
            if has_islands && stream == SectionStream::MAIN && end <= MAX_SIZE {
                let size = encoder.place_island_after(index, end);
                self.islands.extend((size != 0).then_some(index));
                end += size;
            }
            if end > MAX_SIZE {
                return Err(self.attach_location(index, section_too_large_error()));
            }
            stream_ends[stream.index()] = end;
        }
        if stream_ends.into_iter().map(u64::from).sum::<u64>() > MAX_SIZE.into() {
            return Err(Error::new("the sections together are larger than 2 GiB"));
        }
        Ok(changed)
    }

    fn compute_size(&self, index: usize) -> Result<u32, Error> {
        let exprs = &self.buffer.exprs;
        let position = self.positions[index];
        let size = match self.buffer.items[index] {
            AsmItem::Fill { count, size, .. } => {
                self.evaluate_constant(exprs[count])?.saturating_mul(size.into())
            }
            AsmItem::FillTo { end, .. } => {
                let end = self.evaluate(exprs[end])?;
                let start = end.plus.map_or(Some(Position { offset: 0, ..position }), |target| {
                    self.get_position(target)
                });
                let start =
                    start.filter(|start| start.area == position.area && end.minus.is_none());
                let start =
                    start.ok_or_else(|| Error::new("expected an address in this section"))?;
                end.addend.saturating_add(i64::from(start.offset) - i64::from(position.offset))
            }
            AsmItem::Leb128 { signed, value } => {
                let encoded = encode_leb128(
                    self.evaluate_constant(exprs[value])?,
                    signed,
                    self.sizes[index] as usize,
                );
                encoded.len() as i64
            }
            _ => return Ok(self.sizes[index]),
        };
        if size < 0 {
            return Err(Error::new(format!("cannot move back by {} bytes", size.unsigned_abs())));
        }
        u32::try_from(size)
            .ok()
            .filter(|&size| size <= MAX_SIZE)
            .ok_or_else(section_too_large_error)
    }

    fn relax_instructions(
        &self,
        encoder: &mut impl Encoder<T>,
        margin: u32,
    ) -> Result<bool, Error> {
        let mut changed = false;
        for &(index, size_source) in &self.variable_items {
            if matches!(size_source, SizeSource::Encoder) {
                changed |= encoder
                    .relax_instruction(index, self, margin)
                    .map_err(|error| self.attach_location(index, error))?;
            }
        }
        Ok(changed)
    }

    fn write_items(
        &self,
        encoder: &mut impl Encoder<T>,
        out: &mut FragmentWriter,
    ) -> Result<(), Error> {
        let mut islands = self.islands.iter().peekable();
        let mut cfi_writer = CfiWriter::default();
        for (index, item) in self.buffer.items.iter().enumerate() {
            match *item {
                AsmItem::Inst(_) | AsmItem::Directive(_) => encoder.write_item(index, self, out)?,
                AsmItem::Label(label) => out.bind_label(label),
                AsmItem::Symbol(symbol) => out.define_symbol(symbol),
                AsmItem::Mark(mark) => out.record_mark(mark),
                AsmItem::Align(alignment) => write_alignment(alignment, encoder, out)?,
                AsmItem::AlignWithPattern { alignment, size, pattern } => {
                    out.align_with_pattern(alignment, size, pattern)?
                }
                AsmItem::Bytes(ref range) => out.write_bytes(&self.buffer.bytes[range.clone()])?,
                AsmItem::String(ref range) => {
                    out.write_string(&self.buffer.bytes[range.clone()])?
                }
                AsmItem::Verbatim { ref text, size } => {
                    out.write_verbatim(&self.buffer.bytes[text.clone()], size)?
                }
                AsmItem::Relocation { address, ty, value } => {
                    self.write_relocation(index, address, *ty, value, out)?
                }
                AsmItem::WeakReference { alias, target } => out.add_weak_reference(alias, target),
                AsmItem::Version(symbol, version) => out.add_version(symbol, version),
                AsmItem::FunctionMode(symbol, mode) => out.set_function_mode(symbol, mode),
                AsmItem::IncludedFile(file) => out.write_bytes(&self.buffer.files[file].read()?)?,
                AsmItem::Fill { size, pattern, .. } => {
                    self.write_fill(index, size, pattern, out)?
                }
                AsmItem::FillTo { end, byte } => {
                    if self.evaluate(self.buffer.exprs[end])?.plus.is_none() {
                        out.require_section_start();
                    }
                    self.write_fill(index, 1, byte.into(), out)?
                }
                AsmItem::Value { size, value } => self.write_value(size, value, out)?,
                AsmItem::Leb128 { signed, value } => {
                    self.write_leb128(index, signed, value, out)?
                }
                AsmItem::Cfi(instruction) => {
                    cfi_writer.emit_instruction(instruction, &self.buffer.bytes, out)?
                }
                AsmItem::SwitchStream(stream) => out.switch_stream(stream),
                AsmItem::Attribute(symbol, attribute) => out.set_attribute(symbol, attribute),
                AsmItem::Size(symbol, size) => {
                    out.set_size(symbol, self.evaluate_constant(self.buffer.exprs[size])?)
                }
                AsmItem::Equate(symbol, value) => self.write_equate(symbol, value, out)?,
                AsmItem::Common { symbol, size, align } => out.define_common(symbol, size, align),
                AsmItem::SourceLoc(source_loc) => out.set_source_loc(source_loc),
            }
            // CFI rules that follow the item must also cover the branch over the island, so the
            // island is written after them.
            let is_cfi_rule = |next: &AsmItem<_, _>| matches!(next, AsmItem::Cfi(instruction) if instruction.is_frame_body());
            if let Some(&island_index) = islands.next_if(|&&island_index| {
                island_index <= index && !self.buffer.items.get(index + 1).is_some_and(is_cfi_rule)
            }) {
                encoder.write_island(island_index, self, out)?;
            }
        }
        cfi_writer.finish(out)
    }

    fn write_fill(
        &self,
        index: usize,
        size: u8,
        pattern: u64,
        out: &mut FragmentWriter,
    ) -> Result<(), Error> {
        let count = self.compute_size(index)? / u32::from(size);
        if let Some(printer) = out.printer() {
            printer.print_fill(count, size, pattern);
        }
        out.write_fill(count.into(), size, pattern)
    }

    fn write_value(&self, size: u8, expr: ExprId, out: &mut FragmentWriter) -> Result<(), Error> {
        out.write_value(size, self.evaluate(self.buffer.exprs[expr])?)
    }

    /// Omits an assignment that no symbol can represent, such as a difference between sections,
    /// unless the symbol has attributes.
    fn write_equate(
        &self,
        symbol: SymbolId,
        expr: ExprId,
        out: &mut FragmentWriter,
    ) -> Result<(), Error> {
        let value = self.evaluate(self.buffer.exprs[expr])?;
        let difference = value.minus.and_then(|_| self.evaluate_constant(Expr::Value(value)).ok());
        let value = difference.map_or(value, RelocatableValue::constant);
        if value.minus.is_none() || self.get_symbol_info(symbol) != SymbolInfo::default() {
            out.assign_symbol(symbol, value);
        }
        Ok(())
    }

    fn write_relocation(
        &self,
        index: usize,
        address: ExprId,
        (name, ty): (&str, u8),
        value: ExprId,
        out: &mut FragmentWriter,
    ) -> Result<(), Error> {
        let address = self.evaluate(self.buffer.exprs[address])?;
        let value = self.evaluate(self.buffer.exprs[value])?;
        let section_start = Position { offset: 0, ..self.positions[index] };
        let base = address.plus.map_or(Some(section_start), |base| self.get_position(base));
        let position = base.filter(|_| address.minus.is_none()).and_then(|base| {
            let offset = address.addend.checked_add(base.offset.into())?.try_into().ok()?;
            Some(Position { offset, ..base })
        });
        let position = position.ok_or_else(|| {
            Error::new("the address of `.reloc` must be a label of the same function or file")
        })?;
        // On every target, relocation type 0 only keeps the symbol's section live.
        if value.minus.is_some() || value.addend != 0 && ty != 0 {
            return Err(Error::new(
                "`.reloc` takes a symbol only; the addend belongs in the relocated bytes",
            ));
        }
        if let Some(printer) = out.printer() {
            printer
                .start_directive(".reloc")
                .print_value(address)
                .print_str(", ")
                .print_str(name)
                .print_str(", ");
            printer.print_value(value).end_line();
        }
        out.add_relocation_at(position, ty, value);
        Ok(())
    }

    fn write_leb128(
        &self,
        index: usize,
        signed: bool,
        expr: ExprId,
        out: &mut FragmentWriter,
    ) -> Result<(), Error> {
        let bytes = encode_leb128(
            self.evaluate_constant(self.buffer.exprs[expr])?,
            signed,
            self.sizes[index] as usize,
        );
        if let Some(printer) = out.printer() {
            let directive = if signed { ".sleb128" } else { ".uleb128" };
            printer.start_directive(directive).print_expr(&self.buffer.exprs, expr).end_line();
        }
        out.without_printing(|out| out.write_bytes(&bytes))
    }
}

fn write_alignment<T: InstructionSet>(
    alignment: Alignment,
    encoder: &mut impl Encoder<T>,
    out: &mut FragmentWriter,
) -> Result<(), Error> {
    out.require_alignment(alignment.log2);
    if let Some(printer) = out.printer() {
        printer.print_alignment(alignment);
    }
    let padding = alignment.compute_padding(out.offset());
    match alignment.fill {
        Some(byte) => out.write_fill(padding.into(), 1, byte.into()),
        None => encoder.write_padding(padding, out),
    }
}
