//! LEB128, the variable-length integer encoding of DWARF and build attributes.

use smallvec::SmallVec;

/// Encodes `value` in as few bytes as possible, but no fewer than `min_size`.
pub fn encode_leb128(mut value: i64, signed: bool, min_size: usize) -> SmallVec<[u8; 10]> {
    const CONTINUATION_BIT: u8 = 0x80;
    let mut bytes = SmallVec::new();
    loop {
        let low = value as u8 & !CONTINUATION_BIT;
        value = if signed { value >> 7 } else { (value as u64 >> 7) as i64 };
        let sign_extension = if signed && low & 0x40 != 0 { -1 } else { 0 };
        if value == sign_extension && bytes.len() + 1 >= min_size {
            bytes.push(low);
            return bytes;
        }
        bytes.push(low | CONTINUATION_BIT);
    }
}
