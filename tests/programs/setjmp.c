// cpus: cortex-m0 cortex-m3 cortex-m4 cortex-a9 cortex-m7 mips-pic
// After longjmp, values that were live at setjmp are intact, although the code in between needed
// every register and many spill slots, and so are those of setjmp's own caller.
#include <setjmp.h>

#include "check.h"

static jmp_buf resume;
static volatile int source = 3;

#define TWELVE(X) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12)
#define LOAD_KEPT(n) int kept##n = source * n;
#define LOAD_LATER(n) int later##n = source + 1000 * n;
#define ADD_KEPT(n) +kept##n * n
#define ADD_LATER(n) +later##n

static NOINLINE void descend(int depth, int code) {
    volatile double ballast[4] = {depth};
    if (depth == 0) longjmp(resume, code);
    descend(depth - 1, code);
    source = ballast[0];
}

static NOINLINE int touch(void) { return source; }

static NOINLINE int survive_pressure(void) {
    TWELVE(LOAD_KEPT)
    double fraction = source / 4.0;
    if (setjmp(resume)) return 0 TWELVE(ADD_KEPT) + (int)(fraction * 100);
    TWELVE(LOAD_LATER)
    int more = touch();
    descend(3, more TWELVE(ADD_LATER));
    return -1;
}

static NOINLINE int count_retries(int length) {
    char scratch[length];
    volatile int tries = 0;
    memset(scratch, 7, length);
    switch (setjmp(resume)) {
    case 0:
    case 1:
        tries++;
        descend(tries, tries < 5 ? 1 : 2);
    default:
        return tries * 100 + ((volatile char *)scratch)[length - 1];
    }
}

int main(void) {
    TWELVE(LOAD_KEPT)
    CHECK(survive_pressure() == 3 * 650 + 75);
    CHECK(count_retries(OPAQUE(37)) == 507);
    CHECK(0 TWELVE(ADD_KEPT) == 3 * 650);
}
