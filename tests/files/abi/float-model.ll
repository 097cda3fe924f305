; The build attributes say that denormals may be flushed and that exceptions are not checked, if
; every function says so.
target triple = "thumbv7m-none-eabi"

define void @relaxed() nounwind "denormal-fp-math"="preserve-sign,preserve-sign" "no-trapping-math"="true" {
  ret void
}
