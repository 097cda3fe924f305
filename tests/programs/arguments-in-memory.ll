; cpus: mips-little mips-big mips-pic cortex-a9
; configurations: O0 O2
; Objects that are passed by value at any alignment, and a result too large for registers.

@text = constant [64 x i8] c"\01\02\03\04\05\06\07\08\09\0A\0B\0C\0D\0E\0F\10abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUV"

declare i32 @memcmp(ptr, ptr, i32)

define internal i32 @differs(i32 %first, ptr byval([7 x i8]) align 1 %short, ptr byval([53 x i8]) align 1 %long, i32 %last) noinline {
  %a = call i32 @memcmp(ptr %short, ptr getelementptr (i8, ptr @text, i32 1), i32 7)
  %b = call i32 @memcmp(ptr %long, ptr getelementptr (i8, ptr @text, i32 3), i32 53)
  store i8 0, ptr %short
  %c = sub i32 %first, %last
  %ab = or i32 %a, %b
  %abc = or i32 %ab, %c
  ret i32 %abc
}

define internal { i8, i64, double, i32, i32, i32 } @spread(i32 %word) noinline {
  %a = insertvalue { i8, i64, double, i32, i32, i32 } { i8 3, i64 4294967298, double 1.5, i32 0, i32 0, i32 0 }, i32 %word, 5
  ret { i8, i64, double, i32, i32, i32 } %a
}

define i32 @main() {
  %objects = call i32 @differs(i32 9, ptr byval([7 x i8]) align 1 getelementptr (i8, ptr @text, i32 1), ptr byval([53 x i8]) align 1 getelementptr (i8, ptr @text, i32 3), i32 9)
  %all = call { i8, i64, double, i32, i32, i32 } @spread(i32 77)
  %byte = extractvalue { i8, i64, double, i32, i32, i32 } %all, 0
  %wide = extractvalue { i8, i64, double, i32, i32, i32 } %all, 1
  %float = extractvalue { i8, i64, double, i32, i32, i32 } %all, 2
  %word = extractvalue { i8, i64, double, i32, i32, i32 } %all, 5
  %bad0 = icmp ne i32 %objects, 0
  %bad1 = icmp ne i8 %byte, 3
  %bad2 = icmp ne i64 %wide, 4294967298
  %bad3 = fcmp une double %float, 1.5
  %bad4 = icmp ne i32 %word, 77
  %bad01 = or i1 %bad0, %bad1
  %bad23 = or i1 %bad2, %bad3
  %bad03 = or i1 %bad01, %bad23
  %bad = or i1 %bad03, %bad4
  %status = zext i1 %bad to i32
  ret i32 %status
}
