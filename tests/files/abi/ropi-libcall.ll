; flags: -mattr=+long-calls -relocation-model=ropi
; The libcall is addressed relative to the code, and the stack guard is not.
target triple = "thumbv6m-none-eabi"

define i32 @divide(i32 %a, i32 %b) nounwind sspreq {
  %quotient = sdiv i32 %a, %b
  ret i32 %quotient
}
