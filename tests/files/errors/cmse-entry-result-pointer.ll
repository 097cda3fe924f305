; flags: -mcpu=cortex-m33
; The result would be written to non-secure memory, unchecked.
target triple = "thumbv8m.main-none-eabihf"

define void @entry(ptr sret([4 x i32]) %result) "cmse_nonsecure_entry" {
  store i32 1, ptr %result
  ret void
}
