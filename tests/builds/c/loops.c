// Exits with status 0 if both loops start within 16 bytes after a multiple of 64.
static volatile int iteration_count = 3;

#define CHECK_LOOP()                                          \
    for (int index = 0, count = iteration_count; index < count; index++) { \
        unsigned address;                                     \
        __asm__ volatile("mov %0, pc" : "=r"(address));       \
        misalignment |= address % 64 > 16;                    \
    }

int main(void) {
    int misalignment = 0;
    CHECK_LOOP();
    CHECK_LOOP();
    return misalignment;
}
