target datalayout = "e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64"
target triple = "thumbv7m-unknown-none-eabi"

define i32 @pick(i1 %which, i32 %x) {
entry:
  br i1 %which, label %double, label %done
double:
  %twice = add i32 %x, %x
  br label %done
done:
  ret i32 %twice
}
