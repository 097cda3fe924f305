//! The CPUs that test programs are built for, and the emulated platforms that run them.

use anyhow::{Context, Result};

#[derive(Debug, Hash)]
pub struct Cpu {
    pub name: &'static str,
    pub triple: &'static str,
    /// Options that both clang and GCC accept.
    pub flags: &'static str,
    pub platform: Platform,
    /// The timings that `bench/cycles.c` applies. `count` charges 1 for each instruction.
    pub cost_model: &'static str,
}

#[derive(Debug, Hash)]
pub enum Platform {
    /// No operating system: picolibc, with semihosting for output and the exit status.
    Board(Board),
    /// glibc under QEMU user-mode emulation with `-cpu qemu_cpu`.
    Linux { qemu_cpu: &'static str },
    /// Big-endian code under `qemu-armeb`. Debian has no libraries for it, so
    /// `tests/include/runtime.c` replaces them.
    Freestanding { qemu_cpu: &'static str },
}

#[derive(Debug, Hash)]
pub struct Board {
    /// Options for `qemu-system-arm`.
    pub qemu_options: &'static str,
    /// The load address of the image. If it differs from `boot_address`, the vector table is copied
    /// to `boot_address`.
    pub flash_address: u32,
    pub boot_address: u32,
    pub ram_address: u32,
}

const fn create_board(
    qemu_options: &'static str,
    flash_address: u32,
    boot_address: u32,
    ram_address: u32,
) -> Platform {
    Platform::Board(Board { qemu_options, flash_address, boot_address, ram_address })
}

const LARGE_MICROBIT: &str =
    "-M microbit -global nrf51-soc.flash-size=0x400000 -global nrf51-soc.sram-size=0x1000000";

const CPUS: &[Cpu] = &[
    Cpu {
        name: "cortex-m0",
        triple: "thumbv6m-none-eabi",
        flags: "-mcpu=cortex-m0 -mthumb -mfloat-abi=soft",
        platform: create_board(LARGE_MICROBIT, 0, 0, 0x2000_0000),
        cost_model: "m0",
    },
    Cpu {
        name: "cortex-m3",
        triple: "thumbv7m-none-eabi",
        flags: "-mcpu=cortex-m3 -mthumb -mfloat-abi=soft",
        platform: create_board("-M mps2-an385", 0, 0, 0x2100_0000),
        cost_model: "m4",
    },
    Cpu {
        name: "cortex-m4",
        triple: "thumbv7em-none-eabihf",
        flags: "-mcpu=cortex-m4 -mthumb -mfloat-abi=hard",
        platform: create_board("-M mps2-an386", 0, 0, 0x2100_0000),
        cost_model: "m4",
    },
    Cpu {
        name: "cortex-m4-softfp",
        triple: "thumbv7em-none-eabi",
        flags: "-mcpu=cortex-m4 -mthumb -mfloat-abi=softfp -mfpu=fpv4-sp-d16",
        platform: create_board("-M mps2-an386", 0, 0, 0x2100_0000),
        cost_model: "m4",
    },
    Cpu {
        name: "cortex-m7",
        triple: "thumbv7em-none-eabihf",
        flags: "-mcpu=cortex-m7 -mthumb -mfloat-abi=hard -mfpu=fpv5-d16",
        platform: create_board("-M mps2-an500", 0, 0, 0x6000_0000),
        cost_model: "count",
    },
    Cpu {
        name: "cortex-m33",
        triple: "thumbv8m.main-none-eabihf",
        flags: "-mcpu=cortex-m33 -mthumb -mfloat-abi=hard",
        platform: create_board("-M mps2-an505", 0x1000_0000, 0x1000_0000, 0x8000_0000),
        cost_model: "count",
    },
    Cpu {
        name: "cortex-m55",
        triple: "thumbv8.1m.main-none-eabihf",
        flags: "-mcpu=cortex-m55 -mthumb -mfloat-abi=hard",
        platform: create_board("-M mps3-an547", 0x6000_0000, 0, 0x6100_0000),
        cost_model: "count",
    },
    Cpu {
        name: "cortex-a9",
        triple: "arm-linux-gnueabihf",
        flags: "-mcpu=cortex-a9 -marm -mfpu=vfpv3",
        platform: Platform::Linux { qemu_cpu: "cortex-a9" },
        cost_model: "count",
    },
    Cpu {
        name: "cortex-a9-thumb",
        triple: "arm-linux-gnueabihf",
        flags: "-mcpu=cortex-a9 -mthumb -mfpu=vfpv3",
        platform: Platform::Linux { qemu_cpu: "cortex-a9" },
        cost_model: "count",
    },
    Cpu {
        name: "cortex-a9-neon",
        triple: "arm-linux-gnueabihf",
        flags: "-mcpu=cortex-a9 -marm -mfpu=neon",
        platform: Platform::Linux { qemu_cpu: "cortex-a9" },
        cost_model: "count",
    },
    Cpu {
        name: "cortex-m23",
        triple: "thumbv8m.base-none-eabi",
        flags: "-mcpu=cortex-m23 -mthumb -mfloat-abi=soft",
        platform: create_board("-M mps2-an505", 0x1000_0000, 0x1000_0000, 0x8000_0000),
        cost_model: "count",
    },
    Cpu {
        name: "arm7tdmi",
        triple: "armv4t-none-eabi",
        flags: "-mcpu=arm7tdmi -marm -mfloat-abi=soft",
        platform: create_board("-M integratorcp -cpu ti925t", 0x1_0000, 0x1_0000, 0x100_0000),
        cost_model: "count",
    },
    Cpu {
        name: "arm7tdmi-thumb",
        triple: "thumbv4t-none-eabi",
        flags: "-mcpu=arm7tdmi -mthumb -mfloat-abi=soft",
        platform: create_board("-M integratorcp -cpu ti925t", 0x1_0000, 0x1_0000, 0x100_0000),
        cost_model: "count",
    },
    Cpu {
        name: "arm926",
        triple: "armv5te-none-eabi",
        flags: "-mcpu=arm926ej-s -marm -mfloat-abi=soft",
        platform: create_board("-M integratorcp -cpu arm926", 0x1_0000, 0x1_0000, 0x100_0000),
        cost_model: "count",
    },
    Cpu {
        name: "cortex-a53-big",
        triple: "armebv8a-none-eabihf",
        flags: "-mcpu=cortex-a53 -marm -mbig-endian -mfloat-abi=hard -mfpu=fp-armv8",
        platform: Platform::Freestanding { qemu_cpu: "max" },
        cost_model: "count",
    },
    Cpu {
        name: "cortex-a53-big-thumb",
        triple: "thumbebv8a-none-eabi",
        flags: "-mcpu=cortex-a53 -mthumb -mbig-endian -mfloat-abi=softfp -mfpu=fp-armv8",
        platform: Platform::Freestanding { qemu_cpu: "max" },
        cost_model: "count",
    },
    Cpu {
        name: "cortex-a53-big-neon",
        triple: "armebv8a-none-eabihf",
        flags: "-mcpu=cortex-a53 -marm -mbig-endian -mfloat-abi=hard -mfpu=neon-fp-armv8",
        platform: Platform::Freestanding { qemu_cpu: "max" },
        cost_model: "count",
    },
    Cpu {
        name: "cortex-m55-big",
        triple: "thumbebv8.1m.main-none-eabihf",
        flags: "-mcpu=cortex-m55 -mthumb -mbig-endian -mfloat-abi=hard",
        platform: Platform::Freestanding { qemu_cpu: "cortex-m55" },
        cost_model: "count",
    },
    Cpu {
        name: "mips-little",
        triple: "mipsel-linux-gnu",
        flags: "-march=mips32r2",
        platform: Platform::Linux { qemu_cpu: "24Kf" },
        cost_model: "count",
    },
    Cpu {
        name: "mips-big",
        triple: "mips-linux-gnu",
        flags: "-march=mips32r2",
        platform: Platform::Linux { qemu_cpu: "24Kf" },
        cost_model: "count",
    },
    Cpu {
        name: "mips-pic",
        triple: "mipsel-linux-gnu",
        flags: "-march=mips32r2 -fPIC",
        platform: Platform::Linux { qemu_cpu: "24Kf" },
        cost_model: "count",
    },
    Cpu {
        name: "mips-soft",
        triple: "mips-linux-gnu",
        flags: "-march=mips32r2 -msoft-float -idirafter tests/include/soft-float",
        platform: Platform::Linux { qemu_cpu: "24Kf" },
        cost_model: "count",
    },
];

impl Cpu {
    pub fn from_name(name: &str) -> Result<&'static Cpu> {
        CPUS.iter().find(|cpu| cpu.name == name).with_context(|| {
            let known_names: Vec<_> = CPUS.iter().map(|cpu| cpu.name).collect();
            format!("unknown CPU {name}; expected one of {}", known_names.join(", "))
        })
    }

    /// Returns every CPU except `cortex-m55-big`, which Debian 12's QEMU cannot run.
    pub fn list_defaults() -> Vec<&'static Cpu> {
        CPUS.iter().filter(|cpu| cpu.name != "cortex-m55-big").collect()
    }

    pub fn has_vector_unit(&self) -> bool {
        self.has_neon() || self.flags.contains("cortex-m55")
    }

    pub fn has_neon(&self) -> bool {
        self.flags.contains("-mfpu=neon")
    }

    pub fn is_mips(&self) -> bool {
        self.triple.starts_with("mips")
    }

    /// Whether programs are position-independent and dynamically linked.
    pub fn is_pic(&self) -> bool {
        self.flags.contains("-fPIC")
    }

    /// Whether the system libraries use a different float ABI: see [`crate::soft_float`].
    pub fn needs_soft_float_shims(&self) -> bool {
        self.flags.contains("-msoft-float")
    }

    /// Returns the back-end options that select this CPU, for input that was not produced by clang.
    pub fn get_backend_flags(&self) -> Vec<String> {
        let thumb_triple =
            self.flags.contains("-mthumb").then(|| self.triple.replace("arm-", "thumb-"));
        let mut flags =
            vec![format!("-mtriple={}", thumb_triple.as_deref().unwrap_or(self.triple))];
        flags.extend(
            self.flags.split(' ').filter(|flag| flag.starts_with("-mcpu=")).map(String::from),
        );
        let lacks_neon = self.name.starts_with("cortex-a") && !self.has_neon();
        flags.extend(lacks_neon.then(|| "-mattr=-neon".into()));
        flags.extend(self.is_mips().then(|| "-mcpu=mips32r2".into()));
        flags.extend(self.needs_soft_float_shims().then(|| "-mattr=+soft-float".into()));
        flags
    }

    /// Returns the command name of the GNU `tool`, such as `gcc` or `as`, for this CPU.
    pub fn get_gnu_tool_name(&self, tool: &str) -> String {
        match self.platform {
            Platform::Board(_) | Platform::Freestanding { .. } => format!("arm-none-eabi-{tool}"),
            Platform::Linux { .. } => format!("{}-{tool}", self.triple),
        }
    }
}
