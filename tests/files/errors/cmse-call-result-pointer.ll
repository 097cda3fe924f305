; flags: -mcpu=cortex-m33
; The callee cannot write its result to the secure stack.
target triple = "thumbv8m.main-none-eabihf"

define void @caller(ptr %callee) {
  %result = alloca [4 x i32]
  call void %callee(ptr sret([4 x i32]) %result) "cmse_nonsecure_call"
  ret void
}
