; flags: -mcpu=cortex-m4
; Floating point: instructions where the CPU has them, and libcalls elsewhere.
target triple = "thumbv7em-none-eabihf"

define float @line(float %a, float %x, float %b) nounwind {
  %r = call float @llvm.fmuladd.f32(float %a, float %x, float %b)
  ret float %r
}

define i32 @rounded_down(double %a) nounwind {
  %half = fmul double %a, 0.5
  %r = fptosi double %half to i32
  ret i32 %r
}
