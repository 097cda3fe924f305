// cpus: cortex-m0 cortex-m4 cortex-a9
// configurations: O0 Oz lld gnu-as
// cflags: -ffixed-r9 -fno-omit-frame-pointer -mno-unaligned-access
// A frame pointer and r9 are taken from the allocator.
#include "options/workload.h"
