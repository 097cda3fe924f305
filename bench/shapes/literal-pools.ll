; size: 1000
; Distinct constants throughout one function.
define float @f(ptr %p, float %v0) nounwind {
[[
  store volatile i32 $any, ptr %p
  %v$next = fadd float %v$i, $i.5
  store volatile float %v$next, ptr %p
]]
  ret float %v$n
}
