source_filename = "data.c"
target datalayout = "e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64"

%record = type { i8, i32, %inner, i16 }
%inner = type <{ i8, ptr }>

@integers = global { i1, i8, i16, i24, i64 } { i1 true, i8 -2, i16 258, i24 -3, i64 -9223372036854775808 }
@wide = global [2 x i128] [i128 -18446744073709551617, i128 u0x102030405060708090A0B0C0D0E0F10]
@floats = global { half, bfloat, float, double } { half 0xH3C00, bfloat 0xR3F80, float 1.5, double -1.0e+10 }
@quad = global fp128 0xL00000000000000013FFF000000000000
@signalling = global float 0x7FF4000000000000
@halfwords = global [4 x i16] [i16 1, i16 -2, i16 0, i16 0]
@doubles = global [2 x double] [double 1.0, double 0x7FF8000000000001]
@vectors = global { <2 x i16>, <3 x i8>, <2 x i32> } { <2 x i16> <i16 1, i16 2>, <3 x i8> <i8 3, i8 poison, i8 4>, <2 x i32> splat (i32 5) }
@mask = global <10 x i1> <i1 1, i1 1, i1 0, i1 0, i1 0, i1 0, i1 0, i1 0, i1 1, i1 0>
@text = global [5 x i8] c"a\\b\FF\22"
@empty = global { [0 x i32], {} } zeroinitializer
@undefined = global [2 x %record] [%record undef, %record poison]
@records = global [2 x %record] [
  %record { i8 1, i32 2, %inner <{ i8 3, ptr @text }>, i16 4 },
  %record { i8 0, i32 0, %inner <{ i8 0, ptr getelementptr inbounds ([2 x %record], ptr @records, i32 0, i32 1, i32 2, i32 1) }>, i16 0 }]
@addresses = global { ptr, ptr, i32, ptr } {
  ptr inttoptr (i32 1073741824 to ptr),
  ptr getelementptr (i32, ptr @text, i64 -1),
  i32 add (i32 ptrtoint (ptr @text to i32), i32 1),
  ptr getelementptr inbounds inrange(-8, 4) ({ [3 x ptr] }, ptr @wide, i32 0, i32 0, i32 2) }
@relative = global i32 sub (i32 ptrtoint (ptr dso_local_equivalent @jump to i32), i32 ptrtoint (ptr getelementptr (i8, ptr @relative, i32 4) to i32))
@labels = global { ptr, i16 } {
  ptr blockaddress(@jump, %second),
  i16 trunc (i32 sub (i32 ptrtoint (ptr blockaddress(@jump, %1) to i32), i32 ptrtoint (ptr blockaddress(@jump, %second) to i32)) to i16) }

define [2 x i16] @jump(ptr %to) {
  indirectbr ptr %to, [label %1, label %second]
1:
  ret [2 x i16] [i16 1, i16 258]
second:
  ret [2 x i16] zeroinitializer
}
