source_filename = "data.c"
target datalayout = "E-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64"

@integers = global { i1, i8, i16, i24, i64 } { i1 true, i8 -2, i16 258, i24 -3, i64 -9223372036854775808 }
@wide = global [2 x i128] [i128 -18446744073709551617, i128 u0x102030405060708090A0B0C0D0E0F10]
@quad = global fp128 0xL00000000000000013FFF000000000000
@halfwords = global [4 x i16] [i16 1, i16 -2, i16 0, i16 0]
@vectors = global { <2 x i16>, <3 x i8>, <2 x i32> } { <2 x i16> <i16 1, i16 2>, <3 x i8> <i8 3, i8 poison, i8 4>, <2 x i32> splat (i32 5) }
@mask = global <10 x i1> <i1 1, i1 1, i1 0, i1 0, i1 0, i1 0, i1 0, i1 0, i1 1, i1 0>

define [2 x i16] @pair() {
  ret [2 x i16] [i16 1, i16 258]
}
