//! Contiguous vector loads and stores, which on Helium may be extending, truncating or predicated.

use halfword_ir::{Align, InstFlags, Intrinsic, MemoryFlags, Op, Ordering, Type, Value};

use super::VectorLowering;
use super::instruction_builder::InstRequest;
use super::value::{RegOperand, RegOperands, RegVector, get_bank_bits, get_sign_letter, lane_bits};
use crate::isa::reg::RegBank;

/// An address, and its alignment.
pub(super) type AlignedAddress = (Value, Align);

impl VectorLowering<'_> {
    pub(super) fn offset_address(&mut self, address: Value, bytes: u32) -> RegOperand {
        let offset = self.ir.intern_i32_constant(bytes);
        RegOperand::from_word(if bytes == 0 {
            address
        } else {
            self.emit(Op::PtrAdd, Type::Ptr, &[address, offset])
        })
    }

    /// The load or store of one register of `vector`, whose lanes have `memory_bits` bits in
    /// memory.
    fn get_access_request(
        &self,
        vector: &RegVector,
        align: Align,
        memory_bits: u32,
        is_load: bool,
    ) -> Option<InstRequest> {
        let (align_bits, bank) = (8 * align.bytes(), self.get_bank_and_count(vector).0);
        let (prefix, resizes) =
            (if is_load { "vld" } else { "vst" }, memory_bits < vector.container_bits);
        if !self.is_helium {
            return Some(
                InstRequest::new(format!("{prefix}1.{align_bits}"), &[])
                    .with_syntax_filter(if bank == RegBank::Quad { "*2," } else { "*1," }),
            );
        }
        let (unit, lane) =
            if resizes { (memory_bits, vector.container_bits) } else { (align_bits, align_bits) };
        let letter = if is_load {
            get_sign_letter(resizes && vector.signed == Some(true)).to_string()
        } else {
            String::new()
        };
        let unit =
            ["b", "h", "w"].get((unit / 8).ilog2() as usize).filter(|_| unit <= align_bits)?;
        Some(
            InstRequest::new(format!("{prefix}r{unit}.{letter}{lane}"), &[])
                .with_syntax_filter("Address"),
        )
    }

    /// The alignment that selects the element size of an access. A predicate applies per element,
    /// and big-endian code swaps bytes per element, so in those cases elements must be no larger
    /// than lanes.
    fn get_unit_align(&self, align: Align, memory_bits: u32, mask: Option<Value>) -> Align {
        let is_by_lane = mask.is_some() || self.is_big_endian();
        if is_by_lane { align.at_offset((memory_bits / 8).into()) } else { align }.min(Align::WORD)
    }

    /// Loads the registers of a vector with the given `layout`.
    pub(super) fn emit_vector_load(
        &mut self,
        layout: &RegVector,
        (address, align): AlignedAddress,
        memory_bits: u32,
        mask: Option<Value>,
    ) -> Option<RegOperands> {
        let align = self.get_unit_align(align, memory_bits, mask);
        let (request, (bank, count)) = (
            self.get_access_request(layout, align, memory_bits, true)?.with_mask(mask),
            self.get_bank_and_count(layout),
        );
        let units = (0..count).map(|register_index| {
            let register_address = self.offset_address(
                address,
                register_index * get_bank_bits(bank) / 8 * memory_bits / layout.container_bits,
            );
            self.emit_request(InstRequest {
                args: [register_address][..].into(),
                ..request.clone()
            })
        });
        let units = units.collect::<Option<_>>()?;
        self.reinterpret_lanes(units, 8 * align.bytes(), memory_bits)
    }

    pub(super) fn emit_vector_store(
        &mut self,
        vector: &RegVector,
        (address, align): AlignedAddress,
        memory_bits: u32,
        mask: Option<Value>,
    ) -> Option<()> {
        let align = self.get_unit_align(align, memory_bits, mask);
        let request = self.get_access_request(vector, align, memory_bits, false)?.with_mask(mask);
        let units = self.reinterpret_lanes(vector.regs.clone(), memory_bits, 8 * align.bytes())?;
        (0..).zip(units).try_for_each(|(register_index, reg)| {
            let register_address = self.offset_address(
                address,
                register_index * get_bank_bits(reg.bank) / 8 * memory_bits / vector.container_bits,
            );
            self.emit_request_results(InstRequest {
                args: [reg, register_address][..].into(),
                ..request.clone()
            })
            .map(drop)
        })
    }

    /// Runs `emit`. If `access` is volatile, no later pass merges, moves or removes the loads and stores
    /// that it adds.
    fn with_access<R>(
        &mut self,
        access: MemoryFlags,
        emit: impl FnOnce(&mut Self) -> Option<R>,
    ) -> Option<R> {
        let before = self.ir.previous_inst(self.insert_point);
        let result = emit(self)?;
        let mut cursor = self.ir.previous_inst(self.insert_point).filter(|_| access.volatile);
        while let Some(value) = cursor.filter(|_| cursor != before) {
            if self.ir.op(value).is_machine_access() {
                self.ir.inst_mut(value).flags |= InstFlags::STRICT;
            }
            cursor = self.ir.previous_inst(value);
        }
        Some(result)
    }

    /// The predicate word for `mask`, if the target is Helium and `vector` is one Q register.
    fn get_predicate(&mut self, mask: Value, vector: &RegVector) -> Option<Value> {
        (self.is_helium && vector.lane_count * vector.container_bits == 128)
            .then(|| Some(self.get_vector(mask)?.regs[0].value))?
    }

    pub(super) fn lower_load(
        &mut self,
        value: Value,
        op: Op,
        operands: &[Value],
    ) -> Option<RegVector> {
        let ty = self.ir.ty(value);
        let mut vector =
            RegVector::empty(ty, self.get_container_bits(ty).filter(|_| lane_bits(ty) > 1)?);
        let signed = self.get_single_user(value).is_some_and(|user| self.ir.op(user) == Op::SExt);
        vector.signed = Some(signed);
        let bits = vector.lane_bits;
        let (regs, mask, passthrough) = match (op, operands) {
            (Op::Load(access), &[address]) if access.ordering == Ordering::NotAtomic => {
                vector.regs = match self.is_helium || vector.container_bits == bits {
                    true => self.with_access(access, |this| {
                        this.emit_vector_load(&vector, (address, access.align), bits, None)
                    })?,
                    false if self.is_big_endian() => return None,
                    false => [self.emit_short_vector_load(&vector, address, access)?][..].into(),
                };
                return Some(vector);
            }
            (Op::Intrinsic(Intrinsic::MaskedLoad(align)), &[address, mask, passthrough]) => {
                let mask = self.get_predicate(mask, &vector)?;
                (
                    self.emit_vector_load(&vector, (address, align), bits, Some(mask))?,
                    mask,
                    passthrough,
                )
            }
            (Op::Intrinsic(Intrinsic::MaskedGather(align)), &[addresses, mask, passthrough])
                if bits == 32 && align >= Align::WORD =>
            {
                let (mask, addresses) = (
                    self.get_predicate(mask, &vector)?,
                    self.get_canonical_vector(addresses)?.as_single_register()?,
                );
                (
                    self.emit_request_results(
                        InstRequest::new("vldrw.u32", &[addresses])
                            .with_imm(0)
                            .with_mask(Some(mask)),
                    )?,
                    mask,
                    passthrough,
                )
            }
            _ => return None,
        };
        // The inactive lanes of a load are zero.
        if matches!(self.ir.op(passthrough), Op::Zero | Op::Undef) {
            return Some(RegVector { regs, ..vector });
        }
        let passthrough = self.get_canonical_vector(passthrough)?.as_single_register()?;
        Some(vector.with_regs(self.emit_request_results(
            InstRequest::new("vpsel", &[regs[0], passthrough]).with_mask(Some(mask)),
        )?))
    }

    /// Neon loads less than a D register as a scalar, and then widens its lanes.
    fn emit_short_vector_load(
        &mut self,
        layout: &RegVector,
        address: Value,
        access: MemoryFlags,
    ) -> Option<RegOperand> {
        let int = self.emit(
            Op::Load(access),
            Type::Int((layout.lane_count * layout.lane_bits) as u16),
            &[address],
        );
        let word = self.convert_to_int(int, 32, false);
        let mut reg = RegOperand { splat: None, ..self.emit_vdup(word, 32, RegBank::Double)? };
        for size in [8, 16]
            .into_iter()
            .filter(|size| (layout.lane_bits..layout.container_bits).contains(size))
        {
            let name = format!("vmovl.{}{size}", get_sign_letter(layout.signed == Some(true)));
            reg = self.emit_named(name, &[reg])?.get_subreg(RegBank::Double, 0);
        }
        Some(reg)
    }

    fn emit_short_vector_store(
        &mut self,
        vector: &RegVector,
        address: Value,
        access: MemoryFlags,
    ) -> Option<()> {
        let mut reg = vector.as_single_register()?;
        for size in [32, 16]
            .into_iter()
            .filter(|&size| vector.lane_bits < size && size <= vector.container_bits)
        {
            let doubled = self.concat_d_registers(reg, reg)?;
            reg = self.emit_named(format!("vmovn.i{size}"), &[doubled])?;
        }
        let word = self.read_lane(reg, 32, 0, false)?;
        let int = self.convert_to_int(word, vector.lane_count * vector.lane_bits, false);
        self.emit(Op::Store(access), Type::Void, &[address, int]);
        Some(())
    }

    pub(super) fn lower_store(&mut self, op: Op, operands: &[Value]) -> Option<()> {
        let stored = operands[usize::from(matches!(op, Op::Store(_)))];
        // A vector that the legaliser scalarises is best stored as scalars too.
        let is_native = self.lowered.contains_key(&stored) || self.ir.op(stored).is_constant();
        self.get_container_bits(self.ir.ty(stored))
            .filter(|_| lane_bits(self.ir.ty(stored)) > 1)?;
        match (op, operands) {
            (Op::Store(access), &[address, _])
                if access.ordering == Ordering::NotAtomic && (is_native || access.volatile) =>
            {
                let current = self.get_vector(stored)?;
                let narrows =
                    self.is_helium && (current.lane_bits..=32).contains(&current.container_bits);
                let vector = if narrows { current } else { self.get_canonical_vector(stored)? };
                match self.is_helium || vector.container_bits == vector.lane_bits {
                    true => self.with_access(access, |this| {
                        this.emit_vector_store(
                            &vector,
                            (address, access.align),
                            vector.lane_bits,
                            None,
                        )
                    }),
                    false if self.is_big_endian() => None,
                    false => self.emit_short_vector_store(&vector, address, access),
                }
            }
            (Op::Intrinsic(Intrinsic::MaskedStore(align)), &[_, address, mask]) => {
                let vector = self.get_canonical_vector(stored)?;
                let mask = self.get_predicate(mask, &vector)?;
                self.emit_vector_store(&vector, (address, align), vector.lane_bits, Some(mask))
            }
            (Op::Intrinsic(Intrinsic::MaskedScatter(align)), &[_, addresses, mask])
                if align >= Align::WORD =>
            {
                let vector =
                    self.get_canonical_vector(stored).filter(|vector| vector.lane_bits == 32)?;
                let (mask, addresses) = (
                    self.get_predicate(mask, &vector)?,
                    self.get_canonical_vector(addresses)?.as_single_register()?,
                );
                self.emit_request_results(
                    InstRequest::new("vstrw.32", &[vector.regs[0], addresses])
                        .with_imm(0)
                        .with_mask(Some(mask)),
                )
                .map(drop)
            }
            _ => None,
        }
    }
}
