//! Firmware whose linker script selects one function and one variable by their section names.
//! It prints whether the variable survived the start-up code. If the function is in RAM, it makes
//! flash non-executable while it runs, so a call to outlined code in flash prints `fault`.

#![no_std]
#![no_main]

use core::arch::asm;
use core::ffi::CStr;
use core::hint::black_box;

const RAM_START: usize = 0x2000_0000;
const MPU_CONTROL: *mut u32 = 0xe000_ed94_usize as _;
const MPU_REGION_ATTRIBUTES: *mut u32 = 0xe000_eda0_usize as _;
/// Enabled, with the default memory map as the background.
const MPU_ENABLED: u32 = 0b101;
/// Execute-never, full access, 64 KiB, enabled. Region 0 starts at address 0 after reset.
const FLASH_EXECUTE_NEVER: u32 = 1 << 28 | 3 << 24 | 15 << 1 | 1;

#[used]
#[unsafe(link_section = ".vectors")]
static VECTORS: [extern "C" fn() -> !; 3] = [handle_reset, handle_fault, handle_fault];

#[unsafe(no_mangle)]
static mut BOOT_COUNT: u32 = 0;
#[unsafe(no_mangle)]
static mut ERROR_COUNT: u32 = 0;

unsafe extern "C" {
    static mut __ram_code_start: u8;
    static __ram_code_end: u8;
    static __ram_code_load: u8;
    static mut __bss_start: u8;
    static __bss_end: u8;
}

macro_rules! define_flash_operation {
    ($name:ident, $command:literal) => {
        #[unsafe(no_mangle)]
        #[inline(never)]
        unsafe extern "C" fn $name(registers: *mut u32, mpu_control: u32) {
            unsafe {
                MPU_CONTROL.write_volatile(mpu_control);
                asm!("dsb", "isb");
                registers.write_volatile(0x4567_0123);
                registers.add(1).write_volatile(0xcdef_89ab);
                registers.add(2).write_volatile(0x1234_5678);
                registers.add(3).write_volatile(0x0246_8ace);
                asm!("dsb");
                registers.write_volatile($command);
                MPU_CONTROL.write_volatile(0);
                asm!("dsb", "isb");
            }
        }
    };
}

define_flash_operation!(erase_page, 1);
define_flash_operation!(lock_page, 2);
define_flash_operation!(verify_page, 3);

unsafe fn initialize_memory() {
    unsafe {
        let start = &raw mut __ram_code_start;
        for offset in 0..(&raw const __ram_code_end).addr() - start.addr() {
            let source = (&raw const __ram_code_load).wrapping_add(offset);
            start.wrapping_add(offset).write_volatile(source.read_volatile());
        }
        let start = &raw mut __bss_start;
        for offset in 0..(&raw const __bss_end).addr() - start.addr() {
            start.wrapping_add(offset).write_volatile(0);
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn handle_reset() -> ! {
    let (boot_count, error_count) = (&raw mut BOOT_COUNT, &raw mut ERROR_COUNT);
    unsafe {
        // QEMU reloads the image at a real reset, so this repeats only the start-up code.
        for _ in 0..3 {
            initialize_memory();
            boot_count.write_volatile(boot_count.read_volatile() + 1);
            error_count.write_volatile(error_count.read_volatile() + 1);
        }
        let mut registers = [0; 4];
        let registers = black_box(registers.as_mut_ptr());
        let is_in_ram = black_box(erase_page as *const ()).addr() >= RAM_START;
        MPU_REGION_ATTRIBUTES.write_volatile(FLASH_EXECUTE_NEVER);
        lock_page(registers, black_box(0));
        erase_page(registers, if is_in_ram { MPU_ENABLED } else { 0 });
        verify_page(registers, black_box(0));
        print_and_exit(match (boot_count.read_volatile(), error_count.read_volatile()) {
            (3, 1) => c"retained",
            (1, 1) => c"zeroed",
            _ => c"wrong counts",
        })
    }
}

extern "C" fn handle_fault() -> ! {
    print_and_exit(c"fault")
}

fn print_and_exit(text: &CStr) -> ! {
    const SYS_WRITE0: u32 = 0x04;
    const SYS_EXIT: u32 = 0x18;
    const APPLICATION_EXIT: u32 = 0x20026;
    unsafe {
        asm!("bkpt 0xab", inout("r0") SYS_WRITE0 => _, in("r1") text.as_ptr());
        asm!("bkpt 0xab", in("r0") SYS_EXIT, in("r1") APPLICATION_EXIT, options(noreturn));
    }
}

#[panic_handler]
fn handle_panic(_: &core::panic::PanicInfo) -> ! {
    print_and_exit(c"panic")
}
