; flags: -mcpu=cortex-m55
; Low-overhead loops, and tails that the hardware predicates.
target triple = "thumbv8.1m.main-none-eabihf"

define i32 @sum(ptr %start, i32 %count) nounwind {
entry:
  %none = icmp eq i32 %count, 0
  br i1 %none, label %done, label %loop
loop:
  %p = phi ptr [ %start, %entry ], [ %next, %loop ]
  %left = phi i32 [ %count, %entry ], [ %fewer, %loop ]
  %total = phi i32 [ 0, %entry ], [ %more, %loop ]
  %word = load i32, ptr %p
  %more = add i32 %total, %word
  %next = getelementptr i8, ptr %p, i32 4
  %fewer = add i32 %left, -1
  %last = icmp eq i32 %fewer, 0
  br i1 %last, label %done, label %loop
done:
  %result = phi i32 [ 0, %entry ], [ %more, %loop ]
  ret i32 %result
}

define void @double(ptr %words, i32 %count) nounwind {
entry:
  %rounded = add i32 %count, 3
  %end = and i32 %rounded, -4
  br label %loop
loop:
  %index = phi i32 [ 0, %entry ], [ %next, %loop ]
  %mask = call <4 x i1> @llvm.get.active.lane.mask.v4i1.i32(i32 %index, i32 %count)
  %p = getelementptr i32, ptr %words, i32 %index
  %old = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr align 4 %p, <4 x i1> %mask, <4 x i32> poison)
  %new = shl <4 x i32> %old, splat (i32 1)
  call void @llvm.masked.store.v4i32.p0(<4 x i32> %new, ptr align 4 %p, <4 x i1> %mask)
  %next = add nuw i32 %index, 4
  %last = icmp eq i32 %next, %end
  br i1 %last, label %done, label %loop
done:
  ret void
}

declare <4 x i1> @llvm.get.active.lane.mask.v4i1.i32(i32, i32)
declare <4 x i32> @llvm.masked.load.v4i32.p0(ptr, <4 x i1>, <4 x i32>)
declare void @llvm.masked.store.v4i32.p0(<4 x i32>, ptr, <4 x i1>)
