// Measures how many bytes of stack an expression writes, by filling the stack with a pattern first.
#include <stdint.h>

#define STACK_PATTERN 0x5a17c3e9
#define STACK_PATTERN_WORDS 2000
#ifdef __mips__
#define READ_STACK_POINTER "move %0, $sp"
#else
#define READ_STACK_POINTER "mov %0, sp"
#endif

#define MEASURE_STACK_DEPTH(expression) ({                                                  \
    volatile uint32_t *top_;                                                                \
    int word_count_ = STACK_PATTERN_WORDS;                                                  \
    __asm__ volatile(READ_STACK_POINTER : "=r"(top_) :: "memory");                          \
    for (int index_ = 1; index_ <= word_count_; index_++) top_[-index_] = STACK_PATTERN;    \
    expression;                                                                             \
    while (word_count_ > 0 && top_[-word_count_] == STACK_PATTERN) word_count_--;           \
    4 * word_count_;                                                                        \
})
