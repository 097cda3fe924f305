// cpus: cortex-m0 cortex-m3 cortex-m4 cortex-a9
// with: ../../examples/crc32.ll
// The README's example gives the standard check value.
#include "check.h"

uint32_t crc32(const void *data, size_t size);

int main(void) {
    CHECK(crc32("", 0) == 0);
    CHECK(crc32("123456789", 9) == 0xcbf43926);
}
