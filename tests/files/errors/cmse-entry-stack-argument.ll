; flags: -mcpu=cortex-m33
; The fifth argument would be on the non-secure stack.
target triple = "thumbv8m.main-none-eabihf"

define i32 @entry(i32 %a, i32 %b, i32 %c, i32 %d, i32 %e) "cmse_nonsecure_entry" {
  ret i32 %e
}
