target datalayout = "e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64"
target triple = "thumbv7m-unknown-none-eabi"

define i32 @twice(i32 %x) {
  %sum = add i32 %x, %y
  ret i32 %sum
}
