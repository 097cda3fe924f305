// cpus: cortex-a9 cortex-a9-thumb
// configurations: Oz
// Many functions end their cleanups alike. Unwinding has to resume from each one's own frame.
#include "check.h"

static int destroyed;

__attribute__((noinline)) void release(int weight) noexcept { destroyed += weight; }

struct Guard {
    __attribute__((always_inline)) ~Guard() { release(3), release(4); }
};

template <int N> static __attribute__((noinline)) void nested(int chosen) {
    volatile int unlike_any_routine[N + 2] = {};
    Guard guard;
    if constexpr (N > 1) {
        if (chosen != N) nested<N - 1>(chosen + unlike_any_routine[N]);
    }
    throw N;
}

int main() {
    for (int chosen = 1; chosen <= 12; chosen++) {
        int caught = destroyed = 0;
        try {
            nested<12>(OPAQUE(chosen));
        } catch (int step) {
            caught = step;
        }
        CHECK(caught == chosen && destroyed == 7 * (13 - chosen));
    }
    return 0;
}
