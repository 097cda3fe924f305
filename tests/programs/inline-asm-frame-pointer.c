// cpus: cortex-m0 cortex-m4 cortex-a9
// cflags: -fno-omit-frame-pointer
// The frame pointer keeps its value across assembly that clobbers it, so callees find a valid chain.
#include "check.h"

#ifdef __thumb__
#define FRAME_POINTER "r7"
#else
#define FRAME_POINTER "r11"
#endif

static NOINLINE void *get_caller_frame(void) { return OPAQUE(__builtin_frame_address(1)); }

int main(void) {
    void *frame = get_caller_frame();
    int result;
    __asm__ volatile("movs " FRAME_POINTER ", #5\n mov %0, " FRAME_POINTER : "=r"(result) :: FRAME_POINTER, "cc", "memory");
    CHECK(result == 5 && get_caller_frame() == frame && __builtin_frame_address(0) == frame);
}
