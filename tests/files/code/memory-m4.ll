; flags: -mcpu=cortex-m4
; Addressing modes, write-back, multiple transfers and small copies.
target triple = "thumbv7em-none-eabihf"

define i32 @element(ptr %p, i32 %i) nounwind {
  %q = getelementptr i32, ptr %p, i32 %i
  %r = load i32, ptr %q
  ret i32 %r
}

define i32 @total(ptr %p, i32 %n) nounwind {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %q = getelementptr inbounds i32, ptr %p, i32 %i
  %x = load i32, ptr %q
  %more = add i32 %sum, %x
  %next = add nuw i32 %i, 1
  %done = icmp eq i32 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %more
}

define void @copy(ptr %to, ptr %from) nounwind {
  call void @llvm.memcpy.p0.p0.i32(ptr align 4 %to, ptr align 4 %from, i32 12, i1 false)
  ret void
}

define i32 @less_half(ptr %p, i32 %from) nounwind {
  %x = load i16, ptr %p
  %half = ashr i16 %x, 1
  %wide = sext i16 %half to i32
  %rest = sub i32 %from, %wide
  ret i32 %rest
}
