// cpus: cortex-m4 mips-big
// cflags: -fstack-protector --param=ssp-buffer-size=16
// Under `ssp`, character arrays of at least the buffer size lie next to the guard.
#include "check.h"

static NOINLINE uintptr_t get_address(void *object) { return OPAQUE((uintptr_t)object); }

int main(void) {
    char below_size[15], at_size[16];
    int words[100];
    struct { char text[20]; } nested;
    CHECK(get_address(at_size) > get_address(below_size) && get_address(at_size) > get_address(words));
    CHECK(get_address(&nested) > get_address(below_size) && get_address(&nested) > get_address(words));
}
