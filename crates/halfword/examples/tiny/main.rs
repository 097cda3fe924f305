//! A compiler for a tiny Lisp whose only type is the 32-bit integer.
//!
//! ```sh
//! cargo run --example tiny -- crates/halfword/examples/tiny/primes.tiny primes.o
//! arm-linux-gnueabihf-gcc -static primes.o -o primes && qemu-arm primes
//! ```

mod language;

use std::{env, fs};

fn main() -> language::Result<()> {
    let [_, source, object] = &Vec::from_iter(env::args())[..] else {
        return Err("usage: tiny SOURCE OBJECT".into());
    };
    let module = language::translate(source, &fs::read_to_string(source)?)?;
    Ok(fs::write(object, module.compile(&halfword::Options::default())?)?)
}
