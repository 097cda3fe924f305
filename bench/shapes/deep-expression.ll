; size: 10000
; One expression in which each value is used once.
define i32 @f(i32 %v0, i32 %a, i32 %b) nounwind {
[[
  %w$i = xor i32 %v$i, %b
  %v$next = $op i32 %w$i, %a
]]
  ret i32 %v$n
}
