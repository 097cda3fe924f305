// What `session.c.gdb` debugs. A comment that starts with @ names its line for the script.
#include <stdint.h>

enum colour { RED, GREEN = 5, BLUE = -2 };
struct point { int x, y; };
typedef struct shape {
    const char *name;
    struct point corners[2];
    enum colour colour;
    unsigned filled : 1, layer : 4;
    union { float scale; uint32_t bits; };
    struct shape *next;
} shape;

shape square = {"square", {{1, 2}, {4, 6}}, BLUE, 1, 9, {1.5f}, 0};
static volatile int sink;
static const int64_t big = -5000000000;

__attribute__((noinline)) void record(int value) {
    static int calls = 40;
    sink = value + calls++; // @record
}

static inline __attribute__((always_inline)) int side(int from, int to) {
    int length = to - from;
    record(length); // @side
    return length;
}

static inline __attribute__((always_inline)) int area(const shape *s) {
    int width = side(s->corners[0].x, s->corners[1].x); // @width
    int height = side(s->corners[0].y, s->corners[1].y);
    return width * height;
}

__attribute__((noinline)) int weigh(const shape *s, int density, int64_t extra, float factor, int fifth) {
    struct point centre = {s->corners[0].x + density, s->corners[1].y}; // @weigh
    int weight = area(s) * density; // @area
    record(weight); // @weighed
    record(centre.x); // @centre
    record(centre.y);
    return weight + (int)(extra >> 8) + (int)(factor * 2) + fifth;
}

__attribute__((noinline)) int triangle(int count) {
    int row[count];
    for (int i = 0; i < count; i++)
        row[i] = i + sink;
    record((int)(intptr_t)row); // @row
    return row[count - 1] - row[0];
}

__attribute__((noinline, optnone)) int search(int key) {
    int tried;
    for (tried = 0; tried < 10; tried++) {
        if (tried == key)
            break; // @break
        record(tried);
    }
    return tried;
}

volatile int three = 3;
volatile float half = 0.5f;

int main(void) {
    int weight = weigh(&square, three, (int64_t)three << 32 | 512, half, three + 4); // @main
    sink = big < three ? 10 : 0;
    return weight + triangle(three) + search(three);
}
