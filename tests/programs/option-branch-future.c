// cpus: cortex-m55
// configurations: O0 O2 Oz gnu-as
// flags: -mattr=+branch-future-calls
// Branch futures are hints, which must not come between instructions that belong together.
#include "computed-goto.c"
