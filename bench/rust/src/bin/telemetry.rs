//! Writes records as JSON and in postcard's framed format, and reads them back.

#![no_std]
#![no_main]

use core::fmt::Write;

use heapless::{String, Vec};
use images::{Checksum, Noise};
use serde::{Deserialize, Serialize};

#[derive(PartialEq, Serialize, Deserialize)]
enum State {
    Idle,
    Moving { heading: i16, speed: f32 },
    Fault(u8),
}

#[derive(PartialEq, Serialize, Deserialize)]
struct Record {
    sensor: String<16>,
    microseconds: u64,
    state: State,
    battery: Option<f32>,
    samples: Vec<i32, 12>,
}

fn record(noise: &mut Noise) -> Record {
    let mut sensor = String::new();
    write!(sensor, "node-{:03}", noise.byte()).unwrap();
    let state = match noise.byte() {
        0..64 => State::Idle,
        code @ 64..96 => State::Fault(code),
        speed => State::Moving { heading: noise.byte().into(), speed: f32::from(speed) / 7.0 },
    };
    let battery = Some(f32::from(noise.byte()) / 60.0).filter(|&volts| volts > 1.0);
    let samples = (0..noise.byte() % 12).map(|shift| i32::from_le_bytes(noise.bytes()) >> shift);
    let samples = samples.collect();
    Record {
        sensor,
        microseconds: u64::from_le_bytes(noise.bytes()) >> 20,
        state,
        battery,
        samples,
    }
}

#[cortex_m_rt::entry]
fn main() -> ! {
    let (mut noise, mut checksum) = (Noise::default(), Checksum::default());
    let mut buffer = [0; 400];
    for _ in 0..300 {
        let record = record(&mut noise);
        let length = serde_json_core::to_slice(&record, &mut buffer).unwrap();
        checksum.add(&buffer[..length]);
        assert!(serde_json_core::from_slice::<Record>(&buffer[..length]).unwrap().0 == record);

        let frame = postcard::to_slice_cobs(&record, &mut buffer).unwrap();
        checksum.add(frame);
        assert!(postcard::from_bytes_cobs::<Record>(frame).unwrap() == record);
    }
    checksum.print_and_exit()
}
