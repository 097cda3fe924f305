//! Checks that the addressing-mode legality queries of selection and frame lowering agree with the
//! encoder.

use halfword_mc::Reg;

use super::iter_subtargets;
use crate::isa::{
    self, Address, Features, Format, InstAccessors, Op, Shift, Subtarget, build, reg,
};
use crate::target_info::addressing::{
    get_max_index_shift, is_legal_offset, is_legal_sp_offset, is_legal_write_back_offset,
    is_narrow_offset,
};

fn get_memory_ops(subtarget: Subtarget) -> Vec<Op> {
    use Op::*;
    let mut ops = vec![Ldr, Ldrb, Ldrh, Ldrsb, Ldrsh, Str, Strb, Strh];
    if subtarget.has(Features::V5TE) && !subtarget.is_thumb1() {
        ops.extend([Ldrd, Strd]);
    }
    if subtarget.has_float_registers() {
        ops.extend([Vldr, Vstr]);
    }
    ops
}

fn get_access_size(subtarget: Subtarget, op: Op, address: Address) -> Option<u32> {
    let pair = [reg::R2, reg::R3].map(Reg::from);
    let inst = match op {
        Op::Ldrd => build::load_pair(op, pair, address),
        Op::Strd => build::strd(pair, address),
        Op::Vldr => build::load(op, reg::s(0).into(), address).with_format(Format::F32),
        Op::Vstr => build::store(op, reg::s(0).into(), address).with_format(Format::F32),
        Op::Str | Op::Strb | Op::Strh => build::store(op, pair[0], address),
        _ => build::load(op, pair[0], address),
    };
    isa::get_encoded_size(&inst, subtarget)
}

#[test]
fn offset_is_legal_iff_encodable() {
    let edges = [0, 32, 64, 128, 256, 512, 1024, 4096, 1 << 16, i32::MIN];
    let neighbors =
        edges.into_iter().flat_map(|edge| (-5..=5).map(move |delta| edge.wrapping_add(delta)));
    let offsets: Vec<i32> = neighbors.flat_map(|offset| [offset, offset.wrapping_neg()]).collect();
    let base = Reg::from(reg::R0);
    for (name, subtarget) in iter_subtargets() {
        for (op, &offset) in get_memory_ops(subtarget)
            .into_iter()
            .flat_map(|op| offsets.iter().map(move |candidate| (op, candidate)))
        {
            let (plain, case) = (Address::offset(base, offset), (&name, op, offset));
            let encodes = |address| get_access_size(subtarget, op, address).is_some();
            assert_eq!(is_legal_offset(subtarget, op, offset), encodes(plain), "{case:?}");
            let on_stack = Address::offset(reg::SP.into(), offset);
            assert_eq!(is_legal_sp_offset(subtarget, op, offset), encodes(on_stack), "{case:?}");
            for indexed in [plain.pre_indexed(base), plain.post_indexed(base)] {
                assert_eq!(
                    is_legal_write_back_offset(subtarget, op, offset),
                    encodes(indexed),
                    "{case:?}"
                );
            }
            if subtarget.is_thumb() {
                assert_eq!(
                    is_narrow_offset(op, offset),
                    get_access_size(subtarget, op, plain) == Some(2),
                    "{case:?}"
                );
            }
        }
    }
}

#[test]
fn every_allowed_shift_of_an_index_has_an_encoding() {
    for (name, subtarget) in iter_subtargets() {
        for op in get_memory_ops(subtarget) {
            let Some(max_shift) = get_max_index_shift(subtarget, op) else { continue };
            for amount in 0..32 {
                let address = Address::indexed(reg::R0.into(), reg::R1.into(), Shift::lsl(amount));
                let encodes = get_access_size(subtarget, op, address).is_some();
                assert_eq!(u32::from(amount) <= max_shift, encodes, "{name}: {op:?} by {amount}");
            }
        }
    }
}
