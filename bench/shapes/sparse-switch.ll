; size: 1000
; One huge tree of comparisons.
define i32 @f(ptr %p, i32 %key, i32 %x) nounwind {
entry:
  switch i32 %key, label %done [
[[
    i32 $any, label %case$i
]]
  ]
[[
case$i:
  store volatile i32 $i, ptr %p
  %v$i = $op i32 %x, $next
  br label %done
]]
done:
  %r = phi i32 [0, %entry]
[[
    , [%v$i, %case$i]
]]
  store volatile i32 %r, ptr %p
  ret i32 %r
}
