; flags: -data-sections
; Strings, numbers, addresses and zeros, each in the section that suits it.
target datalayout = "e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64"
target triple = "thumbv7m-unknown-none-eabi"

@.text = private unnamed_addr constant [8 x i8] c"say \22a\22\00", align 1
@table = constant [2 x ptr] [ptr @.text, ptr getelementptr (i8, ptr @buffer, i32 16)], align 4
@state = hidden global { i16, double, [24 x i8] } { i16 -2, double 1.5, [24 x i8] zeroinitializer }, align 8
@buffer = internal global [64 x i8] zeroinitializer, align 4
@shared = common global i32 0, align 4
@counter = weak thread_local global i32 7, align 4
