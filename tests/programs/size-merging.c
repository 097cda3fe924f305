// cpus: cortex-m0 cortex-m4 cortex-a9
// What size mode merges: identical functions, small variables, and the bases of large offsets in one object.
#include "check.h"

static volatile uint8_t flag = 3, idle;
static volatile uint16_t level = 500;
static volatile uint64_t total = 1ull << 40;
static volatile int pending, done;
int exported = 9;

static NOINLINE void step(int by) {
    pending += by, done = pending + flag++, total += level, idle = ~idle, exported -= by;
}

static NOINLINE int first_leaf(const int *p) { return p[1] * 3 + p[0]; }
static NOINLINE int second_leaf(const int *p) { return p[1] * 3 + p[0]; }
static NOINLINE int other_leaf(const int *p) { return p[1] * 3 - p[0]; }
static NOINLINE int first_caller(const int *p) { return first_leaf(p) ^ first_leaf(p + 1); }
static NOINLINE int second_caller(const int *p) { return second_leaf(p) ^ second_leaf(p + 1); }
static NOINLINE int other_caller(const int *p) { return other_leaf(p) ^ other_leaf(p + 1); }
// These two are identical as well, but the program compares their addresses.
static NOINLINE int named_one(int x) { return x + done; }
static NOINLINE int named_two(int x) { return x + done; }

struct device {
    char buffer[5000];
    uint8_t mode, parity;
    uint16_t count;
    int head, tail, errors;
};

static NOINLINE int service(struct device *d, int byte) {
    if (!d) return 0;
    d->mode |= 2, d->parity ^= byte;
    if (d->head == d->tail) d->errors++;
    else d->buffer[d->head++] = byte;
    return ++d->count + (d->errors > byte);
}

int main(void) {
    step(OPAQUE(4)), step(OPAQUE(1));
    CHECK(pending == 5 && done == 9 && flag == 5 && idle == 0 && level == 500 && exported == 4);
    CHECK(total == (1ull << 40) + 1000 && (uintptr_t)&total % 8 == 0);

    const int *numbers = OPAQUE(&((const int[]){1, 2, 3})[0]);
    CHECK(first_caller(numbers) == 12 && second_caller(numbers) == 12 && other_caller(numbers) == 2);
    CHECK(OPAQUE(&named_one) != OPAQUE(&named_two) && named_one(1) + named_two(2) == 21);

    static struct device device = {.tail = 1};
    CHECK(service(OPAQUE(&device), 7) == 1 && service(OPAQUE(&device), 0) == 3);
    CHECK(device.buffer[0] == 7 && device.mode == 2 && device.parity == 7 && device.errors == 1);
    CHECK(service(OPAQUE((struct device *)0), 1) == 0);
    return 0;
}
