// Code and constants are addressed relative to the PC, and variables relative to r9.
static const short SQUARES[] = {0, 1, 4, 9, 16, 25, 36, 49};
int total = 100;
static char seen[600];

__attribute__((noinline)) static int twice(int value) { return 2 * value; }
__attribute__((noinline)) static int square(int value) { return SQUARES[value & 7]; }

__attribute__((noinline)) static int step(int choice) {
    int (*volatile function)(int) = choice & 1 ? twice : square;
    switch (choice) {
    case 0: return ++seen[599];
    case 1: return function(total);
    case 2: return function(choice + 3);
    case 3: return "movable"[seen[599]];
    case 4: return total ^ 0x12345678;
    case 5: return seen[choice] += 9;
    default: return 0;
    }
}

__attribute__((section(".entry"))) int entry(int choice) {
    int result = step(choice);
    total++;
    return result;
}
