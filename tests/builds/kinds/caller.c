#include <stddef.h>

size_t count_digits(double number);

int main(void) { return count_digits(-1234.5) != 5; }
