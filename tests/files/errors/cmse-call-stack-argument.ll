; flags: -mcpu=cortex-m33
; The fifth argument would be on the secure stack.
target triple = "thumbv8m.main-none-eabihf"

define void @caller(ptr %callee) {
  call void %callee(i32 1, i32 2, i32 3, i32 4, i32 5) "cmse_nonsecure_call"
  ret void
}
