; cpus: cortex-m0 cortex-m55 cortex-a9-neon
; configurations: O0 O2
; What the vectoriser emits after a loop that ends early, and rotations of lanes.

define i32 @first(<4 x i32> %lanes) noinline nounwind {
  %mask = icmp ne <4 x i32> %lanes, zeroinitializer
  %wide = call i64 @llvm.experimental.cttz.elts.i64.v4i1(<4 x i1> %mask, i1 false)
  %lane = trunc i64 %wide to i32
  ret i32 %lane
}

define i32 @last(<4 x i32> %lanes) noinline nounwind {
  %mask = icmp ne <4 x i32> %lanes, zeroinitializer
  %found = call i32 @llvm.experimental.vector.extract.last.active.v4i32(<4 x i32> %lanes, <4 x i1> %mask, i32 9)
  ret i32 %found
}

define i32 @rotated(<4 x i32> %a, <4 x i32> %b) noinline nounwind {
  %left = call <4 x i32> @llvm.fshl.v4i32(<4 x i32> %a, <4 x i32> %b, <4 x i32> splat (i32 40))
  %right = call <4 x i32> @llvm.fshr.v4i32(<4 x i32> %b, <4 x i32> %left, <4 x i32> splat (i32 4))
  %lane = extractelement <4 x i32> %right, i32 2
  ret i32 %lane
}

define i32 @main() nounwind {
  %a = call i32 @first(<4 x i32> <i32 0, i32 5, i32 7, i32 0>)
  %b = call i32 @first(<4 x i32> zeroinitializer)
  %c = call i32 @last(<4 x i32> <i32 0, i32 5, i32 7, i32 0>)
  %d = call i32 @last(<4 x i32> zeroinitializer)
  %e = call i32 @rotated(<4 x i32> splat (i32 u0x12345678), <4 x i32> splat (i32 u0x1abcdef3))
  %a.wrong = xor i32 %a, 1
  %b.wrong = xor i32 %b, 4
  %c.wrong = xor i32 %c, 7
  %d.wrong = xor i32 %d, 9
  %e.wrong = xor i32 %e, u0x33456781
  %ab = or i32 %a.wrong, %b.wrong
  %cd = or i32 %c.wrong, %d.wrong
  %abcd = or i32 %ab, %cd
  %any = or i32 %abcd, %e.wrong
  %fails = icmp ne i32 %any, 0
  %status = zext i1 %fails to i32
  ret i32 %status
}

declare i64 @llvm.experimental.cttz.elts.i64.v4i1(<4 x i1>, i1)
declare i32 @llvm.experimental.vector.extract.last.active.v4i32(<4 x i32>, <4 x i1>, i32)
declare <4 x i32> @llvm.fshl.v4i32(<4 x i32>, <4 x i32>, <4 x i32>)
declare <4 x i32> @llvm.fshr.v4i32(<4 x i32>, <4 x i32>, <4 x i32>)
