// cpus: cortex-m0 cortex-m4 cortex-a9 cortex-a9-thumb cortex-a53-big mips-big
// cflags: -fsanitize=kcfi
// An indirect call proceeds if the callee has its type. On Linux, one of another type is seen to trap.
#include "check.h"

static NOINLINE int add_one(int value) { return value + 1; }
NOINLINE __attribute__((aligned(32))) int negate(int value) { return -value; }
// The same code as `add_one`, with another type hash.
static NOINLINE unsigned add_one_unsigned(unsigned value) { return value + 1; }

NOINLINE int call_last(int (*function)(int), int value) { return function(value); }

#if defined __linux__ && !defined __ARMEB__
#include <setjmp.h>
#include <signal.h>

static sigjmp_buf recovery_point;

// The C library calls this without a check.
static void recover(int signal_number) { siglongjmp(recovery_point, 1); }

static void check_mismatch_traps(void) {
    signal(SIGILL, recover);
    signal(SIGTRAP, recover);
    if (sigsetjmp(recovery_point, 1)) return;
    call_last(OPAQUE((int (*)(int))add_one_unsigned), 1);
    CHECK(!"the call traps");
}
#else
static void check_mismatch_traps(void) {}
#endif

int main(void) {
    CHECK(call_last(OPAQUE(&add_one), 4) == 5);
    CHECK(call_last(OPAQUE(&negate), 4) == -4 && (uintptr_t)OPAQUE(&negate) % 32 <= 1);
    CHECK(OPAQUE(&add_one_unsigned)(6) == 7);
    check_mismatch_traps();
    return 0;
}
