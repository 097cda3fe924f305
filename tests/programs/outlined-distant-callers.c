// cpus: mips-big mips-pic
// flags: -enable-machine-outliner
// Functions with common sequences lie further apart than the 128 KiB range of `bal`, with which
// position-independent code calls an outlined function. One function alone exceeds that range.
#include <stdint.h>

#define NOINLINE __attribute__((noinline))
// A `nop` is four zero bytes.
#define PADDING(bytes) __asm__ volatile(".space " #bytes)
volatile uint32_t registers[4];

NOINLINE uint32_t scale(uint32_t x, uint32_t y) { return x * 3 + y; }

#define BODY(n) \
    registers[0] = 11, registers[1] = 22, registers[2] = 33, registers[3] = 44; \
    uint32_t sum = scale(registers[0] + registers[3], registers[1] ^ registers[2]); \
    registers[0] = 11, registers[1] = 22, registers[2] = 33, registers[3] = 44; \
    return sum + scale(registers[0] + registers[3], registers[1] ^ registers[2]) + n
#define DEFINE(n) \
    NOINLINE uint32_t first##n(void) { BODY(n); } \
    NOINLINE uint32_t second##n(void) { BODY(n + 10); } \
    NOINLINE void pad##n(void) { PADDING(48000); }
DEFINE(1) DEFINE(2) DEFINE(3) DEFINE(4)
NOINLINE uint32_t large(void) {
    if (registers[0] == 0) { BODY(5); }
    PADDING(136000);
    BODY(6);
}
DEFINE(7)

#define IS_CORRECT(n) (first##n() == 440 + n && second##n() == 450 + n)
int main(void) {
    if (large() != 445 || large() != 446) return 2;
    return !(IS_CORRECT(1) && IS_CORRECT(2) && IS_CORRECT(3) && IS_CORRECT(4) && IS_CORRECT(7));
}
