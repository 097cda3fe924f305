; size: 1000
; One block of loads, operations and stores that may alias.
define i32 @f(ptr %in, ptr %out, i32 %v0) nounwind {
[[
  %p$i = getelementptr i32, ptr %in, i32 $other
  %l$i = load i32, ptr %p$i
  %v$next = $op i32 %v$i, %l$i
  %q$i = getelementptr i32, ptr %out, i32 $i
  store i32 %v$next, ptr %q$i
]]
  ret i32 %v$n
}
