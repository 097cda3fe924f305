ENTRY(handle_reset)

SECTIONS {
    .init SECURE_START : { KEEP(*(.init)) }
    .text : { *(.text .text.* .rodata .rodata.*) }
    .data : { *(.data .data.* .bss .bss.*) }
    .gnu.sgstubs : { *(.gnu.sgstubs*) }
    /DISCARD/ : { *(.ARM.exidx*) }
}
