; cpus: cortex-m0 cortex-m4
; configurations: O2 Oz
; An addition under a condition changes Thumb-1's flags, so the next user has to compare again.
source_filename = "conditional-increment.ll"

define i32 @counted(i32 %a, i32 %b, i32 %count, i32 %other) noinline nounwind {
  %above = icmp sgt i32 %a, %b
  %one = zext i1 %above to i32
  %more = add i32 %count, %one
  %below = icmp slt i32 %a, %b
  %result = select i1 %below, i32 %other, i32 %more
  ret i32 %result
}

define i32 @main() nounwind {
  %result = call i32 @counted(i32 2, i32 1, i32 -5, i32 9)
  %status = add i32 %result, 4
  ret i32 %status
}
