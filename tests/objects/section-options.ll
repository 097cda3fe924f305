; flags: -nozero-initialized-in-bss -unique-section-names=false -stack-size-section
; compare: non-allocated
; Zeros are stored, sections have no suffixes, and each static frame has its size recorded.
target datalayout = "e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64"
target triple = "thumbv7m-unknown-none-eabi"

$grouped = comdat any

@zero = global i32 0
@internal_zero = internal global [3 x i16] zeroinitializer
@thread_zero = thread_local global i32 0
@common = common global i32 0
@in_bss = global i32 0, section ".bss.explicit"
@constant = constant i32 0

define void @large_frame() {
  %buffer = alloca [200 x i8], align 8
  store volatile i8 0, ptr %buffer
  ret void
}

define void @dynamic_frame(i32 %size) {
  %buffer = alloca i8, i32 %size
  store volatile i8 0, ptr %buffer
  ret void
}

define void @grouped() comdat {
  ret void
}
