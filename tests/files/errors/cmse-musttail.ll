; flags: -mcpu=cortex-m33
; A jump would run the callee in the secure state.
target triple = "thumbv8m.main-none-eabihf"

define void @caller(ptr %callee) {
  musttail call void %callee(ptr %callee) "cmse_nonsecure_call"
  ret void
}
