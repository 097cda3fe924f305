// cpus: mips-little mips-big cortex-a9
// configurations: O0 O2 llvm-mc
// Every atomic update at every width and offset in a word, which must not change adjacent bytes.
#include "check.h"

#define UPDATE(type, operation, expression)                                          \
    do {                                                                             \
        cells[index] = a;                                                            \
        CHECK(__atomic_##operation(&cells[index], b, __ATOMIC_SEQ_CST) == a);        \
        CHECK(cells[index] == (type)(expression));                                   \
    } while (0)

#define TEST(type)                                                                   \
    static NOINLINE void test_##type(type a, type b, unsigned index) {               \
        _Alignas(4) type cells[4] = {0x55, 0x55, 0x55, 0x55};                        \
        UPDATE(type, exchange_n, b);                                                 \
        UPDATE(type, fetch_add, (uint32_t)a + b);                                    \
        UPDATE(type, fetch_sub, (uint32_t)a - b);                                    \
        UPDATE(type, fetch_and, a & b);                                              \
        UPDATE(type, fetch_nand, ~(a & b));                                          \
        UPDATE(type, fetch_or, a | b);                                               \
        UPDATE(type, fetch_xor, a ^ b);                                              \
        UPDATE(type, fetch_min, a < b ? a : b);                                      \
        UPDATE(type, fetch_max, a < b ? b : a);                                      \
        type expected = b;                                                           \
        __atomic_store_n(&cells[index], a, __ATOMIC_RELEASE);                        \
        CHECK(__atomic_compare_exchange_n(&cells[index], &expected, (type)~a, 0, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE) == (a == b)); \
        CHECK(expected == a && __atomic_load_n(&cells[index], __ATOMIC_ACQUIRE) == (type)(a == b ? ~a : a)); \
        for (unsigned other = 0; other < 4; other++) CHECK(other == index || cells[other] == 0x55); \
    }

TEST(int8_t) TEST(uint8_t) TEST(int16_t) TEST(uint16_t) TEST(int32_t) TEST(uint32_t)

int main(void) {
    for (unsigned index = 0; index < 4; index++)
        for (unsigned first = 0; first < COUNT(EDGES); first++)
            for (unsigned second = 0; second < COUNT(EDGES); second++) {
                uint32_t a = EDGES[first], b = EDGES[second];
                test_int8_t(a, b, index), test_uint8_t(a, b, index), test_int16_t(a, b, index);
                test_uint16_t(a, b, index), test_int32_t(a, b, index), test_uint32_t(a, b, index);
            }
    return 0;
}
