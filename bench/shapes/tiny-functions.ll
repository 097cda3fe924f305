; size: 2000
; Functions that each call the next.
[[
define i32 @f$i(i32 %x) nounwind {
  %y = $op i32 %x, $next
  %r = tail call i32 @f$next(i32 %y)
  ret i32 %r
}
]]
declare i32 @f$n(i32)
