; flags: -mcpu=cortex-a9
; Fused compares, predicates, tables, early exits and tail calls.
target triple = "armv7a-unknown-linux-gnueabihf"

declare i32 @work(i32)

define i32 @guarded(ptr %p) nounwind {
  %null = icmp eq ptr %p, null
  br i1 %null, label %early, label %late
early:
  ret i32 0
late:
  %x = load i32, ptr %p
  %r = call i32 @work(i32 %x)
  store i32 %r, ptr %p
  ret i32 %r
}

define i32 @choose(i32 %a, i32 %b) nounwind {
  %less = icmp slt i32 %a, %b
  %r = select i1 %less, i32 %a, i32 7
  ret i32 %r
}

define i32 @dispatch(i32 %which, i32 %x) nounwind {
entry:
  switch i32 %which, label %join [
    i32 0, label %a
    i32 1, label %b
    i32 2, label %c
    i32 3, label %d
    i32 4, label %e
  ]
a:
  %va = add i32 %x, 9
  br label %join
b:
  %vb = shl i32 %x, 2
  br label %join
c:
  %vc = xor i32 %x, -1
  br label %join
d:
  %vd = ashr i32 %x, 3
  br label %join
e:
  %ve = sub i32 0, %x
  br label %join
join:
  %v = phi i32 [ %x, %entry ], [ %va, %a ], [ %vb, %b ], [ %vc, %c ], [ %vd, %d ], [ %ve, %e ]
  %r = tail call i32 @work(i32 %v)
  ret i32 %r
}

define void @subsumed(i32 %a, i32 %b, ptr %p) nounwind {
  %at_least = icmp sge i32 %a, %b
  br i1 %at_least, label %outer, label %done
outer:
  store volatile i32 %a, ptr %p
  %above = icmp sgt i32 %a, %b
  br i1 %above, label %inner, label %join
inner:
  store volatile i32 %b, ptr %p
  br label %join
join:
  br label %done
done:
  store volatile ptr %p, ptr %p
  ret void
}

; The loop closes with its conditional branch, and not with a conditional return and a jump.
define void @drain(ptr %p) nounwind {
entry:
  br label %loop
loop:
  %left = load volatile i32, ptr %p
  %done = icmp eq i32 %left, 0
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
