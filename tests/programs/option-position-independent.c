// cpus: cortex-a9 cortex-a9-thumb
// configurations: O0 Oz lld gnu-as
// cflags: -fPIE -fstack-protector-all
// flags: -relocation-model=pic
// ldflags: -pie
// A position-independent executable, whose stack guard is in the C library.
#include "options/workload.h"
