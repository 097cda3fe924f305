// cpus: cortex-m0 cortex-m4 mips-big
// flags: -thread-model=single
// Atomic operations that are compiled as plain ones give the same results, without libatomic.
#include "check.h"

#define CHECK_OPERATIONS(type)                                                                 \
    do {                                                                                       \
        static type object = 5;                                                                \
        type *volatile pointer = &object, expected = 1;                                        \
        CHECK(__atomic_fetch_sub(pointer, 7, __ATOMIC_SEQ_CST) == 5);                          \
        CHECK(__atomic_fetch_max(pointer, -1, __ATOMIC_RELAXED) == -2);                        \
        CHECK(!__atomic_compare_exchange_n(pointer, &expected, 9, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)); \
        CHECK(expected == -1 && __atomic_load_n(pointer, __ATOMIC_ACQUIRE) == -1);             \
        CHECK(__atomic_compare_exchange_n(pointer, &expected, 9, 1, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)); \
        CHECK(__atomic_exchange_n(pointer, 3, __ATOMIC_ACQ_REL) == 9 && object == 3);          \
    } while (0)

#pragma clang diagnostic ignored "-Watomic-alignment"

int main(void) {
    CHECK_OPERATIONS(int8_t);
    CHECK_OPERATIONS(int32_t);
    CHECK_OPERATIONS(int64_t);
    return 0;
}
