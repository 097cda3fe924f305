//! Counts the delay slots in MIPS objects, and those that hold a `nop`.

use std::path::PathBuf;

use anyhow::Result;

use crate::command::Command;
use crate::cpu::Cpu;

/// Returns the `requested_cpus` that have delay slots, or the default MIPS CPU if none does.
pub fn select_cpus(requested_cpus: &[&'static Cpu]) -> Result<Vec<&'static Cpu>> {
    let cpus: Vec<_> = requested_cpus.iter().copied().filter(|cpu| cpu.is_mips()).collect();
    Ok(if cpus.is_empty() { vec![Cpu::from_name("mips-little")?] } else { cpus })
}

pub struct DelaySlotCounts {
    pub total: f64,
    pub unfilled: f64,
}

impl DelaySlotCounts {
    pub fn count(objects: &[PathBuf]) -> Result<DelaySlotCounts> {
        let disassemble = Command::new("llvm-objdump-22").args(["-dz", "--no-show-raw-insn"]);
        let disassembly = String::from_utf8(disassemble.args(objects).run()?.stdout)?;
        let mnemonics: Vec<&str> =
            disassembly.lines().filter_map(|line| line.split('\t').nth(1)).collect();
        let has_delay_slot =
            |mnemonic: &str| mnemonic.starts_with(['b', 'j']) && !mnemonic.starts_with("break");
        let slots = mnemonics.windows(2).filter(|pair| has_delay_slot(pair[0])).map(|pair| pair[1]);
        let unfilled = slots.clone().filter(|slot| slot.starts_with("nop")).count();
        Ok(DelaySlotCounts { total: slots.count() as f64, unfilled: unfilled as f64 })
    }
}
