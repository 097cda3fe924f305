; flags: -addrsig
; compare: non-allocated
; The table lists the symbols that the module may compare.
target datalayout = "e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64"
target triple = "thumbv7m-unknown-none-eabi"

@significant = constant i32 1
@private = private constant i32 3
@locally_unnamed = local_unnamed_addr constant i32 4
@unnamed = unnamed_addr constant [3 x i32] [i32 5, i32 6, i32 7]
@external = external global i32
@unused = external global i32
@thread = thread_local global i32 1
@alias = alias i32, ptr @significant
@table = local_unnamed_addr global [8 x ptr] [ptr @private, ptr @locally_unnamed,
  ptr @unnamed, ptr @external, ptr @alias, ptr @compared, ptr @anonymous, ptr @declared]

declare void @declared()

define void @compared() {
  ret void
}

define void @anonymous() unnamed_addr {
  ret void
}
