; cpus: cortex-m0 cortex-m4 arm7tdmi
; The static chain is passed in r12, which is also the preferred register for an indirect callee.
source_filename = "static-chain.ll"

@target = global ptr @add

define i32 @add(ptr nest %chain, i32 %a, i32 %b, i32 %c, i32 %d) nounwind noinline {
  %base = ptrtoint ptr %chain to i32
  %sum = add i32 %base, %d
  ret i32 %sum
}

define i32 @forward(ptr %routine, ptr %chain) nounwind noinline {
  %sum = tail call i32 %routine(ptr nest %chain, i32 1, i32 2, i32 3, i32 4)
  ret i32 %sum
}

define i32 @main() nounwind {
  %routine = load volatile ptr, ptr @target
  %sum = call i32 @forward(ptr %routine, ptr inttoptr (i32 96 to ptr))
  %is.wrong = icmp ne i32 %sum, 100
  %status = zext i1 %is.wrong to i32
  ret i32 %status
}
