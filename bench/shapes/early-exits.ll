; size: 2000
; One phi with an edge from each of many blocks, all of which make a call.
declare i32 @step(i32)

define void @f(ptr %p) nounwind {
  br label %try0
[[
try$i:
  %got$i = call i32 @step(i32 $i)
  %stops$i = icmp eq i32 %got$i, 3
  br i1 %stops$i, label %done, label %try$next
]]
try$n:
  br label %done
done:
  %r = phi i32 [-1, %try$n]
[[
    , [$i, %try$i]
]]
  store i32 %r, ptr %p
  ret void
}
