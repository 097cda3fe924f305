// cpus: cortex-a9-neon
// configurations: O0 O2
// Vectors are passed to, returned from and live across calls that may throw.
#include "check.h"

typedef uint32_t Words __attribute__((vector_size(16)));

static NOINLINE Words halved(Words words) {
    if (words[0] & 1) throw (int)words[3];
    return words >> 1;
}

int main(void) {
    Words words = {OPAQUE(12u), 40, 400, 4000}, sum = {};
    try {
        for (;;) sum += words = halved(words);
    } catch (int last) {
        CHECK(last == 1000 && words[1] == 10);
    }
    CHECK(sum[0] == 9 && sum[1] == 30 && sum[2] == 300 && sum[3] == 3000);
}
