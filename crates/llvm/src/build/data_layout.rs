//! Reads a data layout string, such as `e-m:e-p:32:32-i64:64`.

use halfword_ir::{Align, DataLayout};

use crate::error::{Error, Result};

pub fn parse_data_layout(text: &[u8]) -> Result<DataLayout> {
    // LLVM's defaults for entries that the string omits.
    let mut layout = DataLayout {
        big_endian: false,
        pointer_bits: 64,
        int_alignments: vec![
            (8, Align::BYTE),
            (16, Align::HALFWORD),
            (32, Align::WORD),
            (64, Align::WORD),
        ],
        float_alignments: Vec::new(),
        vector_alignments: Vec::new(),
    };
    for entry in String::from_utf8_lossy(text).split('-') {
        apply_entry(&mut layout, entry)
            .ok_or_else(|| Error::unsupported(format_args!("the data layout entry `{entry}`")))?;
    }
    Ok(layout)
}

fn apply_entry(layout: &mut DataLayout, entry: &str) -> Option<()> {
    let (kind, fields) = entry.split_at_checked(1)?;
    let mut numbers = fields.split(':').map(|field| field.parse::<u32>().ok());
    let table = match kind {
        "e" | "E" => {
            layout.big_endian = kind == "E";
            return Some(());
        }
        "p" => {
            let address_space = numbers.next()?.unwrap_or(0);
            if address_space == 0 {
                layout.pointer_bits =
                    numbers.next()?.filter(|bits| matches!(bits, 16 | 32 | 64))?;
                return numbers.next()?.filter(|&align| align == layout.pointer_bits).map(drop);
            }
            return Some(());
        }
        // Aggregates are aligned only as their members are.
        "a" => return numbers.nth(1)?.filter(|&align| align <= 8).map(drop),
        "i" => &mut layout.int_alignments,
        "f" => &mut layout.float_alignments,
        "v" if !fields.starts_with('e') => &mut layout.vector_alignments,
        // The other entries do not affect member offsets.
        _ => return Some(()),
    };
    let bits = numbers.next()??;
    // Strings and data arrays are assumed to have no padding, so reject over-aligned element types.
    let natural = bits.div_ceil(8).next_power_of_two();
    let align =
        Align::new(u64::from(numbers.next()?? / 8)).filter(|parsed| parsed.bytes() <= natural)?;
    match table.binary_search_by_key(&bits, |entry| entry.0) {
        Ok(index) => table[index].1 = align,
        Err(index) => table.insert(index, (bits, align)),
    }
    Some(())
}
