// cpus: cortex-a9 mips-little mips-big mips-pic mips-soft
// flags: -stress=outlining
// Exceptions propagate from calls in outlined sequences, through callers that hold values in
// callee-saved registers and have cleanups.
#define NOINLINE __attribute__((noinline))
volatile int limit = 20, cleanup_count;

struct Guard {
    ~Guard() { cleanup_count = cleanup_count + 1; }
};

NOINLINE int check(int value, int bias) {
    if (value > limit) throw value + bias;
    return value;
}

template <int N> NOINLINE int compute(int x, int y) {
    int first = check(x + y, 100);
    Guard guard;
    return first + check(x * y, 200) + N;
}

template <int N> NOINLINE int try_compute(int x, int y) {
    try {
        return compute<N>(x, y);
    } catch (int thrown) {
        return thrown + x - y;
    }
}

template <int N> bool is_correct() {
    return try_compute<N>(limit - 18, 3) == 11 + N && try_compute<N>(limit, 1) == 140 &&
           try_compute<N>(limit - 14, 5) == 231;
}

int main() { return !(is_correct<1>() && is_correct<2>() && is_correct<3>() && cleanup_count == 6); }
