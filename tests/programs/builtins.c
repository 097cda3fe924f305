// cpus: cortex-m0 cortex-m4 cortex-a9 mips-little
// cflags: -fstack-protector-strong -fno-math-errno
// The builtins that reach the back end as intrinsics, and that ordinary arithmetic never generates.
#include <math.h>
#include <stdarg.h>

#include "check.h"

static NOINLINE void *caller(void) { return __builtin_return_address(0); }
static NOINLINE char *frame(void) { return __builtin_frame_address(0); }
static NOINLINE char *stack_on_entry(void) { return __builtin_dwarf_cfa(); }

static NOINLINE void frames(void) {
    char local[40];
    uintptr_t here = (uintptr_t)OPAQUE(&local[0]);
    CHECK((uintptr_t)caller() - (uintptr_t)frames < 1024);
    CHECK(here - (uintptr_t)frame() < 256);
    CHECK(here - (uintptr_t)stack_on_entry() < 256);
    __builtin_unwind_init();
    __builtin_prefetch(local, 1);
}

static NOINLINE int jumps(int value) {
#ifdef __mips__
    asm goto("beqz %0, %l[zero]" : : "r"(value) : : zero);
#else
    asm goto("cmp %0, #0\n\tbeq %l[zero]" : : "l"(value) : "cc" : zero);
#endif
    return 1;
zero:
    return 2;
}

static NOINLINE int seven(int a, int b, int c, int d, int e, int f, int g) {
    return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g;
}

static NOINLINE int reversed(int a, int b, int c, int d, int e, int f, int g) {
    __attribute__((musttail)) return seven(g, f, e, d, c, b, a);
}

static void library_functions(void) {
    float x = OPAQUE(2.5f), whole;
    double y = OPAQUE(-3.5);
    int exponent;
    CHECK(floorf(x) == 2 && ceil(y) == -3 && trunc(y) == -3 && roundf(x) == 3 && rint(y) == -4);
    CHECK(lroundf(x) == 3 && llround(y) == -4 && lrintf(x) == 2 && nearbyintf(x) == 2);
    CHECK(fminf(x, OPAQUE(NAN)) == x && fmax(y, OPAQUE(1.0)) == 1 && fmod(y, OPAQUE(2.0)) == -1.5);
    CHECK(ldexpf(x, OPAQUE(3)) == 20 && frexp(y, &exponent) == -0.875 && exponent == 2);
    CHECK(modff(x, &whole) == 0.5f && whole == 2 && __builtin_powi(y, OPAQUE(2)) == 12.25);
    CHECK(fabs(sin(y) * sin(y) + cos(y) * cos(y) - 1) < 1e-12 && fabsf(logf(expf(x)) - x) < 1e-5f);
    CHECK(exp2(OPAQUE(3.0)) == 8 && log2f(OPAQUE(8.0f)) == 3 && pow(y, OPAQUE(2.0)) == 12.25);
    CHECK(fpclassify(OPAQUE(1e-40f)) == FP_SUBNORMAL && isinf(OPAQUE(-INFINITY)) && signbit(y));
}

static NOINLINE double strict(double a, double b) {
#pragma clang fp exceptions(maytrap)
    return a < b ? (float)(a / b) : (int)(a * b);
}

int main(void) {
    frames();
    library_functions();
    CHECK(jumps(OPAQUE(5)) == 1 && jumps(OPAQUE(0)) == 2);
    CHECK(reversed(OPAQUE(1), OPAQUE(2), OPAQUE(3), OPAQUE(4), OPAQUE(5), OPAQUE(6), OPAQUE(7)) == 84);
    CHECK(strict(OPAQUE(1.0), OPAQUE(4.0)) == 0.25 && strict(OPAQUE(4.5), OPAQUE(1.5)) == 6);
    return 0;
}
