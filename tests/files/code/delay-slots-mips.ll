; Slots that are filled from before, from either successor, and by a copy from a loop's start.
target triple = "mipsel-linux-gnu"

@total = dso_local global i32 0

declare i32 @work(i32)

define i32 @guarded(ptr %p) nounwind {
  %null = icmp eq ptr %p, null
  br i1 %null, label %early, label %late
early:
  ret i32 0
late:
  %loaded = load i32, ptr %p
  %argument = add i32 %loaded, 3
  %result = call i32 @work(i32 %argument)
  store i32 %result, ptr @total
  ret i32 %result
}

define i32 @steps(i32 %start, i32 %limit) nounwind {
  br label %loop
loop:
  %value = phi i32 [ %start, %0 ], [ %next, %loop ]
  %shifted = shl i32 %value, 3
  %next = xor i32 %shifted, %value
  %again = icmp ult i32 %next, %limit
  br i1 %again, label %loop, label %done
done:
  ret i32 %next
}

define i32 @indirect(ptr %callee, i32 %a, i32 %b) nounwind {
  %less = icmp slt i32 %a, %b
  %chosen = select i1 %less, i32 %a, i32 7
  %result = tail call i32 %callee(i32 %chosen)
  ret i32 %result
}
