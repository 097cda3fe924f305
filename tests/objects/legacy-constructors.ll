; flags: -use-ctors
; `.ctors` and `.dtors` have inverted priorities and reversed entries.
target datalayout = "e-m:m-p:32:32-i8:8:32-i16:16:32-i64:64-n32-S64"
target triple = "mipsel-unknown-linux-gnu"

@llvm.global_ctors = appending global [3 x {i32, ptr, ptr}] [
  {i32, ptr, ptr} {i32 65535, ptr @first, ptr null},
  {i32, ptr, ptr} {i32 101, ptr @early, ptr null},
  {i32, ptr, ptr} {i32 65535, ptr @second, ptr null}]
@llvm.global_dtors = appending global [2 x {i32, ptr, ptr}] [
  {i32, ptr, ptr} {i32 65000, ptr @first, ptr null},
  {i32, ptr, ptr} {i32 65000, ptr @second, ptr null}]

declare void @first()
declare void @second()
declare void @early()
