//! Emulates the instructions that layout emits. Its decoder is independent of the instruction
//! table.

/// What `r2` holds at the start of each block. Other registers start as zero, and `Z` is always set.
pub const TABLE_INDEX: u32 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// An `svc` with this number.
    Block(usize),
    Literal(u64),
}

struct Emulator<'a> {
    bytes: &'a [u8],
    /// During an instruction, `registers[15]` is the value that it reads from `pc`.
    registers: [u32; 16],
    next_pc: u32,
    events: Vec<Event>,
}

/// Executes `bytes` up to `bx lr` and returns the events, or `None` on an unknown instruction or at
/// the step limit.
pub fn run(bytes: &[u8], is_thumb: bool) -> Option<Vec<Event>> {
    let mut emulator = Emulator { bytes, registers: [0; 16], next_pc: 0, events: Vec::new() };
    let (inst_size, exit) = if is_thumb { (2, 0x4770) } else { (4, 0xe12f_ff1e) };
    for _ in 0..100_000 {
        emulator.registers[15] = emulator.next_pc + 2 * inst_size;
        match emulator.fetch(inst_size)? {
            bits if bits == exit => return Some(emulator.events),
            bits if !is_thumb => emulator.execute_a32(bits)?,
            first @ 0xe800.. => {
                let second = emulator.fetch(2)?;
                emulator.execute_thumb32(first, second)?
            }
            bits => emulator.execute_thumb16(bits)?,
        }
    }
    None
}

fn sign_extend(bits: u32, width: u32) -> u32 {
    ((bits << (32 - width)) as i32 >> (32 - width)) as u32
}

impl Emulator<'_> {
    fn read_memory(&self, address: u32, size: u32) -> Option<u64> {
        let bytes = self.bytes.get(address as usize..)?.get(..size as usize)?;
        let value = bytes.iter().rfold(0, |value, &byte| value << 8 | u64::from(byte));
        address.is_multiple_of(size.min(4)).then_some(value)
    }

    fn fetch(&mut self, size: u32) -> Option<u32> {
        self.next_pc += size;
        Some(self.read_memory(self.next_pc - size, size)? as u32)
    }

    fn get_register(&self, number: u32) -> u32 {
        self.registers[number as usize]
    }

    fn set_register(&mut self, number: u32, value: u32) {
        *if number == 15 { &mut self.next_pc } else { &mut self.registers[number as usize] } =
            value;
    }

    fn execute_branch(&mut self, cond: u32, distance: u32) {
        if cond != 1 {
            self.next_pc = self.get_register(15).wrapping_add(distance);
        }
    }

    fn enter_block(&mut self, block: u32) {
        self.registers[2] = TABLE_INDEX;
        self.events.push(Event::Block(block as usize));
    }

    /// Bit 23 of `bits` says whether the distance is added.
    fn load_literal(&mut self, bits: u32, distance: u32, size: u32) -> Option<()> {
        let distance = if bits >> 23 & 1 == 1 { distance } else { distance.wrapping_neg() };
        let value = self.read_memory((self.get_register(15) & !3).wrapping_add(distance), size)?;
        self.events.push(Event::Literal(value));
        Some(())
    }

    /// `ldr` and `vldr` from the program counter, which both instruction sets lay out alike.
    fn execute_wide_literal_load(&mut self, bits: u32) -> Option<()> {
        match bits & 0xff7f_0000 {
            0xf85f_0000 | 0xe51f_0000 => self.load_literal(bits, bits & 0xfff, 4),
            0xed1f_0000 => self.load_literal(bits, 4 * (bits & 0xff), 4 << (bits >> 8 & 1)),
            _ => None,
        }
    }

    fn execute_thumb16(&mut self, bits: u32) -> Option<()> {
        let (result, source, imm5) = (bits & 7, self.get_register(bits >> 3 & 7), bits >> 6 & 31);
        match bits {
            // `nop`, `mov r8, r8` and `cmp r1, #0`.
            0xbf00 | 0x46c0 | 0x2900 => {}
            0x0001..0x0800 => self.set_register(result, source << imm5),
            0x4400..0x4500 => {
                let result = bits >> 4 & 8 | result;
                self.set_register(
                    result,
                    self.get_register(result).wrapping_add(self.get_register(bits >> 3 & 15)),
                )
            }
            0x4800..0x5000 => self.load_literal(1 << 23, 4 * (bits & 0xff), 4)?,
            0x6800..0x7000 => {
                self.set_register(result, self.read_memory(source + 4 * imm5, 4)? as u32)
            }
            0x7800..0x8000 => self.set_register(result, self.read_memory(source + imm5, 1)? as u32),
            0x8800..0x9000 => {
                self.set_register(result, self.read_memory(source + 2 * imm5, 2)? as u32)
            }
            _ if bits & 0xf507 == 0xb101 => {
                self.execute_branch(bits >> 11 & 1, bits >> 3 & 0x40 | bits >> 2 & 0x3e)
            }
            0xd000..0xd200 => self.execute_branch(bits >> 8 & 1, sign_extend(bits << 1, 9)),
            0xdf00..0xe000 => self.enter_block(bits & 0xff),
            0xe000..0xe800 => self.execute_branch(14, sign_extend(bits << 1, 12)),
            _ => return None,
        }
        Some(())
    }

    fn execute_thumb32(&mut self, first: u32, second: u32) -> Option<()> {
        let (sign, j1, j2) = (first >> 10 & 1, second >> 13 & 1, second >> 11 & 1);
        let low = (second & 0x7ff) << 1;
        match (first, second & 0xd000) {
            (0xe8df, 0xd000) => {
                let size = 1 + (second >> 4 & 1);
                let entry = self.get_register(15) + size * self.get_register(second & 15);
                self.execute_branch(14, 2 * self.read_memory(entry, size)? as u32)
            }
            (0xf000..0xf800, 0x8000) => {
                let high = sign << 8 | j2 << 7 | j1 << 6 | first & 0x3f;
                self.execute_branch(first >> 6 & 15, sign_extend(high << 12 | low, 21))
            }
            // `b.w` and `bl`.
            (0xf000..0xf800, 0x9000 | 0xd000) => {
                let high =
                    sign << 12 | (j1 ^ sign ^ 1) << 11 | (j2 ^ sign ^ 1) << 10 | first & 0x3ff;
                self.execute_branch(14, sign_extend(high << 12 | low, 25))
            }
            _ => self.execute_wide_literal_load(first << 16 | second)?,
        }
        Some(())
    }

    fn execute_a32(&mut self, bits: u32) -> Option<()> {
        match bits {
            // `nop` and `mov r0, r0`.
            0xe320_f000 | 0xe1a0_0000 => {}
            // `add pc, pc, r2, lsl #2`.
            0xe08f_f102 => self.execute_branch(14, 4 * self.get_register(2)),
            0xef00_0000..0xf000_0000 => self.enter_block(bits & 0xff),
            _ if bits >> 24 & 15 == 0xa => {
                self.execute_branch(bits >> 28, sign_extend(bits << 2, 26))
            }
            _ => self.execute_wide_literal_load(bits)?,
        }
        Some(())
    }
}
