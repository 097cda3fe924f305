// The conversions of half-precision floats, for a libgcc that lacks them. They call nothing of libm
// that soft-float/library.c lacks.
#include <math.h>
#include <stdint.h>

float __extendhfsf2(uint16_t half) {
    int exponent = half >> 10 & 31, fraction = half & 1023;
    float size = exponent == 31 ? (fraction ? NAN : INFINITY)
                 : exponent     ? (fraction + 1024) * 0x1p-25f * (1 << exponent)
                                : fraction * 0x1p-24f;
    return half >> 15 ? -size : size;
}

uint16_t __truncdfhf2(double value) {
    double size = fabs(value);
    int sign = signbit(value) ? 0x8000 : 0, halvings = 0;
    if (!(size < 65520)) return sign | (isnan(size) ? 0x7e00 : 0x7c00);
    for (size *= 0x1p24; size >= 2048; size /= 2) halvings++;
    return sign | (halvings * 1024 + (int)rint(size));
}

uint16_t __truncsfhf2(float value) { return __truncdfhf2(value); }
