// cpus: cortex-a9 cortex-a9-thumb mips-big mips-pic
// ldflags: -pthread -no-pie
// Exceptions cross frames that GCC built, frames of every shape, and threads.
#include "check.h"

#include <future>
#include <thread>

struct Base {
    int code;
    virtual ~Base() {}
};
struct Derived : Base {
    explicit Derived(int value) { code = value; }
};

struct Counted {
    int &count;
    ~Counted() { count++; }
};

// The two compilers' frames alternate on the way down, with values in callee-saved registers.
PAIRED_FUNCTION(double, descend, (int depth, double scale, int &cleanups)) {
    Counted counted{cleanups};
    if (depth == 0) throw Derived(cleanups + 7);
    double kept = scale * OPAQUE(3.0);
    return THEIRS(descend)(depth - 1, kept, cleanups) + kept;
}

PAIRED_FUNCTION(int, catches, (int depth)) {
    int cleanups = 0, a = OPAQUE(11), b = OPAQUE(13), c = OPAQUE(17);
    double kept = OPAQUE(2.5);
    try {
        THEIRS(descend)(depth, kept, cleanups);
    } catch (int) {
        return -1;
    } catch (const Base &error) {
        return error.code == 7 && a * b * c == 2431 && kept == 2.5 ? cleanups : -2;
    }
    return -3;
}

#ifdef PEER
#else
NOINLINE static void throw_if(int value, volatile char *touched = nullptr) {
    if (touched) *touched = 1;
    if (value) throw value;
}

NOINLINE static void large_frame(int value) { volatile char bytes[70000]; throw_if(value, bytes + 69999); bytes[0] = 0; }
NOINLINE static void aligned_frame(int value) { alignas(64) volatile char bytes[64]; throw_if(value, bytes); bytes[0] = 0; }
NOINLINE static void dynamic_frame(int value) { auto bytes = (volatile char *)__builtin_alloca(value * 9); throw_if(value, bytes); bytes[0] = 0; }

NOINLINE static void variadic_frame(int count, ...) {
    __builtin_va_list list;
    __builtin_va_start(list, count);
    throw_if(__builtin_va_arg(list, int));
    __builtin_va_end(list);
}

NOINLINE static void rethrows(int value) {
    int cleanups = 0;
    try {
        Counted counted{cleanups};
        throw_if(value);
    } catch (...) {
        if (cleanups == 1) throw;
    }
}

static void work() {
    for (int depth = 0; depth < 6; depth++) CHECK(own_catches(depth) == depth + 1 && peer_catches(depth) == depth + 1);
    void (*const shapes[])(int) = {large_frame, aligned_frame, dynamic_frame, rethrows, [](int value) { variadic_frame(1, value); }};
    int sum = 0;
    for (unsigned shape = 0; shape < COUNT(shapes); shape++) {
        try {
            shapes[shape](shape + 1);
        } catch (int value) {
            sum += value << shape;
        }
    }
    CHECK(sum == 1 + 4 + 12 + 32 + 80);
}

int main() {
    std::thread threads[] = {std::thread(work), std::thread(work)};
    work();
    for (auto &thread : threads) thread.join();

    // Thrown on one thread and caught on another.
    int cleanups = 0;
    auto result = std::async(std::launch::async, [&] { return peer_descend(3, 1.0, cleanups); });
    try {
        result.get();
    } catch (const Derived &error) {
        return error.code != 7 || cleanups != 4;
    }
    return 1;
}
#endif
