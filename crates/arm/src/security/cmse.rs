//! Transitions out of the secure state (CMSE): no register may leak a secret, and no secure value may
//! depend on the non-secure side preserving a register. `docs/cmse.md` lists the requirements.
//!
//! Before Armv8.1-M, registers are cleared by copying the branch target into them, since the
//! non-secure side already knows it.
//!
//! Unless a transition passes floats, its floating-point instructions are conditional on CONTROL.SFPA.
//! They would otherwise fault where the unit is disabled, and replace a non-secure caller's FPSCR.

use halfword_codegen::Error;
use halfword_codegen::context::ModuleContext;
use halfword_codegen::driver::get_symbol_info;
use halfword_codegen::mir::ImplicitOperands;
use halfword_mc::{Imm, Object, PhysReg, Reg, RegUnitSet};

use crate::abi::{CALLEE_SAVED, CORE_ARGUMENT_REGS};
use crate::function_context::is_secure_entry;
use crate::isa::reg::{LR, R4, R5, R12, RegBank, SP};
use crate::isa::{
    Address, Cond, Features, Format, Indexing, Inst, InstAccessors, Op, Subtarget, build, reg,
    system_registers,
};
use crate::select::{FPSCR, FPSCR_LOOP_LANES};

/// `s0` to `s15`.
const FLOAT_ARGUMENTS: RegUnitSet = RegUnitSet(0xffff_0000);
/// `s16` to `s31`, and their size in bytes.
const CALLEE_SAVED_FLOATS: RegUnitSet = RegUnitSet(CALLEE_SAVED.0 & reg::FLOAT_UNITS.0);
const CALLEE_SAVED_FLOAT_BYTES: i32 = 64;
/// The bytes that `vlstm` may write: 32 registers, the FPSCR and a further word.
const FLOAT_CONTEXT_BYTES: i32 = 136;
/// The CONTROL bit that is set while the floating-point registers hold secure state.
const CONTROL_SFPA: i32 = 1 << 3;
/// The size of FPCXTNS in the frame of an Armv8.1-M entry function.
pub const CALLER_CONTEXT_BYTES: u32 = 4;

/// Defines the `__acle_se_` alias of each entry function, from which the linker creates its secure
/// gateway veneer.
pub fn define_entry_aliases(context: &ModuleContext, object: &mut Object) -> Result<(), Error> {
    for (id, global) in &context.module.globals {
        if global.is_defined() && global.as_function().is_some_and(is_secure_entry) {
            let symbol = context.symbol(id);
            let alias =
                context.names.intern(&[b"__acle_se_", context.names.get_name(symbol)].concat());
            object.define_alias(alias, get_symbol_info(global), symbol, 0)?;
        }
    }
    Ok(())
}

/// Clears the core registers in `cleared`, and the flags. `public_reg` holds a non-secret value and
/// is preserved.
fn clear_core_regs(
    insts: &mut Vec<Inst>,
    subtarget: Subtarget,
    cleared: RegUnitSet,
    public_reg: PhysReg,
) {
    if subtarget.has(Features::V8_1M_MAINLINE) {
        return insts.push(build::inst(
            Op::ClrmFlags,
            [],
            [],
            build::register_list(cleared - reg::get_units(public_reg)),
        ));
    }
    insts.extend(
        RegBank::Core
            .iter_registers(cleared - reg::get_units(public_reg))
            .map(|cleared| build::mov(cleared.into(), Reg::from(public_reg))),
    );
    let flags = if subtarget.has(Features::DSP) { "apsr_nzcvqg" } else { "apsr_nzcvq" };
    insts.push(system_registers::write_m_profile(flags, public_reg));
}

/// Clears the S registers in `cleared` and, from Armv8.1-M, Helium's predicate.
fn clear_floats(
    insts: &mut Vec<Inst>,
    subtarget: Subtarget,
    cleared: RegUnitSet,
    public_reg: PhysReg,
) {
    if subtarget.has(Features::V8_1M_MAINLINE) {
        let singles: Vec<PhysReg> = RegBank::Single.iter_registers(cleared).collect();
        let clear = |list: Imm| build::inst(Op::Vscclrm, [], [], list);
        let runs = singles.chunk_by(|low, high| low.0 + 1 == high.0);
        insts.extend(runs.map(|run| {
            clear(build::register_list(reg::collect_units(run.iter().copied())))
                .with_format(Format::F32)
        }));
        insts.extend(singles.is_empty().then(|| clear(Imm::None)));
    } else {
        let doubles = reg::collect_units(RegBank::Double.iter_registers(cleared));
        let overwrite =
            |double: PhysReg| build::double_from_core(double.into(), [public_reg.into(); 2]);
        insts.extend(RegBank::Double.iter_registers(doubles).map(overwrite));
        let overwrite = |single: PhysReg| build::single_from_core(single.into(), public_reg.into());
        insts.extend(RegBank::Single.iter_registers(cleared - doubles).map(overwrite));
    }
}

/// Clears the FPSCR, whose value is in `fpscr`, and clobbers that register. Before Armv8.1-M the two
/// states share the control bits, so only the flags are cleared.
fn clear_fpscr(insts: &mut Vec<Inst>, subtarget: Subtarget, fpscr: PhysReg) {
    let fpscr = fpscr.into();
    if subtarget.has(Features::V8_1M_MAINLINE) {
        insts.push(build::alu(Op::And, fpscr, fpscr, FPSCR_LOOP_LANES));
    } else {
        insts.extend([0x9f, 0xf << 28].map(|flags: i32| build::alu(Op::Bic, fpscr, fpscr, flags)));
    }
    insts.push(build::write_system_register(Op::Vmsr, FPSCR, fpscr));
}

/// Reads CONTROL into `control`, and sets `ne` if there is a secure floating-point context.
fn test_secure_context(insts: &mut Vec<Inst>, control: PhysReg) {
    insts.extend([
        system_registers::read_m_profile("control", control),
        build::compare(Op::Tst, control.into(), CONTROL_SFPA),
    ]);
}

fn predicate_all(insts: &mut [Inst], cond: Cond) {
    insts.iter_mut().for_each(|inst| inst.op.cond = cond);
}

/// Pushes (`bytes` < 0) or pops a floating-point context register, by its store or load `op`.
fn transfer_context(op: Op, bytes: i32) -> Inst {
    let indexing = if bytes < 0 { Indexing::Pre } else { Indexing::Post };
    let address =
        Address { indexing, updated_base: SP.into(), ..Address::offset(SP.into(), bytes) };
    build::nullary(op).with_address(address)
}

fn adjust_stack(op: Op, bytes: i32) -> Inst {
    build::alu(op, SP.into(), SP.into(), bytes)
}

/// Saves the caller's FPSCR in an Armv8.1-M entry function. It must precede every floating-point
/// instruction, and is valid without a floating-point unit.
pub fn save_caller_context() -> Inst {
    transfer_context(Op::VstrFpcxtns, -(CALLER_CONTEXT_BYTES as i32))
}

/// Clears the floating-point registers that are not among `results`, and undoes [`save_caller_context`].
pub fn restore_caller_context(insts: &mut Vec<Inst>, subtarget: Subtarget, results: RegUnitSet) {
    clear_floats(insts, subtarget, FLOAT_ARGUMENTS - results, LR);
    insts.push(transfer_context(Op::VldrFpcxtns, CALLER_CONTEXT_BYTES as i32));
}

/// Clears the registers that an entry function neither returns in `results` nor restores, and
/// returns those that it wrote. From Armv8.1-M, [`restore_caller_context`] has cleared the
/// floating-point registers.
pub fn clear_for_return(
    insts: &mut Vec<Inst>,
    subtarget: Subtarget,
    results: RegUnitSet,
) -> RegUnitSet {
    let mut cleared = (CORE_ARGUMENT_REGS | reg::get_units(R12)) - results;
    if subtarget.has(Features::V8_1M_MAINLINE) {
        cleared |= FLOAT_ARGUMENTS - results;
    } else if subtarget.has_float_registers() {
        let cond = if results.overlaps(FLOAT_ARGUMENTS) { Cond::Al } else { Cond::Ne };
        if cond != Cond::Al {
            test_secure_context(insts, R12);
        }
        let start = insts.len();
        clear_floats(insts, subtarget, FLOAT_ARGUMENTS - results, LR);
        insts.push(build::read_system_register(Op::Vmrs, R12.into(), FPSCR));
        clear_fpscr(insts, subtarget, R12);
        predicate_all(&mut insts[start..], cond);
        cleared |= FLOAT_ARGUMENTS;
    }
    clear_core_regs(insts, subtarget, cleared & reg::CORE_UNITS, LR);
    cleared
}

/// On some cores an interrupted `vlldm` exposes secure registers to a non-secure handler, unless a
/// floating-point instruction precedes it (CVE-2021-35465). Emits one that executes if a secure
/// floating-point context is active.
fn emit_vlldm_workaround(insts: &mut Vec<Inst>, subtarget: Subtarget) {
    /// The operands of the `cdp` that is encoded as `vmov.f32 s0, s0`.
    const MOVE_AS_CDP: [u8; 6] = [10, 11, 0, 0, 0, 2];
    if subtarget.has(Features::V8_1M_MAINLINE) {
        return insts.push(build::nullary(Op::Vscclrm));
    }
    test_secure_context(insts, R4);
    // Soft-float code needs the instruction too, as it may be linked with code that uses the unit.
    let no_operation = match subtarget.has_float_registers() {
        true => build::float_unary(Op::Vmov, Format::F32, reg::s(0).into(), reg::s(0).into()),
        false => build::inst(Op::Cdp, [], [], build::pack_coprocessor_operands(&MOVE_AS_CDP, 0)),
    };
    insts.push(no_operation.with_cond(Cond::Ne));
}

/// Saves `s16` to `s31` and the FPSCR, and clears all but the `arguments`, under `cond`. `vlstm` does
/// not suffice: it saves only `s0` to `s15`, and clears nothing, unless FPCCR.TS is set.
fn save_floats(insts: &mut Vec<Inst>, subtarget: Subtarget, arguments: RegUnitSet, cond: Cond) {
    let cleared = (FLOAT_ARGUMENTS - arguments) | CALLEE_SAVED_FLOATS;
    if cond == Cond::Al {
        insts.push(build::vpush(Format::F64, CALLEE_SAVED_FLOATS));
        if subtarget.has(Features::V8_1M_MAINLINE) {
            clear_floats(insts, subtarget, cleared, R12);
            return insts.push(transfer_context(Op::VstrFpcxts, -8));
        }
    } else {
        let store = build::load_store_multiple(Op::Vstm, SP.into(), Reg::NONE, CALLEE_SAVED_FLOATS);
        insts.push(adjust_stack(Op::Sub, CALLEE_SAVED_FLOAT_BYTES));
        test_secure_context(insts, R4);
        insts.push(store.with_format(Format::F64).with_cond(cond));
    }
    insts.push(build::read_system_register(Op::Vmrs, R5.into(), FPSCR).with_cond(cond));
    insts.push(build::push(reg::collect_units([R4, R5])));
    let start = insts.len();
    clear_floats(insts, subtarget, cleared, R12);
    clear_fpscr(insts, subtarget, R5);
    predicate_all(&mut insts[start..], cond);
}

/// Undoes [`save_floats`]. Preserves `s0` to `s15`, which hold any results.
fn restore_floats(insts: &mut Vec<Inst>, subtarget: Subtarget, cond: Cond) {
    let pop_status = build::pop(reg::collect_units([R4, R5]));
    let write_fpscr = build::write_system_register(Op::Vmsr, FPSCR, R5.into()).with_cond(cond);
    if cond == Cond::Al {
        match subtarget.has(Features::V8_1M_MAINLINE) {
            true => insts.push(transfer_context(Op::VldrFpcxts, 8)),
            false => insts.extend([pop_status, write_fpscr]),
        }
        return insts.push(build::vpop(Format::F64, CALLEE_SAVED_FLOATS));
    }
    let load = build::load_store_multiple(Op::Vldm, SP.into(), Reg::NONE, CALLEE_SAVED_FLOATS);
    insts.extend([
        pop_status,
        build::compare(Op::Tst, R4.into(), CONTROL_SFPA),
        load.with_format(Format::F64).with_cond(cond),
        write_fpscr,
        adjust_stack(Op::Add, CALLEE_SAVED_FLOAT_BYTES),
    ]);
}

/// Expands a call to the non-secure address in `r12`. The callee is not trusted to preserve any
/// register.
pub fn expand_non_secure_call(
    insts: &mut Vec<Inst>,
    subtarget: Subtarget,
    implicit: ImplicitOperands,
) {
    let (low, high) = (CALLEE_SAVED & reg::LOW_UNITS, RegUnitSet(0x0f00));
    let clear_and_call = |insts: &mut Vec<Inst>| {
        clear_core_regs(insts, subtarget, (CORE_ARGUMENT_REGS - implicit.uses) | low | high, R12);
        insts.push(build::branch_indirect(Op::Blxns, R12.into()));
    };
    if subtarget.is_thumb1() {
        let low_high_pairs = || {
            std::iter::zip(RegBank::Core.iter_registers(low), RegBank::Core.iter_registers(high))
                .map(|(low, high)| (Reg::from(low), Reg::from(high)))
        };
        insts.push(build::push(low));
        insts.extend(low_high_pairs().map(|(low, high)| build::mov(low, high)));
        insts.push(build::push(low));
        clear_and_call(insts);
        insts.push(build::pop(low));
        insts.extend(low_high_pairs().map(|(low, high)| build::mov(high, low)));
        return insts.push(build::pop(low));
    }

    let passes_floats = (implicit.uses | implicit.defs).overlaps(FLOAT_ARGUMENTS);
    let cond = if passes_floats { Cond::Al } else { Cond::Ne };
    insts.push(build::push(low | high));
    if subtarget.has_float_registers() {
        save_floats(insts, subtarget, implicit.uses, cond);
    }
    if passes_floats {
        clear_and_call(insts);
    } else {
        // `vlstm` ends the floating-point context, which a callee without access to the unit needs.
        let with_sp_operand = |op: Op| build::inst(op, [], [SP.into()], Imm::None);
        insts.extend([adjust_stack(Op::Sub, FLOAT_CONTEXT_BYTES), with_sp_operand(Op::Vlstm)]);
        clear_and_call(insts);
        if subtarget.has(Features::FIX_CMSE_CVE_2021_35465) {
            emit_vlldm_workaround(insts, subtarget);
        }
        insts.extend([with_sp_operand(Op::Vlldm), adjust_stack(Op::Add, FLOAT_CONTEXT_BYTES)]);
    }
    if subtarget.has_float_registers() {
        restore_floats(insts, subtarget, cond);
    }
    insts.push(build::pop(low | high));
}
