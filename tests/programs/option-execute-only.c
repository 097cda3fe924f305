// cpus: cortex-m0 cortex-m23 cortex-m4 cortex-m7
// configurations: O0 Oz lld gnu-as
// cflags: -mexecute-only -Dper_thread=shared -D__thread=
// No data in the code: no literals, and no tables of offsets.
#include "options/workload.h"
