// A module without functions, whose assembly needs the FPU that only the command line names.
__asm__(".global add\n .thumb_func\n add: vadd.f32 s0, s0, s1\n bx lr");
