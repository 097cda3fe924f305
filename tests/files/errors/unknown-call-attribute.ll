target triple = "thumbv7m-none-eabi"
declare void @callee()
define void @caller() {
  call void @callee() "future-defence"
  ret void
}
