/* The test also links with variants that lack the lines for the function or the variable. */
MEMORY {
    FLASH : ORIGIN = 0x00000000, LENGTH = 64K
    RAM : ORIGIN = 0x20000000, LENGTH = 16K
}
ENTRY(handle_reset)
SECTIONS {
    .vectors : { LONG(ORIGIN(RAM) + LENGTH(RAM)) KEEP(*(.vectors)) } > FLASH
    .ram_code : {
        __ram_code_start = .;
        *(.text.erase_page)
        __ram_code_end = .;
    } > RAM AT > FLASH
    __ram_code_load = LOADADDR(.ram_code);
    .text : { *(.text .text.* .rodata .rodata.*) } > FLASH
    .retained (NOLOAD) : { *(.bss.BOOT_COUNT) } > RAM
    .bss (NOLOAD) : { __bss_start = .; *(.bss .bss.*) __bss_end = .; } > RAM
    /DISCARD/ : { *(.ARM.exidx*) }
}
