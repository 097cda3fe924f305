// cpus: cortex-m0 cortex-m23 arm7tdmi-thumb cortex-m4 mips-little
// Masks, comparisons used as values, carries and overflow flags give what GCC's code gives.
// `crates/halfword/tests/hardening` checks that the same functions have no branches.
#include "check.h"

#include "branch-free/expressions.h"

#define DEFINE(name, type, expression) \
    PAIRED_FUNCTION(uint64_t, name, (type a, type b, type c)) { return (type)(expression); }
EXPRESSIONS(DEFINE)

#ifndef PEER
#define DEFINE_CHECK(name, type, expression)                                       \
    static NOINLINE int check_##name(uint64_t a, uint64_t b, uint64_t c) {         \
        return MINE(name)(a, b, c) == THEIRS(name)(a, b, c);                       \
    }
EXPRESSIONS(DEFINE_CHECK)

#define LIST(name, type, expression) {#name, check_##name},
static const struct {
    const char *name;
    int (*check)(uint64_t, uint64_t, uint64_t);
} CHECKS[] = {EXPRESSIONS(LIST)};

int main(void) {
    for (unsigned index = 0; index < COUNT(CHECKS); index++)
        for (unsigned left = 0; left < COUNT(EDGES); left++)
            for (unsigned right = 0; right < COUNT(EDGES); right++)
                if (!CHECKS[index].check(EDGES[left], EDGES[right], 0x9e3779b97f4a7c15 * (left + 1) + right))
                    fail(left * 100 + right, CHECKS[index].name);
    return 0;
}
#endif
