// cpus: cortex-m0 cortex-m4 cortex-a9 mips-big
// Assembler state passes from module assembly to each statement, and from function to function.
// The functions are external, so that clang emits them in this order.
#include "check.h"

#ifdef __mips__
#define LOAD_CONSTANT(value) "li %0, " value
#define REG "r"
#else
#define LOAD_CONSTANT(value) "ldr %0, =" value
#define REG "l"
#endif

// The functions must not inherit the section that this leaves current.
asm(".set site_count, 0\n"
    ".section .rodata.sites, \"a\"\n.balign 4\n"
    ".globl sites_start\nsites_start:\n"
    ".subsection 2\n.globl sites_end\nsites_end:\n"
    ".section .rodata.labels, \"a\"\n.balign 4\n"
    ".globl labels\nlabels:\n7: .4byte 8f");
extern const uint32_t sites_start[], sites_end[], labels[], record[];
extern const uint8_t packed_bytes[];
extern const uint8_t guarded_byte;

#define DEFINE_SITE(name)                                                                     \
    NOINLINE int name(void) {                                                                 \
        int id;                                                                               \
        asm volatile(".set site_count, site_count + 1\n" LOAD_CONSTANT("site_count") "\n"     \
                     ".pushsection .rodata.sites\n.subsection 1\n.4byte 10 * site_count\n"    \
                     ".popsection\n"                                                          \
                     ".ifndef guarded_byte\n.pushsection .rodata.guard, \"a\"\n"              \
                     ".globl guarded_byte\nguarded_byte: .byte site_count\n.popsection\n"     \
                     ".endif"                                                                 \
                     : "=" REG(id));                                                          \
        return id;                                                                            \
    }
DEFINE_SITE(get_first_id)
DEFINE_SITE(get_second_id)
DEFINE_SITE(get_third_id)

NOINLINE int add_record(int value) {
    asm volatile(".pushsection .rodata.records, \"a\"");
    asm volatile(".balign 4\n.globl record\nrecord: .4byte 0xe7f0def0");
    value = OPAQUE(value) + 1;
    asm volatile(".if site_count == 3");
    asm volatile(".4byte 3\n.else");
    asm volatile(".4byte 4\n.endif");
    asm volatile(".popsection");
    return value;
}

#define APPEND_BYTES(text) asm volatile(".pushsection .rodata.packed, \"a\"\n" text "\n.popsection")
NOINLINE void append_first_byte(void) { APPEND_BYTES(".globl packed_bytes\npacked_bytes: .byte 1"); }
NOINLINE void append_aligned_byte(void) { APPEND_BYTES(".byte 2\n.balign 4\n.byte 3"); }

NOINLINE void define_macro(void) {
    asm volatile(".macro emit_word value\n.4byte \\value\n.endm\n"
                 ".pushsection .rodata.labels\n8: .4byte 7b\n.set saved_address, .\n.popsection");
}

NOINLINE void use_macro(void) {
    asm volatile(".pushsection .rodata.labels\nemit_word 8b\nemit_word saved_address\n"
                 ".ifdef define_macro\nemit_word 1\n.endif\n"
                 ".ifdef main\nemit_word 2\n.endif\n"
                 "emit_word 9\n.popsection\n.purgem emit_word");
}

// As in Linux's ALT_SMP, another section has a branch that is to be copied into the function.
#if __ARM_ARCH_ISA_THUMB == 1
#define PATCH ".2byte (1b - 0b) / 2" // llvm-mc accepts no offset in a Thumb-1 branch.
#else
#define PATCH "b . + (1b - 0b)"
#endif
NOINLINE int run_subsection(void) {
    int result;
    asm volatile(LOAD_CONSTANT("1") "\n0: b 1f\n2:\n.subsection 1\n"
                 "1: " LOAD_CONSTANT("2") "\nb 2b\n.previous\n"
                 ".pushsection .rodata.patches, \"a\"\n.balign 4\n" PATCH "\n.popsection"
                 : "=" REG(result));
    return result;
}

#ifdef __mips__
NOINLINE void push_options(void) { asm volatile(".set push\n.set noreorder"); }

NOINLINE int use_target_state(void) {
    int result;
    asm volatile("li %0, 4\nb 1f\naddiu %0, %0, 1\n1:" : "=r"(result));
    asm volatile(".set pop");
    return result;
}
#else
NOINLINE void define_alias(void) { asm volatile("scratch .req r3"); }

NOINLINE int use_target_state(void) {
    int result;
    asm volatile("movs scratch, #5\nmov %0, scratch\n.unreq scratch" : "=l"(result) : : "r3", "cc");
    return result;
}
#endif

int main(void) {
    CHECK(get_third_id() == 3 && get_first_id() == 1 && get_second_id() == 2);
    const uint32_t *sites = OPAQUE(&sites_start[0]);
    CHECK(OPAQUE(&sites_end[0]) - sites == 3 && sites[0] == 10 && sites[1] == 20 && sites[2] == 30);
    CHECK(guarded_byte == 1);
    CHECK(add_record(41) == 42 && record[0] == 0xe7f0def0 && record[1] == 3);
    uintptr_t base = (uintptr_t)labels;
    CHECK(labels[0] == base + 4 && labels[1] == base && labels[2] == base + 4);
    CHECK(labels[3] == base + 8 && labels[4] == 1 && labels[5] == 9);
    CHECK(memcmp(packed_bytes, "\1\2\0\0\3", 5) == 0);
    CHECK(run_subsection() == 2);
    CHECK(use_target_state() == 5);
    return 0;
}
