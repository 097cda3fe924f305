// Runs the generated callers of vector intrinsics, and prints a checksum of what each one did.
#include <stdint.h>
#include <stdio.h>

#define ROUNDS 12
#define ALIGNED __attribute__((aligned(32)))

uint32_t input[6][16] ALIGNED, output[20] ALIGNED, memory[144] ALIGNED;
uint16_t every_lane = 0xffff;

#define KEEP(value, offset) do { \
    __auto_type kept = value; \
    __builtin_memcpy((char *)output + offset, &kept, sizeof kept); \
} while (0)

// Aligned offsets or addresses that stay within `memory`.
#define INDICES(vector, start) \
    for (unsigned lane = 0; lane < sizeof vector / sizeof vector[0]; lane++) \
        vector[lane] = start + (input[5][lane] & 0x38)

extern const struct Case {
    const char *name;
    void (*call)(void);
} cases[];

static uint32_t seed = 1;

// Any bits; small numbers in each byte; or numbers that are close to one as floats of either size.
static __attribute__((noinline)) void fill(volatile uint32_t *words, unsigned count, unsigned kind) {
    static const uint32_t kept[] = {0xffffffff, 0x07030f03, 0x83ff8fff}, set[] = {0, 0, 0x3c003000};
    while (count--) {
        seed ^= seed << 13, seed ^= seed >> 17, seed ^= seed << 5;
        *words++ = (seed & kept[kind]) | set[kind];
    }
}

static __attribute__((noinline)) uint32_t mix(uint32_t sum, volatile uint32_t *words, unsigned count) {
    while (count--) sum = (sum << 7 | sum >> 25) * 31 + *words++;
    return sum;
}

int main(void) {
    for (const struct Case *each = cases; each->name; each++) {
        uint32_t sum = 0;
        for (unsigned round = 0; round < ROUNDS; round++) {
            for (unsigned index = 0; index < 6; index++) fill(input[index], 16, (round + index * (round / 6)) % 3);
            fill(memory, 144, 0);
            each->call();
            sum = mix(mix(sum, output, 20), memory, 144);
            fill(output, 20, 0);
        }
        printf("%s %08x\n", each->name, (unsigned)sum);
    }
}
