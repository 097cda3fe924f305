//! The minimal code that links both as a static library and as an executable.

#[unsafe(no_mangle)]
extern "C" fn _start(dividend: u64, divisor: u64) -> u64 {
    dividend / divisor
}

#[panic_handler]
fn on_panic(_: &core::panic::PanicInfo) -> ! {
    loop {}
}
