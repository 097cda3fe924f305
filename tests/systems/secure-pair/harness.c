// Starts the secure image, and checks the registers on both sides of every transition. The numbers in
// the comments are requirements of the CMSE specification. The harness computes nothing with floats.
#include "stack-depth.h"
#include "transitions.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define FPCCR REGISTER(0xe000ef34)
#define FPCCR_TS (1u << 26)
#define CONTROL_FPCA 4
#define FPSCR_FLAGS 0xf000009f
// Flush to zero, round towards zero, LTPSIZE and the inexact flag.
#define NON_SECURE_FPSCR 0x01c40010
#define FPSCR_MASK (0x0fc00000 | 0x9f)
#define ONE 0x3f800000
#define TWO 0x40000000

#define HAS_UNIT (__ARM_ARCH_ISA_THUMB == 2)
#ifdef __ARM_ARCH_8_1M_MAIN__
#define IS_V8_1M 1
#else
#define IS_V8_1M 0
#endif
#ifdef __ARM_FP
#define USES_UNIT 1
#else
#define USES_UNIT 0
#endif
// The registers in which floats are passed.
#ifdef __ARM_PCS_VFP
#define FLOAT_REGISTERS singles
#else
#define FLOAT_REGISTERS core
#endif

extern const struct Header NON_SECURE_START;
extern const char SECURE_START[], GATEWAYS_START[];
#define HEADER (&NON_SECURE_START)

static const char *current_function = "start-up";
static uint32_t has_floats;
static volatile struct State secure_before, secure_after;

static void call_host(int operation, const void *argument) {
    register int r0 __asm__("r0") = operation;
    register const void *r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}

static __attribute__((noinline)) void report_failure(const char *message) {
    call_host(4, current_function);
    call_host(4, message);
    call_host(0x18, (void *)0x20023);
}

#define CHECK(condition) ((condition) ? (void)0 : report_failure(": expected " #condition "\n"))

static void handle_fault(void) { report_failure(": fault\n"); }

// Gives each register a distinct value with the upper bits of `base`.
static void fill_state(volatile struct State *state, uint32_t base, uint32_t fpscr) {
    for (int index = 0; index < 13; index++) state->core[index] = base + index;
    for (int index = 0; index < 32; index++) state->singles[index] = base + 16 + index;
    state->apsr = ~0u;
    state->fpscr = fpscr;
    state->vpr = base;
    state->has_floats = has_floats;
}

// 1, 49, 54: what the non-secure side sees.
static void check_no_secret(const volatile struct State *state) {
    for (int index = 0; index < 13; index++) CHECK(state->core[index] >> 8 != SECRET >> 8);
    CHECK(state->apsr >> 27 == 0);
    CHECK((state->apsr >> 16 & 15) != 15);
    if (!has_floats) return;
    for (int index = 0; index < 32; index++) CHECK(state->singles[index] >> 8 != SECRET >> 8);
    CHECK(!IS_V8_1M || state->vpr != (SECRET & 0xffff));
}

// 49, 55: what the caller gets back.
static void check_callee_saved(const volatile struct State *before, const volatile struct State *after) {
    for (int index = 4; index < 12; index++) CHECK(after->core[index] == before->core[index]);
    for (int index = 16; has_floats && index < 32; index++) CHECK(after->singles[index] == before->singles[index]);
}

// Resets the non-secure side's registers, in which the caller can then set arguments or results.
static volatile struct State *reset_non_secure_state(void) {
    fill_state(&HEADER->exchange->before, 0x12345600, NON_SECURE_FPSCR);
    fill_state(&HEADER->exchange->after, 0, 0);
    return &HEADER->exchange->before;
}

// Calls an entry from the non-secure state, and returns the registers that it leaves.
static const volatile struct State *call_entry(const char *name, uintptr_t gateway) {
    const volatile struct State *after = &HEADER->exchange->after;
    current_function = name;
    call_non_secure_probe(HEADER->call_with_state, gateway, HEADER->exchange);
    check_no_secret(after);
    check_callee_saved(&HEADER->exchange->before, after);
    if (has_floats && IS_V8_1M) CHECK((after->fpscr & FPSCR_MASK) == (NON_SECURE_FPSCR & FPSCR_MASK));
    if (has_floats) CHECK((after->fpscr & FPSCR_FLAGS & ~NON_SECURE_FPSCR) == 0);
    return after;
}

// Runs a function that calls `exchange_state`, and returns the registers that the callee saw.
static const volatile struct State *call_caller(const char *name, uintptr_t caller) {
    const volatile struct State *seen = &HEADER->exchange->after;
    current_function = name;
    fill_state(&secure_before, SECRET, SECURE_FPSCR);
    secure_after.has_floats = has_floats;
    // 53: the address has its low bit set.
    secure_before.core[0] = HEADER->exchange_state;
    call_with_state(caller, &secure_before, &secure_after);
    check_no_secret(seen);
    check_callee_saved(&secure_before, &secure_after);
    if (has_floats) {
        CHECK((seen->fpscr & (IS_V8_1M ? FPSCR_FLAGS | FPSCR_MASK : FPSCR_FLAGS)) == 0);
        CHECK((secure_after.fpscr & FPSCR_MASK) == (SECURE_FPSCR & FPSCR_MASK));
    }
    return seen;
}

#define CALL_ENTRY(name) call_entry(#name, HEADER->gateways.name)
#define CALL_CALLER(name) call_caller(#name, (uintptr_t)name)

// 42, 47, 48, 49, 50.
static void check_entries(void) {
    volatile struct State *arguments = reset_non_secure_state();
    CALL_ENTRY(return_nothing);
    CALL_ENTRY(return_uninitialized);
    arguments->core[0] = 7;
    CHECK(CALL_ENTRY(return_word)->core[0] == 125);
    CHECK(CALL_ENTRY(return_same_word)->core[0] == 125);
    CHECK(CALL_ENTRY(return_by_call)->core[0] == 8);
    CHECK(CALL_ENTRY(use_large_frame)->core[0] == 8);
    CHECK(CALL_ENTRY(return_padded)->core[0] == 0x72a);
    CHECK(CALL_ENTRY(return_byte)->core[0] == 0x2b);
    CHECK(CALL_ENTRY(get_caller_state)->core[0] != 0);
    CHECK(call_entry_from_secure_state() == 0);
    arguments->core[0] = ~0u;
    CHECK(CALL_ENTRY(return_wide)->core[1] == arguments->core[1] + 1);
    arguments->FLOAT_REGISTERS[0] = ONE;
    CHECK(CALL_ENTRY(return_float)->FLOAT_REGISTERS[0] == (ONE | 1u << 31));

    // CVE-2024-0151: the caller does not extend its arguments.
    arguments->core[0] = 0x12345605;
    arguments->core[1] = 0x123456fe;
    arguments->core[2] = 0xfedc0100;
    arguments->core[3] = 0x1234fff0;
    CHECK(CALL_ENTRY(sum_narrow)->core[0] == 5 - 2 + 0x100 - 16);
    arguments->core[0] = 0x12345601;
    CHECK(CALL_ENTRY(negate_flag)->core[0] == ~0u);
}

// 53, 54, 55, 58.
static void check_calls(void) {
    volatile struct State *results = reset_non_secure_state();
    CHECK((CALL_CALLER(pass_nothing)->control & CONTROL_FPCA) == 0);
    CALL_CALLER(pass_nothing_again);
    CHECK(CALL_CALLER(pass_padded)->core[0] == 0x72a);
#ifdef __OPTIMIZE__
    CALL_CALLER(pass_uninitialized);
#endif
    const volatile struct State *seen = CALL_CALLER(pass_wide);
    CHECK(seen->core[0] == 1 && seen->core[2] == 2 && seen->core[3] == 3);
    CHECK(secure_after.core[0] == results->core[0] && secure_after.core[1] == results->core[1]);
    CALL_CALLER(pass_floats);
    CHECK(seen->FLOAT_REGISTERS[0] == ONE && seen->FLOAT_REGISTERS[1] == TWO);
    CHECK(CALL_CALLER(pass_float)->FLOAT_REGISTERS[0] == ONE);
    CHECK(secure_after.FLOAT_REGISTERS[0] == results->FLOAT_REGISTERS[0]);
    CALL_CALLER(receive_float);
    CHECK(secure_after.FLOAT_REGISTERS[0] == results->FLOAT_REGISTERS[0]);

    // CVE-2024-0151: the callee does not extend its result.
    results->core[0] = 0x1234fffe;
    CALL_CALLER(receive_byte);
    CHECK(secure_after.core[0] == 0xfe);
    CALL_CALLER(receive_signed_half);
    CHECK(secure_after.core[0] == -2u);
}

// 8 to 10, 43, 44: the gateways. 22 to 30, 39 to 41: the TT intrinsics.
static void check_addresses(void) {
    const uint32_t sg_instruction = 0xe97fe97f;
    current_function = "check_addresses";
    CHECK(HEADER->gateways.return_word != HEADER->gateways.return_same_word);
    CHECK(REGISTER(HEADER->gateways.return_word - 1) == sg_instruction);
    CHECK(count_secure_lookups((void *)&secure_before) == 4);
    CHECK(count_secure_lookups((void *)HEADER) == 0);
    CHECK(is_non_secure_range((void *)HEADER, 64));
    CHECK(!is_non_secure_range((void *)&secure_before, 64));
    CHECK(!is_non_secure_range((char *)HEADER - 32, 64));
}

// The REPORTED_ values come from `-fstack-usage`.
static __attribute__((noinline)) void check_stack_usage(void) {
    current_function = "check_stack_usage";
    reset_non_secure_state();
    CHECK(MEASURE_STACK_DEPTH(pass_nothing(HEADER->exchange_state)) == REPORTED_pass_nothing);
    CHECK(MEASURE_STACK_DEPTH(pass_floats(HEADER->exchange_state)) == REPORTED_pass_floats);
}

static void set_region(int index, uintptr_t start, uint32_t size, int is_callable) {
    REGISTER(0xe000edd8) = index;
    REGISTER(0xe000eddc) = start;
    REGISTER(0xe000ede0) = (start + size - 32) | is_callable << 1 | 1;
}

#define NON_SECURE_SIZE 0x10000

static void partition_memory(void) {
#if !IS_V8_1M
    // On the AN505, the protection controller has a bit for each block of the first SRAM.
    uint32_t word_count = REGISTER(0x58007010) + 1;
    for (uint32_t index = word_count / 2; index < word_count; index++) {
        REGISTER(0x58007018) = index;
        REGISTER(0x5800701c) = ~0u;
    }
    REGISTER(0x50080014) = 1;
#endif
    set_region(0, (uintptr_t)HEADER, NON_SECURE_SIZE, 0);
    set_region(1, (uintptr_t)GATEWAYS_START, 0x1000, 1);
    REGISTER(0xe000edd0) = 1;
    __asm__ volatile("dsb; isb; msr msp_ns, %0" :: "r"((uintptr_t)HEADER + NON_SECURE_SIZE) : "memory");
}

static void enable_unit(void) {
    REGISTER(0xe000ed88) = 15 << 20;
    REGISTER(0xe000ed8c) = 3 << 10;
    REGISTER(0xe002ed88) = 15 << 20;
    __asm__ volatile("dsb; isb" ::: "memory");
    has_floats = 1;
}

void handle_reset(void) {
    partition_memory();
    check_addresses();
    // Integer code needs no floating-point unit, which is still disabled.
    reset_non_secure_state();
    CALL_ENTRY(use_integers);
    CALL_CALLER(pass_nothing);
    if (HAS_UNIT) enable_unit();

    // An entry that uses no floats leaves the whole FPSCR alone, before Armv8.1-M too.
    reset_non_secure_state();
    CHECK(!has_floats || (CALL_ENTRY(use_integers)->fpscr & FPSCR_MASK) == (NON_SECURE_FPSCR & FPSCR_MASK));
    // FPCCR.TS is clear after a reset. Soft-float code leaves the unit to `vlstm`, which needs it set.
    if (USES_UNIT) {
        check_entries();
        check_calls();
    }
    if (HAS_UNIT) FPCCR |= FPCCR_TS;
    check_entries();
    check_calls();
    check_stack_usage();
    call_host(0x18, (void *)0x20026);
}

__attribute__((section(".init"), used)) static const void *const vectors[] = {
    SECURE_START + 0x80000, handle_reset, handle_fault, handle_fault,
};
