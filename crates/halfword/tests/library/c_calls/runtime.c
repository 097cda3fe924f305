// A freestanding runtime for the generated callers and callees.
#include <stdarg.h>
#include <stddef.h>

static void call_system(int arm_number, int first, const void *second, int third) {
#ifdef __arm__
    register int r0 __asm__("r0") = first, r2 __asm__("r2") = third, r7 __asm__("r7") = arm_number;
    register const void *r1 __asm__("r1") = second;
    __asm__ volatile("svc 0" : "+r"(r0) : "r"(r1), "r"(r2), "r"(r7) : "memory");
#else
    register int v0 __asm__("$2") = 4000 + arm_number, a0 __asm__("$4") = first, a2 __asm__("$6") = third;
    register const void *a1 __asm__("$5") = second;
    __asm__ volatile("syscall" : "+r"(v0) : "r"(a0), "r"(a1), "r"(a2) : "$3", "$7", "memory");
#endif
}

__attribute__((noipa)) static void print_text(const char *text) {
    if (*text) call_system(4, 1, text, 1), print_text(text + 1);
}

void *memcpy(void *to, const void *from, size_t size) {
    while (size--) ((volatile char *)to)[size] = ((const char *)from)[size];
    return to;
}
void __aeabi_memcpy(void *to, const void *from, size_t size) { memcpy(to, from, size); }
void __aeabi_memcpy4(void *to, const void *from, size_t size) { memcpy(to, from, size); }
void __aeabi_memcpy8(void *to, const void *from, size_t size) { memcpy(to, from, size); }

// Prints `message` if the bytes differ, and clears `actual` for the next call.
__attribute__((noipa)) static void check_bytes(void *actual, const void *expected, size_t size,
                                               const char *message) {
    int difference = 0;
    for (volatile char *bytes = actual; size--; bytes[size] = 0)
        difference |= bytes[size] ^ ((const char *)expected)[size];
    if (difference) print_text(message);
}

#define CHECK(actual, expected, direction) \
    check_bytes(&actual, &expected, sizeof actual, direction ": " #actual "\n")

static void run_checks(void);

void start_program(void) {
    run_checks();
    print_text("done\n");
    call_system(1, 0, 0, 0);
}
