; Spellings that LLVM 23 introduced.

module asm(target_features: "+dsp", target_cpu: "cortex-m4")
    "nop"
    "bx lr"

@bytes = global [2 x b16] [b16 1, b16 -2]
@raw = global { float, fp128 } { float f0x3F800001, fp128 f0x3FFF0000000000000000000000000001 }
@rounded = global { half, bfloat, float } { half 1.000000e+00, bfloat 0x1.8p1, float 1.000000e-01 }
@special = global [5 x float] [float +inf, float -inf, float -qnan, float +nan(0x1), float +snan(0x200000)]

define float @f(b32 %bits) nooutline noipa denormal_fpenv(preservesign|ieee, float: ieee) prefalign(16) {
  %pointer = bitcast b32 %bits to ptr
  %address = ptrtoaddr ptr %pointer to i32
  %result = uitofp nsz nneg i32 %address to float
  ret float %result
}
