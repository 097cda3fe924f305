// cpus: cortex-m0 cortex-m3 cortex-m4 cortex-a9 mips-little mips-pic
// cflags: -fcommon
// Initialisers, weak and common symbols, aliases, named sections, constructors in order of priority,
// thread-local variables and atomic accesses, as a linked program sees them.
#include <errno.h>

#include "check.h"

int tentative;

#ifdef PEER
int replaced(void) { return 2; }
int read_tentative(void) { return tentative; }
_Thread_local int peers_local = 11;
#else
__attribute__((weak)) int replaced(void) { return 1; }
__attribute__((weak)) extern int absent_variable;
__attribute__((weak)) int absent_function(void);
int read_tentative(void);
extern _Thread_local int peers_local;
_Thread_local int own_local = 5, own_zeros[300];

int original(int x) { return x + 1; }
int other_name(int) __attribute__((alias("original")));
int numbers[4] = {1, 2, 3};
extern int other_numbers[4] __attribute__((alias("numbers")));

struct __attribute__((packed)) record {
    char tag;
    int *inner;
    int (*call)(int);
    const char *text;
    double ratio;
};
static volatile struct record record = {'r', &numbers[2], other_name, "a \"quoted\\\" text\n" + 2, 0.25};
static _Alignas(256) char aligned[3] = {1};

#define REGISTERED __attribute__((section("registry"), used, retain))
REGISTERED static const short first_entry = 3, second_entry = 4;
extern const short __start_registry[], __stop_registry[];

static volatile int order;
__attribute__((constructor)) static void last(void) { order = order * 10 + 3; }
__attribute__((constructor(2000))) static void second(void) { order = order * 10 + 2; }
__attribute__((constructor(300))) static void first(void) { order = order * 10 + 1; }

int main(void) {
    CHECK(order == 123);
    CHECK(replaced() == 2 && !OPAQUE(&absent_variable) && !absent_function);
    tentative = 9;
    CHECK(read_tentative() == 9);
    CHECK(other_name(1) == 2 && OPAQUE(&other_numbers[0]) == numbers);
    CHECK(record.tag == 'r' && *record.inner == 3 && record.call(4) == 5 && record.ratio == 0.25);
    CHECK(!strcmp(record.text, "\"quoted\\\" text\n"));
    CHECK(OPAQUE((uintptr_t)main + 5) == OPAQUE((uintptr_t)main) + 5);
    CHECK(OPAQUE((uintptr_t)other_name - 1) == OPAQUE((uintptr_t)other_name) - 1);
    CHECK(OPAQUE((uintptr_t)aligned) % 256 == 0);
    CHECK(__stop_registry - __start_registry == 2 && __start_registry[0] * __start_registry[1] == 12);

    own_zeros[OPAQUE(299)] += own_local++ * peers_local;
    CHECK(*OPAQUE(&own_zeros[299]) == 55 && *OPAQUE(&own_local) == 6 && own_zeros[0] == 0);
    errno = 0;
    strtol("99999999999999999999", 0, 10);
    CHECK(errno == ERANGE);

#ifndef __ARM_ARCH_6M__
    __atomic_store_n(&numbers[3], 8, __ATOMIC_SEQ_CST);
    CHECK(__atomic_load_n(OPAQUE(&numbers[3]), __ATOMIC_ACQUIRE) == 8);
#endif
}
#endif
