// cpus: cortex-m0 cortex-m4 cortex-m4-softfp cortex-m7 cortex-a9 arm926 mips-big mips-soft
// Variable arguments pass to and from GCC's code, after one to five fixed words, with 64-bit values
// and structures that start in registers and end on the stack.
#include <stdarg.h>

#include "check.h"

struct triple { int a, b, c; };

PAIRED_FUNCTION(double, sum_list, (const char *kinds, va_list list)) {
    double sum = 0;
    for (; *kinds; kinds++) {
        sum *= 2;
        if (*kinds == 'i') sum += va_arg(list, int);
        if (*kinds == 'l') sum += va_arg(list, int64_t) >> 32;
        if (*kinds == 'd') sum += va_arg(list, double);
        if (*kinds == 't') {
            struct triple t = va_arg(list, struct triple);
            sum += t.a * t.b - t.c;
        }
    }
    return sum;
}

#define SUM(fixed) \
    va_list list, copy; \
    va_start(list, kinds); \
    va_copy(copy, list); \
    double sum = MINE(sum_list)(kinds, list); \
    CHECK(sum == THEIRS(sum_list)(kinds, copy)); \
    va_end(copy); \
    va_end(list); \
    return sum + (fixed)
PAIRED_FUNCTION(double, after_one, (const char *kinds, ...)) { SUM(0); }
PAIRED_FUNCTION(double, after_two, (float x, const char *kinds, ...)) { SUM(x); }
PAIRED_FUNCTION(double, after_three, (double x, const char *kinds, ...)) { SUM(x); }
PAIRED_FUNCTION(double, after_five, (int x, int64_t y, const char *kinds, ...)) { SUM(x + y); }

#define CALL_EACH(expected, ...) \
    CHECK(THEIRS(after_one)(__VA_ARGS__) == expected); \
    CHECK(THEIRS(after_two)(0.5f, __VA_ARGS__) == expected + 0.5); \
    CHECK(THEIRS(after_three)(0.25, __VA_ARGS__) == expected + 0.25); \
    CHECK(THEIRS(after_five)(1, 2, __VA_ARGS__) == expected + 3)

PAIRED_FUNCTION(void, call_other_half, (void)) {
    struct triple t = {3, 4, 5};
    CALL_EACH(0, "");
    CALL_EACH(57, "iiiii", 1, 2, 3, 4, 5);
    CALL_EACH(24.5, "dild", 1.5, 1, 3ll << 32, 2.5f);
    CALL_EACH(39, "tlt", t, 2ll << 32, t);
    CALL_EACH(29, "itd", 3, t, 3.0);
}

#ifdef PEER
#else
int main(void) {
    MINE(call_other_half)();
    THEIRS(call_other_half)();
    char text[40];
    snprintf(text, sizeof text, "%d %s %.2f %c %lx", -1, "two", 3.25, '4', 0xabcdeful);
    CHECK(!strcmp(text, "-1 two 3.25 4 abcdef"));
}
#endif
