// cpus: cortex-m0 cortex-m4 cortex-m55 cortex-a9 cortex-a9-thumb arm7tdmi arm7tdmi-thumb
// `__builtin_longjmp` resumes fixed, realigned and dynamic frames, whose callers keep their registers.
#include "check.h"

#define FOR_EACH(apply) apply(0) apply(1) apply(2) apply(3) apply(4) apply(5) apply(6) apply(7) apply(8)
#define DEFINE(index) int word##index = OPAQUE(seed + index); float real##index = OPAQUE(index + 0.5f);
#define IS_INTACT(index) && word##index == seed + index && real##index == index + 0.5f

static void *global_buffer[5];

static NOINLINE void jump_to(void **buffer) { __builtin_longjmp(buffer, 1); }

// The jump leaves this function's values in the callee-saved registers.
static NOINLINE void jump_with_registers(void **buffer, int seed) {
    FOR_EACH(DEFINE)
    volatile char dynamic[OPAQUE(40)];
    dynamic[39] = 1;
    OPAQUE(&jump_to)(buffer);
    CHECK(dynamic[39] FOR_EACH(IS_INTACT));
}

static NOINLINE int resume_repeatedly(int seed) {
    FOR_EACH(DEFINE)
    volatile int jump_count = 0;
    if (__builtin_setjmp(global_buffer)) jump_count++;
    if (jump_count < 3) jump_with_registers(global_buffer, 1000);
    return jump_count == 3 FOR_EACH(IS_INTACT);
}

// The call is in tail position, and needs this frame.
static NOINLINE void resume_from_last_call(volatile int *result) {
    if (__builtin_setjmp(global_buffer)) *result = 7;
    else jump_with_registers(global_buffer, 2000);
}

static NOINLINE int resume_dynamic_frame(int a, int b, int c, int count, int on_stack) {
    void *buffer[5];
    _Alignas(64) volatile int aligned = a + b + c;
    volatile int dynamic[count];
    dynamic[count - 1] = 5;
    if (__builtin_setjmp(buffer)) return aligned + dynamic[count - 1] + on_stack;
    jump_with_registers(buffer, 3000);
    return 0;
}

int main(void) {
    int seed = OPAQUE(50);
    FOR_EACH(DEFINE)
    volatile int result = 0;
    CHECK(resume_repeatedly(OPAQUE(9)));
    resume_from_last_call(&result);
    CHECK(result == 7);
    CHECK(OPAQUE(&resume_dynamic_frame)(1, 2, 3, 10, 100) == 111);
    CHECK(1 FOR_EACH(IS_INTACT));
}
