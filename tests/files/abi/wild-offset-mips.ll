; The last byte of a misaligned access wraps around. Running this is undefined, but compiling it is not.
target triple = "mipsel-unknown-linux-gnu"

define i32 @wild() nounwind {
  %slot = alloca [8 x i32], align 8
  %wild = getelementptr i8, ptr %slot, i32 2147483647
  %word = load volatile i32, ptr %wild, align 1
  ret i32 %word
}
