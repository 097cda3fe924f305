// cpus: cortex-a9
// The loader calls an ifunc resolver to bind a symbol to a function.
#include "check.h"

static int twice(int x) { return 2 * x; }
static void *resolve(void) { return twice; }
int scaled(int) __attribute__((ifunc("resolve")));

int main(void) {
    int (*volatile pointer)(int) = scaled;
    CHECK(scaled(OPAQUE(4)) == 8 && pointer(5) == 10);
    return 0;
}
