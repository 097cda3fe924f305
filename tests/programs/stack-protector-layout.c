// cpus: cortex-m0 cortex-m4 cortex-a9 mips-little mips-pic
// cflags: -fstack-protector-strong
// From the guard down lie large arrays, small arrays and address-taken variables, whatever their sizes.
#include "check.h"

struct Scalars { int a, b, c, d, e, f, g, h, i, j; };
struct Buffer { int length; short words[4]; };

static volatile int expects_failure;

void __stack_chk_fail(void) { exit(!expects_failure); }

static NOINLINE uintptr_t get_address(void *object) { return OPAQUE((uintptr_t)object); }

static NOINLINE void check_order(void) {
    char small[4];
    struct Scalars scalars;
    struct Buffer buffer;
    int word, words[2];
    CHECK(get_address(&buffer) > get_address(small) && get_address(words) > get_address(small));
    CHECK(get_address(small) > get_address(&scalars) && get_address(small) > get_address(&word));
}

// Sharing a slot with the array of another scope would lift `scalars` above `outer`.
static NOINLINE void check_shared_slots(void) {
    char outer[4];
    {
        char large[64];
        CHECK(get_address(large) > get_address(outer));
    }
    {
        struct Scalars scalars;
        CHECK(get_address(outer) > get_address(&scalars));
    }
}

static NOINLINE void overflow_array(void) {
    struct Scalars scalars = {0};
    char name[16];
    get_address(&scalars);
    memset((void *)get_address(name), 'A', OPAQUE(sizeof name + 4));
    CHECK(scalars.a == 0);
    expects_failure = 1;
}

int main(void) {
    check_order();
    check_shared_slots();
    overflow_array();
    fail(__LINE__, "the overflow is detected");
}
