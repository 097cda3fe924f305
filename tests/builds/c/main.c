// Exits with status 0 if it is linked with scale.cpp and twice.S.
#include "shared.h"

int main(void) { return scale(twice(3)) != 6 * FACTOR; }
