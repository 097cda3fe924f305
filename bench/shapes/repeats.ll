; size: 2000
; Many repetitions of a few sequences, for the outliner.
declare void @use(i32, i32, ptr)

define void @f(ptr %p) nounwind {
[[
  %v$i = load volatile i32, ptr %p
  %w$i = $op i32 %v$i, $small
  call void @use(i32 %w$i, i32 7, ptr %p)
]]
  ret void
}
