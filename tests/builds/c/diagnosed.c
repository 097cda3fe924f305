// Each macro selects something that the back end reports. The tests name these lines.
__attribute__((error("use another"))) void removed(void);
__attribute__((warning("use another"))) void deprecated(void);

#ifdef ATTRIBUTE
__attribute__((zero_call_used_regs("all")))
#endif
void run(int value, void *address) {
    *(volatile int *)address = value;
#if defined INSTRUCTION
    __asm__ volatile("frobnicate r0");
#elif defined CONSTRAINT
    __asm__ volatile("add r0, %0" : : "i"(value));
#elif defined ERROR_ATTRIBUTE
    removed();
#elif defined INTRINSIC
    __builtin_eh_return(value, address);
#elif defined WARNING_ATTRIBUTE
    deprecated();
#elif defined WARNING
    __asm__ volatile(".warning \"from assembly\"");
#endif
}
