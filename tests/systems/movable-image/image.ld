/* A flat image. Its header is `struct Header` of loader.c. */
ENTRY(entry)

SECTIONS {
    .text 0 : { LONG(entry) LONG(LOADADDR(.data)) LONG(SIZEOF(.data)) *(.entry .text .text.* .rodata .rodata.*) }
    .data 0x10000 : AT(ALIGN(SIZEOF(.text), 8)) { *(.data .data.* .bss .bss.*) }
    /DISCARD/ : { *(.ARM.exidx*) }
}
