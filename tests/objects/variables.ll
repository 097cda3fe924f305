; Writable, zeroed, common and thread-local variables, and their alignment.
target datalayout = "e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64"
target triple = "thumbv7m-unknown-none-eabi"

@byte = global i8 1
@small_struct = global { i8, i8 } { i8 1, i8 2 }
@large_array = global [17 x i8] c"0123456789abcdefg"
@vector = global <4 x i32> <i32 1, i32 2, i32 3, i32 4>
@under_aligned = global i64 1, align 1
@over_aligned = global i8 1, align 64
@trailing_zeros = global { i16, [40 x i8] } { i16 1, [40 x i8] zeroinitializer }, align 2

@zero = global i32 0, align 4
@local_zeros = internal global [100 x i16] zeroinitializer, align 2
@undefined = global i32 undef, align 4
@shared = common global [3 x i32] zeroinitializer, align 8

@thread_data = thread_local global i32 1, align 4
@thread_zero = internal thread_local global i64 0, align 8
