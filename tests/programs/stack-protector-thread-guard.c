// cpus: cortex-a9 cortex-a9-thumb
// cflags: -fstack-protector-strong -mtp=cp15 -mstack-protector-guard=tls -mstack-protector-guard-offset=4
// The guard value is at an offset from the thread pointer, in a word that glibc leaves unused.
#include "check.h"

#define GUARD (((volatile uint32_t *)__builtin_thread_pointer())[1])

static volatile int expects_failure;

void __stack_chk_fail(void) { _Exit(!expects_failure); }

static NOINLINE uint32_t read_frame_guard(uint32_t new_guard) {
    uint32_t words[4];
    uint32_t frame_guard = OPAQUE(&words[0])[4];
    GUARD = new_guard;
    return frame_guard;
}

__attribute__((no_stack_protector)) int main(void) {
    GUARD = 0x600dcafe;
    CHECK(read_frame_guard(0x600dcafe) == 0x600dcafe);
    expects_failure = 1;
    read_frame_guard(1);
    fail(__LINE__, "the changed guard is detected");
}
