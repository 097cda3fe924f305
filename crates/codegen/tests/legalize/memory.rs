//! The simulated memory of both evaluators.

use num_bigint::BigUint;

/// The address of the first byte, and of any global variable. It is aligned to 8 and no more.
pub const BASE_ADDRESS: u32 = 0x1008;
/// How many bytes a test function may use. Its frame comes after them.
pub const MEMORY_SIZE: usize = 160;

#[derive(Clone)]
pub struct Memory {
    /// `None` where the source leaves a byte undefined.
    pub bytes: Vec<Option<u8>>,
    pub big_endian: bool,
}

impl Memory {
    pub fn get_bytes_mut(&mut self, address: u32, length: usize) -> &mut [Option<u8>] {
        &mut self.bytes[(address - BASE_ADDRESS) as usize..][..length]
    }

    pub fn read(&mut self, address: u32, length: usize) -> Option<BigUint> {
        let bytes: Vec<u8> =
            self.get_bytes_mut(address, length).iter().copied().collect::<Option<_>>()?;
        Some(if self.big_endian {
            BigUint::from_bytes_be(&bytes)
        } else {
            BigUint::from_bytes_le(&bytes)
        })
    }

    pub fn write(&mut self, address: u32, length: usize, value: Option<&BigUint>) {
        let mut bytes = value.map_or(Vec::new(), BigUint::to_bytes_le);
        bytes.resize(length, 0);
        if self.big_endian {
            bytes.reverse();
        }
        for (destination, byte) in self.get_bytes_mut(address, length).iter_mut().zip(bytes) {
            *destination = value.map(|_| byte);
        }
    }

    pub fn copy(&mut self, to: u32, from: u32, length: usize) {
        let bytes = self.get_bytes_mut(from, length).to_vec();
        self.get_bytes_mut(to, length).copy_from_slice(&bytes);
    }
}
