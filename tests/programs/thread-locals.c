// cpus: mips-little mips-pic
// ldflags: -pthread -no-pie
// Each thread has its own copy of a variable, by every model of access.
#include <pthread.h>

#include "check.h"

#ifdef PEER
__thread int theirs = 5;
#else
#define MODEL(name) __attribute__((tls_model(name)))
extern __thread int theirs;
__thread MODEL("global-dynamic") int general = 1;
static __thread MODEL("local-dynamic") long long wide[3] = {0, 0, 2};
__thread MODEL("initial-exec") char initial[70000];
__thread MODEL("local-exec") short local = 4;

static NOINLINE int sum(int a, int *b, int c, int d, int e, short *f) { return a + *b + c + d + e + *f; }

static void *work(void *step) {
    for (int round = 0; round < 1000; round++) {
        CHECK(sum(general, &theirs, wide[2], initial[69999], 0, &local) == 12 + round * 3 * (int)step);
        general += (int)step, wide[OPAQUE(2)] += (int)step, theirs += (int)step;
        initial[OPAQUE(69999)] = round % 100, local = 4 - round % 100;
    }
    return &general;
}

int main(void) {
    pthread_t thread;
    void *other;
    CHECK(pthread_create(&thread, 0, work, (void *)7) == 0);
    void *own = work((void *)3);
    CHECK(pthread_join(thread, &other) == 0 && own != other && general == 3001);
    return 0;
}
#endif
