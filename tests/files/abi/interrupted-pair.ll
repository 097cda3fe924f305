; flags: -mcpu=cortex-m3
; An erratum of this core forbids `ldrd` to overwrite its base first.
target triple = "thumbv7m-none-eabi"

define i64 @pair(ptr %p) nounwind {
  %both = load volatile i64, ptr %p, align 8
  ret i64 %both
}
