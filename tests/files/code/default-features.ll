; flags: -default-features=+vfp4d16sp
; The option applies to module assembly and to `add_with_fpu`, but not to a function with its own features.
target triple = "thumbv7em-none-eabi"

module asm "vneg.f32 s0, s0"

define float @add_with_fpu(float %a, float %b) nounwind {
  %sum = fadd float %a, %b
  ret float %sum
}

define float @add_with_libcall(float %a, float %b) nounwind "target-features"="+strict-align" {
  %sum = fadd float %a, %b
  ret float %sum
}
