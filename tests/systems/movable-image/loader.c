// Alternately runs two copies of the image, neither at the address that it was linked for.
#include "check.h"

struct Header {
    uint32_t entry, data_start, data_size;
};
extern const struct Header image;
__asm__(".pushsection .rodata.image; .balign 8; image: .incbin \"" IMAGE "\"; .popsection");

#ifdef __thumb__
enum { STATE = 1 };
#else
enum { STATE = 0 };
#endif

__attribute__((naked)) static int call(int argument, uintptr_t entry, char *data) {
    __asm__("mov r3, r9; push {r3, lr}; mov r9, r2; blx r1; pop {r2, r3}; mov r9, r2; bx r3");
}

static _Alignas(8) char code[2][4000], data[2][1000];

int main(void) {
    CHECK(image.data_start <= sizeof code[0] && image.data_size <= sizeof data[0]);
    for (int copy = 0; copy < 2; copy++) {
        memcpy(code[copy], &image, image.data_start);
        memcpy(data[copy], (const char *)&image + image.data_start, image.data_size);
    }
    static const int expected[] = {1, 202, 25, 'o', 104 ^ 0x12345678, 9, 0};
    for (unsigned choice = 0; choice < COUNT(expected); choice++) {
        for (int copy = 0; copy < 2; copy++) {
            uintptr_t entry = ((uintptr_t)code[copy] + image.entry) | STATE;
            CHECK(call(choice, entry, data[copy]) == expected[choice]);
        }
    }
}
