//! Calls into `core` and `compiler_builtins`. Arithmetic must agree with rustc's constant
//! evaluation. The C library starts the program, and supplies only output and exit.

#![no_std]

use core::fmt::{self, Write};
use core::hint::black_box;
use core::time::Duration;

unsafe extern "C" {
    safe fn putchar(character: i32) -> i32;
    safe fn exit(status: i32) -> !;
}

struct Console;

impl Write for Console {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        text.bytes().for_each(|byte| _ = putchar(byte.into()));
        Ok(())
    }
}

#[panic_handler]
fn on_panic(panic: &core::panic::PanicInfo) -> ! {
    let _ = writeln!(Console, "{panic}");
    exit(1)
}

/// The part of an expected text that has not been written yet.
struct Expected(&'static str);

impl Write for Expected {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0 = self.0.strip_prefix(text).ok_or(fmt::Error)?;
        Ok(())
    }
}

#[track_caller]
fn assert_formats(arguments: fmt::Arguments, text: &'static str) {
    let mut expected = Expected(text);
    assert!(expected.write_fmt(arguments).is_ok() && expected.0.is_empty(), "got {arguments}");
}

/// Checks each expression for every pair of the values.
macro_rules! assert_matches_const {
    ($values:expr, |$a:ident, $b:ident| $($result:ty = $expression:expr),+) => {$({
        const COUNT: usize = $values.len();
        static EXPECTED: [$result; COUNT * COUNT] = {
            let mut results = [0; COUNT * COUNT];
            let mut index = 0;
            while index < results.len() {
                let ($a, $b) = ($values[index / COUNT], $values[index % COUNT]);
                results[index] = $expression;
                index += 1;
            }
            results
        };
        for (index, &expected) in EXPECTED.iter().enumerate() {
            let ($a, $b) = black_box(($values[index / COUNT], $values[index % COUNT]));
            assert_eq!($expression, expected, "{} for {:?}", stringify!($expression), ($a, $b));
        }
    })+};
}

macro_rules! check_integers {
    ($($unsigned:ty, $signed:ty);+) => {$({
        const MAX: $unsigned = <$unsigned>::MAX;
        const VALUES: [$unsigned; 9] =
            [1, 3, 10, 0xffff, 0x9e37_79b9, MAX / 1_000_003, MAX / 3, MAX / 2 + 1, MAX - 6];
        assert_matches_const!(VALUES, |a, b|
            $unsigned = a / b,
            $unsigned = a % b,
            $unsigned = a.wrapping_mul(b),
            $unsigned = a.saturating_mul(b),
            $unsigned = a.wrapping_shl(b as u32) ^ b.wrapping_shr(a as u32),
            $signed = (a as $signed).wrapping_shr(b as u32),
            $signed = (a as $signed).wrapping_div(b as $signed),
            $signed = (a as $signed).wrapping_rem(b as $signed),
            u32 = a.leading_zeros() + (b.trailing_zeros() << 8) + (a.count_ones() << 16),
            u32 = (a as f32).to_bits() ^ (b as $signed as f32).to_bits().rotate_left(1),
            u64 = (a as f64).to_bits() ^ (b as $signed as f64).to_bits().rotate_left(1)
        );
    })+};
}

macro_rules! check_floats {
    ($($float:ty, $bits:ty);+) => {$({
        const TINY: $float = <$float>::MIN_POSITIVE;
        const VALUES: [$float; 9] =
            [1.0, -0.1, 3.75, -65_537.5, 5e9, -3e25, TINY, TINY / 7.0, <$float>::MAX];
        assert_matches_const!(VALUES, |a, b|
            $bits = (a + b).to_bits(),
            $bits = (a - b).to_bits(),
            $bits = (a * b).to_bits(),
            $bits = (a / b).to_bits(),
            $bits = (a % b).to_bits(),
            u8 = (a < b) as u8 + 2 * (a == b) as u8 + 4 * (a >= b) as u8,
            u64 = (a as f64).to_bits() ^ (b as f32).to_bits() as u64,
            u32 = a as u32 ^ b as i32 as u32,
            u64 = a as u64 ^ b as i64 as u64,
            u128 = a as u128 ^ b as i128 as u128
        );
    })+};
}

fn check_text() {
    assert_formats(format_args!("{:#x} {:+05}", black_box(u64::MAX >> 4), -42), "0xfffffffffffffff -0042");
    assert_formats(format_args!("{}", black_box(i128::MIN)), "-170141183460469231731687303715884105728");
    assert_formats(format_args!("{} {:e}", black_box(0.1) + 0.2, 5e-324), "0.30000000000000004 5e-324");
    assert_formats(format_args!("{:.25}", black_box(0.1_f32)), "0.1000000014901161193847656");
    assert_formats(format_args!("{:?}", black_box(Duration::new(3, 40_000))), "3.00004s");
    assert_formats(format_args!("{:?}|{:é^5}", black_box("a\n\u{301}"), 'x'), "\"a\\n\\u{301}\"|ééxéé");
    assert_formats(format_args!("{}", black_box('ß').to_uppercase()), "SS");
    assert_formats(format_args!("{:#?}", black_box(Some([1]))), "Some(\n    [\n        1,\n    ],\n)");

    assert_eq!(black_box("2.2250738585072011e-308").parse(), Ok(2.2250738585072011e-308));
    assert_eq!(black_box("9007199254740993.00000000000000000001").parse(), Ok(9007199254740994.0));
    assert_eq!(black_box("fe80::1").parse(), Ok(core::net::Ipv6Addr::from(0xfe80 << 112 | 1)));
    assert_eq!(black_box("one needle, two needles").rfind("needle"), Some(16));
    assert_eq!(str::from_utf8(black_box(b"caf\xc3\xa9\xff")).unwrap_err().valid_up_to(), 5);
}

fn check_memory() {
    let pattern = |index: usize| (index * 37 + 11) as u8;
    for (from, to, length) in (0..5 * 7 * 40).map(|case| (case % 5, case / 5 % 7, case / 35)) {
        let mut bytes: [u8; 48] = core::array::from_fn(pattern);
        bytes.copy_within(black_box(from..from + length), to);
        let source =
            |index| if (to..to + length).contains(&index) { index + from - to } else { index };
        assert!((0..48).all(|index| bytes[index] == pattern(source(index))));
        bytes[to..][..length].fill(black_box(0));
        assert_eq!(bytes[to..][..length], [0; 40][..length]);
    }
}

#[unsafe(no_mangle)]
extern "C" fn main() -> i32 {
    check_integers!(u32, i32; u64, i64; u128, i128);
    check_floats!(f32, u32; f64, u64);
    check_text();
    check_memory();
    0
}
