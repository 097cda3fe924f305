// cpus: mips-big
// configurations: O2 gnu-as
// cflags: -mfp64
// Code for 64-bit floating-point registers links with libraries that suit either width.
#include "check.h"

static NOINLINE double halve(int skipped, double x) { return x / 2 + skipped; }

int main(void) {
    double kept = OPAQUE(0.1);
    CHECK(halve(OPAQUE(1), strtod("5", 0)) + kept == 3.5 + 0.1);
    return 0;
}
