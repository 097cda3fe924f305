// cpus: cortex-m0 cortex-m4 cortex-a9
// configurations: O2 Oz
// Carries that are found by comparing a sum with one of its terms, checked against GCC.
#include "check.h"

PAIRED_FUNCTION(uint32_t, carries, (uint32_t a, uint32_t b, uint32_t c)) {
    uint32_t sum = a + b, count = c + (sum < a);
    uint32_t more = sum + c;
    count += c > more;
    return (more + a >= more ? count : ~count) ^ (b + c <= b ? more : sum);
}

#ifndef PEER
int main(void) {
    for (unsigned i = 0; i < COUNT(EDGES); i++)
        for (unsigned j = 0; j < COUNT(EDGES); j++)
            for (unsigned k = 0; k < COUNT(EDGES); k++)
                CHECK(MINE(carries)(EDGES[i], EDGES[j], EDGES[k]) == THEIRS(carries)(EDGES[i], EDGES[j], EDGES[k]));
    return 0;
}
#endif
