; Which constants may be merged, and which need the loader.
target datalayout = "e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64"
target triple = "thumbv7m-unknown-none-eabi"

@elsewhere = external global i32

@string = unnamed_addr constant [6 x i8] c"hello\00", align 1
@aligned_string = unnamed_addr constant [3 x i8] c"hi\00", align 4
@empty_string = unnamed_addr constant [1 x i8] zeroinitializer, align 1
@wide_string = unnamed_addr constant [3 x i16] [i16 256, i16 1, i16 0], align 2
@wider_string = unnamed_addr constant [3 x i32] [i32 65, i32 66, i32 0], align 4
@inner_zero = unnamed_addr constant [5 x i8] c"a\00bc\00", align 1
@unterminated = unnamed_addr constant [4 x i8] c"abcd", align 1
@has_identity = local_unnamed_addr constant [6 x i8] c"hello\00", align 1
@eight = unnamed_addr constant double 1.5, align 8
@sixteen = unnamed_addr constant [4 x i32] [i32 1, i32 2, i32 3, i32 4], align 4
@twelve = unnamed_addr constant [3 x i32] [i32 1, i32 2, i32 3], align 4
@zeros = constant [3 x i32] zeroinitializer, align 4
@.private = private constant [3 x i8] c"ab\00", align 1
@0 = private constant i16 7, align 2
@1 = internal constant i16 8, align 2

@pointers = unnamed_addr constant [4 x ptr] [ptr @elsewhere, ptr @.private, ptr @0, ptr getelementptr (i8, ptr @twelve, i32 8)], align 4
@distance = dso_local constant i32 sub (i32 ptrtoint (ptr @1 to i32), i32 ptrtoint (ptr @distance to i32)), align 4
