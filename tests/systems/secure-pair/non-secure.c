// The non-secure image: the probes, and the gateways' addresses from the import library.
#include "pair.h"

#define DECLARE_ENTRY(name) void name(void);
#define GET_ADDRESS(name) (uintptr_t)name,
FOR_EACH_ENTRY(DECLARE_ENTRY)

__attribute__((section(".header"), used)) const struct Header header = {
    (uintptr_t)call_with_state, (uintptr_t)exchange_state, &exchange, {FOR_EACH_ENTRY(GET_ADDRESS)},
};
