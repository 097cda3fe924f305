// The interface between the secure and the non-secure image.
#include <stdint.h>

// The registers that `probes.S` loads or records.
struct State {
    uint32_t core[13], apsr;
    // Only recorded.
    uint32_t control;
    // If this is 0, the rest is neither loaded nor recorded, and no floating-point instruction runs.
    uint32_t has_floats;
    uint32_t fpscr, vpr, singles[32];
};

// Loads `before`, calls `function` through r12, and records `after`.
void call_with_state(uintptr_t function, const volatile struct State *before, volatile struct State *after);
// Records `exchange.after` and returns with `exchange.before`, so it preserves no register.
void exchange_state(void);
extern volatile struct Exchange { struct State before, after; } exchange;

struct Padded { uint8_t byte; uint16_t field : 3; };
struct Byte { uint8_t byte; };
struct Floats { float first, second; };

#define FOR_EACH_ENTRY(apply)                                                                     \
    apply(return_nothing) apply(return_word) apply(return_same_word) apply(return_by_call)        \
    apply(return_wide) apply(return_float) apply(return_padded) apply(return_byte)                \
    apply(return_uninitialized) apply(sum_narrow) apply(negate_flag) apply(get_caller_state)      \
    apply(use_integers) apply(use_large_frame)

// The start of the non-secure image.
struct Header {
    uintptr_t call_with_state, exchange_state;
    volatile struct Exchange *exchange;
#define DECLARE_FIELD(name) uintptr_t name;
    struct { FOR_EACH_ENTRY(DECLARE_FIELD) } gateways;
};
