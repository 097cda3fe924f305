//! An interrupt wakes one task, which sends readings to another, which formats and checks them.
//! A failed assertion exits with status 1. The one `defmt` frame goes to standard output.

#![no_std]
#![no_main]

use core::fmt::Write;
use core::hint::black_box;

use cortex_m::peripheral::syst::SystClkSource;
use cortex_m_rt::exception;
use cortex_m_semihosting::debug;
use embassy_executor::Spawner;
use embassy_sync::blocking_mutex::raw::CriticalSectionRawMutex;
use embassy_sync::channel::Channel;
use embassy_sync::signal::Signal;
use heapless::{FnvIndexMap, String, Vec};
use {defmt_semihosting as _, panic_semihosting as _};

static TICK: Signal<CriticalSectionRawMutex, ()> = Signal::new();
static READINGS: Channel<CriticalSectionRawMutex, Reading, 2> = Channel::new();

#[derive(Clone, Copy, Debug)]
enum Reading {
    Volts(f32),
    Pressure { pascals: f64 },
    Uptime(u128),
    Done,
}

#[exception]
fn SysTick() {
    TICK.signal(());
}

#[embassy_executor::task]
async fn sensor() {
    let readings = [
        Reading::Volts(black_box(3.3) / 4.0),
        Reading::Pressure { pascals: black_box(101_325.0) * 1.5e-3 },
        Reading::Uptime(black_box(u128::MAX) / black_box(1_000_003)),
        Reading::Volts(-black_box(1e-7)),
        Reading::Done,
    ];
    for reading in readings {
        TICK.wait().await;
        READINGS.send(reading).await;
    }
}

#[embassy_executor::main]
async fn main(spawner: Spawner) {
    let mut timer = cortex_m::Peripherals::take().unwrap().SYST;
    timer.set_clock_source(SystClkSource::Core);
    timer.set_reload(50_000);
    timer.enable_interrupt();
    timer.enable_counter();
    spawner.spawn(sensor().unwrap());

    let mut log = String::<160>::new();
    let mut volts = Vec::<f32, 4>::new();
    loop {
        match READINGS.receive().await {
            reading @ Reading::Volts(value) => {
                volts.push(value).unwrap();
                write!(log, "{reading:?};")
            }
            Reading::Pressure { pascals } => write!(log, "{pascals:>9.2}|{pascals:.3e};"),
            Reading::Uptime(ticks) => write!(log, "{ticks};"),
            Reading::Done => break,
        }
        .unwrap();
    }
    let expected =
        "Volts(0.825);   151.99|1.520e2;340281346076900232762676319402810;Volts(-1e-7);";
    assert_eq!(log, expected);
    assert_eq!(black_box("0.825").parse(), Ok(volts[0]));

    let mut counts = FnvIndexMap::<char, u8, 64>::new();
    for character in log.chars() {
        counts.insert(character, counts.get(&character).map_or(1, |count| count + 1)).unwrap();
    }
    defmt::println!("{=u8} \"fields\", first {=f32}", counts[&';'], volts[0]);
    debug::exit(debug::EXIT_SUCCESS);
}
