#include "shared.h"

template <int factor> static int times(int value) { return value * factor; }

int scale(int value) { return times<FACTOR>(value); }
