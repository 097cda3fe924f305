; flags: -mcpu=cortex-m55
; Offsets from a slot wrap around. Running this is undefined, but compiling it is not.
target triple = "thumbv8.1m.main-none-eabihf"

define <4 x i32> @wild() nounwind {
  %slot = alloca [8 x i32], align 8
  %wild = getelementptr i8, ptr %slot, i32 -2147483648
  store volatile i32 0, ptr %wild
  %lanes = load <4 x i32>, ptr %wild, align 4
  ret <4 x i32> %lanes
}
