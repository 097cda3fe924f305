// The executable's half: each thread has variables of its own, which both images agree on.
#include "check.h"
#include <pthread.h>

__thread int from_main = 40;
static __thread char own[5000];
extern __thread int general;
extern __thread long long initial;
extern int shared_count;
int bump(int index), *address_of_general(void), globals(int choice);

int replaced(void) { return 2; }

static void *work(void *unused) {
    CHECK(bump(1) == 11 + 22 + 31 + 41 && bump(2) == 12 + 23 + 32 + 42);
    CHECK(general == 12 && initial == 32 && from_main == 42 && address_of_general() == &general);
    CHECK(own[OPAQUE(4999)]++ == 0);
    return &general;
}

int main(void) {
    void *first = work(NULL), *second;
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, work, NULL) == 0 && pthread_join(thread, &second) == 0);
    CHECK(first != second && general == 12 && own[4999] == 1);

    static const int expected[] = {5, 7, 1, 2, 2, 't', -1};
    for (unsigned choice = 0; choice < COUNT(expected); choice++) CHECK(globals(choice) == expected[choice]);
    CHECK(shared_count == 6);
}
