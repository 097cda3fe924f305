; cpus: cortex-a9-neon cortex-m55
; flags: -stress=if-conversion
; An edge holds only the copy of a Q register, which cannot be predicated.
source_filename = "vector-copies-on-edges.ll"

define internal <4 x i32> @either(i32 %key, <4 x i32> %a, <4 x i32> %b) noinline nounwind {
entry:
  %is_zero = icmp eq i32 %key, 0
  br i1 %is_zero, label %second, label %join
second:
  br label %join
join:
  %chosen = phi <4 x i32> [%a, %entry], [%b, %second]
  %result = add <4 x i32> %chosen, %chosen
  %sum = add <4 x i32> %result, %a
  ret <4 x i32> %sum
}

define i32 @main() nounwind {
  %first = call <4 x i32> @either(i32 1, <4 x i32> splat (i32 1), <4 x i32> splat (i32 10))
  %second = call <4 x i32> @either(i32 0, <4 x i32> %first, <4 x i32> splat (i32 100))
  %lane = extractelement <4 x i32> %second, i32 3
  %status = sub i32 %lane, 203
  ret i32 %status
}
