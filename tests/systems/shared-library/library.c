// The library's half: one variable under each of the dynamic and initial-exec models.
#include <stddef.h>

__thread int general = 10;
static __thread int local[3] = {20, 21, 22};
__thread long long initial __attribute__((tls_model("initial-exec"))) = 30;
extern __thread int from_main;

int shared_count = 5;
__attribute__((visibility("hidden"))) int hidden_count = 7;
extern int missing __attribute__((weak));

// The executable defines this too, and its definition preempts this one.
__attribute__((noinline, weak)) int replaced(void) { return 1; }
int (*const table[])(void) = {replaced};

int bump(int index) {
    return ++general + ++local[index] + (int)++initial + ++from_main;
}

int *address_of_general(void) { return &general; }

int globals(int choice) {
    switch (choice) {
    case 0: return shared_count++;
    case 1: return hidden_count++;
    case 2: return &missing == NULL;
    case 3: return replaced();
    case 4: return table[0]();
    case 5: return "text"[hidden_count & 3];
    default: return -1;
    }
}
