; size: 1000
; Consecutive conditionals, which give a deep dominator tree.
define i32 @f(ptr %p, i32 %v0) nounwind {
  br label %b0
[[
b$i:
  %l$i = load volatile i32, ptr %p
  %c$i = icmp ult i32 %l$i, %v$i
  br i1 %c$i, label %t$i, label %join$i
t$i:
  %w$i = $op i32 %v$i, %l$i
  store volatile i32 %w$i, ptr %p
  br label %join$i
join$i:
  %v$next = phi i32 [%v$i, %b$i], [%w$i, %t$i]
  br label %b$next
]]
b$n:
  ret i32 %v$n
}
