//! A volatile access that one instruction can make is not split, merged or removed.

use crate::{compile_ir, parse_instructions};

/// The mnemonics of the loads and stores for two volatile loads and two volatile stores of `ty`.
fn get_accesses(ty: &str, align: u32, options: &str) -> Vec<String> {
    let module = format!(
        "define void @copy(ptr %from, ptr %to) nounwind {{
           %unused = load volatile {ty}, ptr %from, align {align}
           %value = load volatile {ty}, ptr %from, align {align}
           store volatile {ty} %value, ptr %to, align {align}
           store volatile {ty} %value, ptr %to, align {align}
           ret void
         }}"
    );
    let assembly = compile_ir(&module, options);
    let instructions = parse_instructions(&assembly);
    let accesses = instructions.iter().filter(|instruction| instruction.operands.contains('['));
    accesses.map(|instruction| instruction.mnemonic.split('.').next().unwrap().to_owned()).collect()
}

#[test]
fn vectors_are_accessed_whole() {
    let neon = "-mtriple=armv7a-linux-gnueabihf -mattr=+neon";
    let helium = "-mtriple=thumbv8.1m.main-none-eabihf -mcpu=cortex-m55";
    assert_eq!(get_accesses("<4 x i32>", 8, neon), ["vld1", "vld1", "vst1", "vst1"]);
    assert_eq!(get_accesses("<8 x i8>", 8, neon), ["vld1", "vld1", "vst1", "vst1"]);
    assert_eq!(get_accesses("<4 x float>", 8, helium), ["vldrw", "vldrw", "vstrw", "vstrw"]);
}

#[test]
fn word_aligned_doublewords_are_accessed_whole_from_armv7() {
    let armv7 = "-mtriple=thumbv7m-none-eabi -mattr=+strict-align";
    assert_eq!(get_accesses("i64", 4, armv7), ["ldrd", "ldrd", "strd", "strd"]);
    let accesses = get_accesses("i64", 4, "-mtriple=armv5te-none-eabi");
    assert_eq!(accesses, [["ldr"; 4], ["str"; 4]].concat());
}
