// cpus: cortex-a9 cortex-a9-thumb mips-little
// A path that reaches `__builtin_unreachable` traps, and does not run the code that its branch guards.
#include <setjmp.h>
#include <signal.h>

#include "check.h"

static sigjmp_buf recovery_point;
static volatile int reset_request, erase_count;

static void recover(int signal_number) { siglongjmp(recovery_point, 1); }

NOINLINE void request_reset(void) { reset_request = 1; }

#define GUARD(name, statement)                                 \
    NOINLINE void name(int is_authorised) {                    \
        if (__builtin_expect(!is_authorised, 1)) {             \
            statement;                                         \
            __builtin_unreachable();                           \
        }                                                      \
        erase_count++;                                         \
    }
GUARD(erase_after_store, reset_request = 1)
GUARD(erase_after_call, request_reset())
GUARD(erase_after_assembly, reset_request = 1; __asm__ volatile("nop"))

int main(void) {
    static void (*const functions[])(int) = {erase_after_store, erase_after_call, erase_after_assembly};
    signal(SIGILL, recover);
    signal(SIGTRAP, recover);
    for (volatile unsigned index = 0; index < COUNT(functions); index++) {
        reset_request = 0;
        if (!sigsetjmp(recovery_point, 1)) {
            functions[index](0);
            CHECK(!"the call traps");
        }
        CHECK(reset_request == 1 && erase_count == 0);
    }
    return 0;
}
