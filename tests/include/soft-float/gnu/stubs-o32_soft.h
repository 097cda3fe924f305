// glibc's headers ask for this file when floats are soft, and Debian has only the hard-float one.
#include <gnu/stubs-o32_hard.h>
