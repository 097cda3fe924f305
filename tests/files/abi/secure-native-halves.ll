; flags: -mcpu=cortex-m55 -mattr=+8msecext
; `vcvtb` leaves the top of a secret single beside its result, which must not leave the secure state.
target triple = "thumbv8.1m.main-none-eabihf"

define half @narrow(float %secret) nounwind "cmse_nonsecure_entry" {
  %half = fptrunc float %secret to half
  ret half %half
}

define void @tell(ptr %other, float %secret) nounwind {
  %half = fptrunc float %secret to half
  call void %other(half %half) "cmse_nonsecure_call"
  ret void
}
