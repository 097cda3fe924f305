//! Agrees on a key by X25519, then seals and opens messages with ChaCha20-Poly1305.

#![no_std]
#![no_main]

use chacha20poly1305::{AeadInPlace, ChaCha20Poly1305, KeyInit};
use images::{Checksum, Noise};
use sha2::{Digest, Sha256, Sha512};
use x25519_dalek::{X25519_BASEPOINT_BYTES, x25519};

#[cortex_m_rt::entry]
fn main() -> ! {
    let (mut noise, mut checksum) = (Noise::default(), Checksum::default());
    let secret = x25519(noise.bytes(), x25519(noise.bytes(), X25519_BASEPOINT_BYTES));
    let cipher = ChaCha20Poly1305::new(&Sha256::digest(secret));
    for _ in 0..24 {
        let (nonce, mut message) = (noise.bytes::<12>().into(), noise.bytes::<1500>());
        let digest = Sha256::digest(message);
        let tag = cipher.encrypt_in_place_detached(&nonce, &digest, &mut message).unwrap();
        checksum.add(&Sha512::digest(message));
        cipher.decrypt_in_place_detached(&nonce, &digest, &mut message, &tag).unwrap();
        assert!(Sha256::digest(message) == digest);
    }
    checksum.print_and_exit()
}
