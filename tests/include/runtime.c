// The subset of the C library and the run-time ABI that the tests need, for targets without them.
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#define LIBCALL __attribute__((pcs("aapcs")))

static void system_call(int number, int first, const void *second, int third) {
    register int r0 __asm__("r0") = first, r2 __asm__("r2") = third;
    register const void *r1 __asm__("r1") = second;
    __asm__ volatile("push {r7}; mov r7, %3; svc 0; pop {r7}"
                     : "+r"(r0) : "r"(r1), "r"(r2), "r"(number) : "memory");
}

int main(void);
void exit(int status) { for (;;) system_call(1, status, 0, 0); }
void abort(void) { exit(2); }
void _start(void) { exit(main()); }
void __aeabi_unwind_cpp_pr0(void) {}
void __aeabi_unwind_cpp_pr1(void) {}

size_t strlen(const char *text) {
    size_t length = 0;
    while (text[length]) length++;
    return length;
}

// Supports %s. Any other conversion prints a word in hexadecimal.
int printf(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    for (; *format; format++) {
        if (*format != '%') {
            system_call(4, 1, format, 1);
        } else if (*++format == 's') {
            const char *text = va_arg(arguments, const char *);
            system_call(4, 1, text, strlen(text));
        } else {
            while (*format < 'A') format++;
            uint32_t word = va_arg(arguments, uint32_t);
            for (int shift = 28; shift >= 0; shift -= 4)
                system_call(4, 1, "0123456789abcdef" + (word >> shift & 15), 1);
        }
    }
    va_end(arguments);
    return 0;
}

int memcmp(const void *left, const void *right, size_t length) {
    for (const uint8_t *a = left, *b = right; length--; a++, b++)
        if (*a != *b) return *a - *b;
    return 0;
}

int strcmp(const char *left, const char *right) { return memcmp(left, right, strlen(left) + 1); }

void *memmove(void *to, const void *from, size_t length) {
    for (size_t done = 0; done < length; done++) {
        size_t index = to < from ? done : length - 1 - done;
        ((char *)to)[index] = ((const char *)from)[index];
    }
    return to;
}

void *memcpy(void *to, const void *from, size_t length) { return memmove(to, from, length); }

void *memset(void *to, int byte, size_t length) {
    while (length--) ((char *)to)[length] = byte;
    return to;
}

#define MEMORY_HELPERS(align)                                                                    \
    void __aeabi_memcpy##align(void *to, const void *from, size_t n) { memmove(to, from, n); }  \
    void __aeabi_memmove##align(void *to, const void *from, size_t n) { memmove(to, from, n); } \
    void __aeabi_memset##align(void *to, size_t n, int byte) { memset(to, byte, n); }           \
    void __aeabi_memclr##align(void *to, size_t n) { memset(to, 0, n); }
MEMORY_HELPERS() MEMORY_HELPERS(4) MEMORY_HELPERS(8)

// A vector is the one type that is returned in r0 to r3.
typedef uint64_t Division __attribute__((vector_size(16)));

LIBCALL Division __aeabi_uldivmod(uint64_t dividend, uint64_t divisor) {
    uint64_t quotient = 0;
    for (int bit = 63; bit >= 0; bit--) {
        if (dividend >> bit >= divisor) dividend -= divisor << bit, quotient |= 1ull << bit;
    }
    return (Division){quotient, dividend};
}

static uint64_t negated_if(int negative, uint64_t value) { return negative ? -value : value; }

LIBCALL Division __aeabi_ldivmod(int64_t a, int64_t b) {
    Division result = __aeabi_uldivmod(negated_if(a < 0, a), negated_if(b < 0, b));
    return (Division){negated_if((a ^ b) < 0, result[0]), negated_if(a < 0, result[1])};
}

LIBCALL uint64_t __aeabi_llsl(uint64_t value, int amount) { return value << amount; }
LIBCALL uint64_t __aeabi_llsr(uint64_t value, int amount) { return value >> amount; }
LIBCALL int64_t __aeabi_lasr(int64_t value, int amount) { return value >> amount; }

LIBCALL double __aeabi_ul2d(uint64_t value) { return (uint32_t)(value >> 32) * 0x1p32 + (uint32_t)value; }

// Bits that a double would round away stay as one sticky bit, so that there is only one rounding.
LIBCALL float __aeabi_ul2f(uint64_t value) {
    return __aeabi_ul2d(value >> 53 && value & 0x7ff ? (value & ~0x7ffull) | 0x800 : value);
}

LIBCALL uint64_t __aeabi_d2ulz(double value) {
    uint32_t high = value * 0x1p-32;
    return (uint64_t)high << 32 | (uint32_t)(value - high * 0x1p32);
}

LIBCALL double __aeabi_l2d(int64_t value) { return value < 0 ? -__aeabi_ul2d(-value) : __aeabi_ul2d(value); }
LIBCALL float __aeabi_l2f(int64_t value) { return value < 0 ? -__aeabi_ul2f(-value) : __aeabi_ul2f(value); }
LIBCALL int64_t __aeabi_d2lz(double value) { return negated_if(value < 0, __aeabi_d2ulz(__builtin_fabs(value))); }
LIBCALL uint64_t __aeabi_f2ulz(float value) { return __aeabi_d2ulz(value); }
LIBCALL int64_t __aeabi_f2lz(float value) { return __aeabi_d2lz(value); }
