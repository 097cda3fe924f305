// cpus: cortex-m0 cortex-m4 arm7tdmi cortex-a9
// configurations: O0 Oz lld gnu-as
// cflags: -mlong-calls
// Every call goes through a register.
#include "options/workload.h"
