; size: 2000
; Words and floats that all live across a loop with a call.
declare void @use(ptr)

define void @f(ptr %p) nounwind {
[[
  %v$i = load volatile i32, ptr %p
  %f$i = load volatile float, ptr %p
]]
  br label %loop
loop:
  call void @use(ptr %p)
  %again = load volatile i1, ptr %p
  br i1 %again, label %loop, label %done
done:
[[
  store volatile i32 %v$other, ptr %p
  store volatile float %f$back, ptr %p
]]
  ret void
}
