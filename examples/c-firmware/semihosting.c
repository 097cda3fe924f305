// Output and exit, served by the debugger or by QEMU.
#include <stdint.h>

#include "board.h"

enum { WRITE_STRING = 0x04, EXIT = 0x18 };
enum { RUN_TIME_ERROR = 0x20023, APPLICATION_EXIT = 0x20026 };

static void call_host(uint32_t operation, uintptr_t argument) {
    register uint32_t r0 __asm__("r0") = operation;
    register uintptr_t r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}

void print(const char *text) { call_host(WRITE_STRING, (uintptr_t)text); }

void print_number(unsigned number) {
    if (number >= 10) print_number(number / 10);
    print((char[]){'0' + number % 10, 0});
}

void stop(bool succeeded) {
    for (;;) call_host(EXIT, succeeded ? APPLICATION_EXIT : RUN_TIME_ERROR);
}
