; size: 220
; Counted loops, each nested in the previous one.
define void @f(ptr %p, i32 %count) nounwind {
  br label %before0
[[
before$i:
  br label %head$i
head$i:
  %i$i = phi i32 [0, %before$i], [%j$i, %latch$next]
  store volatile i32 %i$i, ptr %p
  br label %before$next
latch$next:
  %j$i = add i32 %i$i, 1
  %c$i = icmp ult i32 %j$i, %count
  br i1 %c$i, label %head$i, label %latch$i
]]
before$n:
  br label %latch$n
latch0:
  ret void
}
