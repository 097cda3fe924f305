/* Lays out a picolibc program for lld, which cannot read picolibc's own script. The addresses and
   sizes of the memories come from --defsym. */
ENTRY(_start)

SECTIONS {
    .init __flash : { KEEP(*(.data.init.enter)) }
    .text : { *(.text .text.*) }
    .rodata : { *(.rodata .rodata.* .data.rel.ro .data.rel.ro.*) }
    .init_array : {
        __init_array_start = .;
        KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*)))
        KEEP(*(.init_array))
        __init_array_end = .;
    }
    .ARM.extab : { *(.ARM.extab*) }
    .ARM.exidx : { *(.ARM.exidx*) }

    /* The one thread's variables lie between .data and .bss, and are initialised with them. */
    .data __ram : AT(__flash + __flash_size / 2) { __data_start = .; *(.data .data.*) }
    .tdata ALIGN(8) : { __tls_base = .; *(.tdata .tdata.*) }
    __data_end = .;
    .tbss : { *(.tbss .tbss.*) }
    .bss ADDR(.tbss) + SIZEOF(.tbss) (NOLOAD) : { *(.bss .bss.* COMMON) }
    __heap_start = ALIGN(8);
}

__data_source = LOADADDR(.data);
__data_size = __data_end - __data_start;
__bss_start = __data_end;
__bss_size = __heap_start - __bss_start;
__arm32_tls_tcb_offset = 8;
__stack = __ram + __ram_size;
__heap_end = __stack - __stack_size;
