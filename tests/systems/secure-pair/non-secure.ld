ENTRY(header)

SECTIONS {
    .image NON_SECURE_START : { *(.header) *(.text .text.* .rodata .rodata.*) }
    .data : { *(.data .data.* .bss .bss.*) }
    /DISCARD/ : { *(.ARM.exidx*) }
}
