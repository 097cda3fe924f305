// What the harness needs of `transitions.c`.
#include "pair.h"

// A word with these upper 24 bits is secret.
#define SECRET 0x5ec2e700
// Every flag, rounding towards minus infinity, and Helium's LTPSIZE.
#define SECURE_FPSCR 0xf084009f

// Each calls the non-secure function at `callee`.
void pass_nothing(uintptr_t callee), pass_nothing_again(uintptr_t callee), pass_padded(uintptr_t callee);
void pass_uninitialized(uintptr_t callee), pass_floats(uintptr_t callee);
uint64_t pass_wide(uintptr_t callee);
float pass_float(uintptr_t callee), receive_float(uintptr_t callee);
int receive_byte(uintptr_t callee);
int16_t receive_signed_half(uintptr_t callee);

// Has the non-secure `call_with_state`, at `probe`, call `gateway`.
void call_non_secure_probe(uintptr_t probe, uintptr_t gateway, volatile struct Exchange *states);
int call_entry_from_secure_state(void);
int is_non_secure_range(void *start, unsigned size);
// How many of the four TT instructions report `address` as secure.
int count_secure_lookups(void *address);
