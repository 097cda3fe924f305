// cpus: cortex-m55
// configurations: O0 O2 lld
// cflags: -ffp-contract=off
// Native half precision has to give what single precision gives, rounded to half after each step.
#include "check.h"

typedef _Float16 half;

static NOINLINE half narrow(float value) { return value; }
static NOINLINE float widen(half value) { return value; }

static NOINLINE half polynomial(half x, const half *coefficients, int count) {
    half sum = 0;
    while (count--) sum = (half)(sum * x) + *coefficients++;
    return sum;
}

static NOINLINE half quotient(int negated, half a, double unused, half b) {
    return negated ? -(half)(a / b) : __builtin_fabsf16((half)(a - b));
}

static NOINLINE half root(half a) { return __builtin_elementwise_sqrt(a); }
static NOINLINE half fused(half a, half b, half c) { return __builtin_elementwise_fma(a, b, c); }

int main(void) {
    static const half values[] = {0.1, -2.5, 3.14159, 1000, 0.00001, 7, -0.333, 12.75};
    for (int i = 0; i < 8; i++) {
        half a = values[i], b = values[(i + 3) % 8], sum = 0;
        for (int term = 0; term < 3; term++)
            sum = narrow(widen(narrow(widen(sum) * widen(b / 64))) + widen(values[term]));
        CHECK(polynomial(b / 64, values, 3) == sum);
        CHECK(quotient(1, a, 0, b) == narrow(-widen(a) / widen(b)));
        CHECK(quotient(0, a, 0, b) == narrow(__builtin_fabsf(widen(a) - widen(b))));
        CHECK(root(a < 0 ? -a : a) == narrow(__builtin_elementwise_sqrt(__builtin_fabsf(widen(a)))));
    }
    CHECK(fused(1 + 0x1p-10, 1 - 0x1p-10, -1) == (half)-0x1p-20);
}
