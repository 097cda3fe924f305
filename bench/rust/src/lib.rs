//! Code shared by the images. Each prints a checksum of its results, and exits with status 1 if it
//! panics.

#![no_std]

use core::hint::black_box;
use core::panic::PanicInfo;

use cortex_m_semihosting::{debug, hprintln};

/// A pseudo-random input generator whose seed is opaque to the optimiser.
pub struct Noise(u32);

impl Default for Noise {
    fn default() -> Noise {
        Noise(black_box(1))
    }
}

impl Noise {
    pub fn byte(&mut self) -> u8 {
        self.0 = self.0.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (self.0 >> 24) as u8
    }

    pub fn bytes<const N: usize>(&mut self) -> [u8; N] {
        core::array::from_fn(|_| self.byte())
    }
}

#[derive(Default)]
pub struct Checksum(u32);

impl Checksum {
    pub fn add(&mut self, bytes: &[u8]) {
        self.0 =
            bytes.iter().fold(self.0, |sum, &byte| sum.rotate_left(5).wrapping_add(byte.into()));
    }

    pub fn print_and_exit(self) -> ! {
        hprintln!("{:08x}", self.0);
        exit(debug::EXIT_SUCCESS)
    }
}

#[panic_handler]
fn on_panic(panic: &PanicInfo) -> ! {
    hprintln!("{}", panic);
    exit(debug::EXIT_FAILURE)
}

fn exit(status: debug::ExitStatus) -> ! {
    loop {
        debug::exit(status);
    }
}
