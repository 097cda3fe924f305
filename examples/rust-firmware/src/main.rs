//! Smooths a square wave, one sample for each timer interrupt, and prints through semihosting.

#![no_std]
#![no_main]

use core::sync::atomic::{AtomicU32, Ordering};

use cortex_m::peripheral::syst::SystClkSource;
use cortex_m_rt::{entry, exception};
use cortex_m_semihosting::{debug, hprintln};
use panic_semihosting as _;

static TICKS: AtomicU32 = AtomicU32::new(0);

#[exception]
fn SysTick() {
    TICKS.fetch_add(1, Ordering::Relaxed);
}

#[entry]
fn main() -> ! {
    let mut timer = cortex_m::Peripherals::take().unwrap().SYST;
    timer.set_clock_source(SystClkSource::Core);
    timer.set_reload(25_000);
    timer.enable_interrupt();
    timer.enable_counter();

    let mut level = 0.0_f32;
    for sample in 0..8 {
        while TICKS.load(Ordering::Relaxed) <= sample {
            cortex_m::asm::wfi();
        }
        let input = if sample < 4 { 1000.0 } else { 0.0 };
        level += (input - level) / 4.0;
        hprintln!("sample {}: {:.1} mV", sample, level);
    }

    debug::exit(debug::EXIT_SUCCESS);
    unreachable!()
}
