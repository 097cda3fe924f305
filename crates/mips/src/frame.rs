//! Frame lowering. From high addresses to low, a frame holds:
//!
//! 1. callee-saved floating-point registers, then callee-saved general registers;
//! 2. locals and spill slots, the most frequently accessed lowest;
//! 3. outgoing arguments.
//!
//! The *upper part* is the whole frame if its size fits in a 16-bit offset, and otherwise only the
//! saved registers. The frame pointer points to the bottom of the upper part. After the prologue,
//! only dynamic allocations move the stack pointer.

use halfword_codegen::Error;
use halfword_codegen::frame::{
    self, AddressExpansion, CfiTarget, FrameAddress, FrameEffect, FrameGeometry, FrameInstrInfo,
    FrameLowering, FrameRequirements, FrameShape, LocalsLayout,
};
use halfword_codegen::mir::StackUsage;
use halfword_codegen::regalloc::Target;
use halfword_ir as ir;
use halfword_mc::{Imm, PhysReg, Reg, RegUnitSet};

use crate::abi::STACK_ALIGN;
use crate::function_context::FunctionContext;
use crate::instr_info::{Function, MipsInstrInfo, MirInst};
use crate::isa::reg::{self, AT, FP, RegBank, SP};
use crate::isa::{Inst, Op, Opcode, build, fits_signed};

/// Holds the post-prologue stack pointer in a realigned frame that has dynamic allocations.
const BASE_POINTER: PhysReg = reg::S7;

/// Frame properties that must be decided before instruction selection, because they reserve
/// registers.
#[derive(Clone)]
pub struct FrameInfo {
    pub requirements: FrameRequirements,
    pub has_dynamic_alloca: bool,
    pub reserved: RegUnitSet,
}

impl FrameInfo {
    pub fn new(
        function_context: &FunctionContext,
        function: &ir::Function,
    ) -> Result<FrameInfo, Error> {
        let attributes = &function_context.decl.attributes;
        if attributes.get("interrupt").is_some() {
            return Err(Error::unsupported("an interrupt handler for MIPS"));
        }
        let forced_align = attributes.stack_align.filter(|&align| align > STACK_ALIGN);
        let (context, decl) = (function_context.context, function_context.decl);
        let requirements =
            FrameRequirements::compute(context, decl, function, STACK_ALIGN, forced_align)?;
        let optional = [
            (!function_context.platform.is_pic).then_some(reg::GP),
            requirements.reserves_frame_pointer.then_some(FP),
            get_base_pointer(&requirements),
        ];
        let mut reserved = reg::collect_units([reg::ZERO, AT, reg::K0, reg::K1, SP])
            | reg::collect_units(optional.into_iter().flatten());
        if requirements.is_register_stressed {
            let general = (8..16).chain(18..25).map(|number| RegBank::General.register(number));
            let floats = (4..12).chain(22..32).map(|number| RegBank::Double.register(number));
            reserved |= reg::collect_units(general.chain(floats));
        }
        Ok(FrameInfo {
            requirements,
            has_dynamic_alloca: requirements.has_dynamic_alloca,
            reserved,
        })
    }

    /// Returns the base registers for frame accesses, other than the stack pointer.
    pub fn get_frame_base_registers(&self) -> RegUnitSet {
        let frame_pointer = self.requirements.has_frame_pointer.then_some(FP);
        reg::collect_units(frame_pointer.into_iter().chain(get_base_pointer(&self.requirements)))
    }
}

fn get_base_pointer(requirements: &FrameRequirements) -> Option<PhysReg> {
    (requirements.has_dynamic_alloca && requirements.realign.is_some()).then_some(BASE_POINTER)
}

#[derive(Default)]
pub struct FrameLayout {
    saved: RegUnitSet,
    upper_size: u32,
    pub shape: FrameShape,
    pub stack: StackUsage,
    /// The function starts by computing `$gp` from its own address.
    pub computes_global_pointer: bool,
}

impl FrameLayout {
    /// Yields each saved register with the distance of its slot below the top of the frame.
    fn iter_saved_registers(&self) -> impl Iterator<Item = (PhysReg, u32)> + use<> {
        let mut saved: Vec<PhysReg> = reg::iter_registers(self.saved).collect();
        saved.reverse();
        saved.into_iter().scan(0, |depth, saved| {
            *depth += if RegBank::of(saved) == RegBank::General { 4 } else { 8 };
            Some((saved, *depth))
        })
    }
}

/// Lays out the frame, eliminates frame indices, and inserts the prologue and epilogues. `written`
/// is the set of register units that the allocator reported as written.
pub fn lower_frame(
    function: &mut Function,
    instr_info: &MipsInstrInfo,
    frame_info: &FrameInfo,
    written: RegUnitSet,
) -> FrameLayout {
    let requirements = &frame_info.requirements;
    let saved = if requirements.is_naked {
        RegUnitSet::EMPTY
    } else {
        written & instr_info.get_callee_saved_units() | frame_info.get_frame_base_registers()
    };
    let mut layout = FrameLayout { saved, ..FrameLayout::default() };
    let locals = LocalsLayout::assign_frame_offsets(function);
    let save_area_size =
        layout.iter_saved_registers().last().map_or(0, |(_, depth)| depth.next_multiple_of(8));
    let locals_size = locals.end.next_multiple_of(8);
    let size = save_area_size + locals_size;
    let frame_pointer = requirements.has_frame_pointer.then_some(FP);
    layout.shape = FrameShape { frame_pointer, size, locals: locals_size };
    layout.upper_size = if fits_signed(size as i32) { size } else { save_area_size };
    let geometry = FrameGeometry {
        requirements,
        locals: &locals,
        size,
        entry_align: STACK_ALIGN,
        saved,
        frame_pointer: frame_pointer.map(|pointer| (pointer, layout.upper_size)),
        base_pointer: get_base_pointer(requirements),
    };
    let mut target = MipsFrameLowering { requirements, layout: &layout };
    layout.stack = frame::lower_frame(function, instr_info, geometry, &mut target).stack;
    frame::add_exit_uses(function, instr_info.get_callee_saved_units());
    layout
}

impl FrameInstrInfo for MipsInstrInfo {
    const STACK_POINTER: PhysReg = SP;

    fn is_inline_asm(&self, inst: &Inst) -> bool {
        inst.op.op == Op::InlineAsm
    }

    #[inline]
    fn visit_frame_effects(&self, inst: &Inst, mut visit: impl FnMut(FrameEffect)) {
        let [to, from, second] = [inst.defs[0], inst.uses[0], inst.uses[1]].map(Reg::as_physical);
        // The CFA is only ever computed from `$sp` or `$fp`.
        visit(match (inst.op.op, to, from, second, inst.imm) {
            (Op::Addiu, Some(SP), Some(from), _, Imm::Int(amount)) => {
                FrameEffect::Add { to: SP, from, amount }
            }
            (Op::Move, Some(to @ (SP | FP)), Some(from @ (SP | FP)), ..) => {
                FrameEffect::Add { to, from, amount: 0 }
            }
            (Op::Addu, Some(SP), Some(SP), Some(AT), _) => FrameEffect::AdjustByLocals,
            (Op::Sw | Op::Sdc1, _, Some(from), Some(SP), Imm::Int(offset)) => {
                FrameEffect::Store { from, offset }
            }
            (Op::Lw | Op::Ldc1, Some(to), Some(SP), _, Imm::Int(offset)) => {
                FrameEffect::Load { to, offset }
            }
            _ => return,
        });
    }
}

impl CfiTarget for MipsInstrInfo {
    fn preserved_registers(&self) -> &'static [PhysReg] {
        const fn double(number: u8) -> PhysReg {
            RegBank::Double.register(number)
        }
        #[rustfmt::skip]
        const ALL: &[PhysReg] = &[
            reg::RA, FP, PhysReg(23), PhysReg(22), PhysReg(21), PhysReg(20), PhysReg(19),
            PhysReg(18), PhysReg(17), PhysReg(16),
            double(30), double(28), double(26), double(24), double(22), double(20),
        ];
        ALL
    }

    fn count_dwarf_registers(&self, reg: PhysReg) -> u16 {
        if RegBank::of(reg) == RegBank::Double { 2 } else { 1 }
    }
}

struct MipsFrameLowering<'a> {
    requirements: &'a FrameRequirements,
    layout: &'a FrameLayout,
}

/// Returns the instructions that add `bytes`, of any magnitude, to the stack pointer.
fn build_stack_adjustment(bytes: i32) -> impl Iterator<Item = Inst> {
    let (load, add) = match fits_signed(bytes) {
        true => (Default::default(), build::immediate(Op::Addiu, SP, SP, bytes)),
        false => (build::load_word(AT.into(), bytes), build::binary(Op::Addu, SP, SP, AT)),
    };
    load.into_iter().chain((bytes != 0).then_some(add))
}

impl FrameLowering<Opcode> for MipsFrameLowering<'_> {
    /// Accepts every offset: [`expand`](crate::expand) splits one that is out of range, using `$at`.
    fn fold_address(
        &self,
        inst: &Inst,
        address: FrameAddress,
    ) -> Result<Inst, &dyn AddressExpansion<Opcode>> {
        let op = if inst.op.op == Op::FrameAddress { Op::Addiu.into() } else { inst.op };
        let mut folded = Inst { op, imm: Imm::Int(address.offset), ..*inst };
        folded.uses[inst.op.op.encoding().get_base_index()] = address.base.into();
        Ok(folded)
    }

    fn build_prologue(&mut self, _: &mut Function) -> Vec<MirInst> {
        let (upper_size, size) = (self.layout.upper_size, self.layout.shape.size);
        let mut insts: Vec<Inst> = build_stack_adjustment(-(upper_size as i32)).collect();
        insts.extend(self.layout.iter_saved_registers().map(|(saved, depth)| {
            let op = if RegBank::of(saved) == RegBank::General { Op::Sw } else { Op::Sdc1 };
            build::store(op, saved, SP, Imm::Int((upper_size - depth) as i32))
        }));
        if self.requirements.has_frame_pointer {
            insts.push(build::unary(Op::Move, FP, SP));
        }
        insts.extend(build_stack_adjustment(upper_size as i32 - size as i32));
        if let Some(align) = self.requirements.realign {
            let clear = build::bit_field(Op::Ins, SP.into(), Reg::NONE, 0, align.log2().into());
            insts.push(build::tie_destination(SP.into(), clear));
        }
        insts.extend(
            get_base_pointer(self.requirements).map(|base| build::unary(Op::Move, base, SP)),
        );
        insts.into_iter().map(MirInst::from).collect()
    }

    fn build_epilogue(&self, _: &mut Function, exit: MirInst) -> Vec<MirInst> {
        let (upper_size, size) = (self.layout.upper_size, self.layout.shape.size);
        let mut insts: Vec<Inst> = match self.requirements.has_frame_pointer {
            true => vec![build::unary(Op::Move, SP, FP)],
            false => build_stack_adjustment((size - upper_size) as i32).collect(),
        };
        insts.extend(self.layout.iter_saved_registers().map(|(saved, depth)| {
            let op = if RegBank::of(saved) == RegBank::General { Op::Lw } else { Op::Ldc1 };
            build::immediate(op, saved, SP, (upper_size - depth) as i32)
        }));
        insts.extend(build_stack_adjustment(upper_size as i32));
        insts.into_iter().map(MirInst::from).chain([exit]).collect()
    }
}
