; flags: -mcpu=cortex-m55
; Vectors and halves stay in their registers across calls and edges, and long shifts are one instruction.
target triple = "thumbv8.1m.main-none-eabihf"

declare <4 x i32> @other(<4 x i32>, half) nounwind

define <4 x i32> @vectors(<4 x i32> %a, <4 x i32> %b, half %x) nounwind {
  %sum = add <4 x i32> %a, %b
  %square = fmul half %x, %x
  %r = tail call <4 x i32> @other(<4 x i32> %sum, half %square)
  ret <4 x i32> %r
}

define float @halves(half %x, float %start, i32 %n) nounwind {
entry:
  %first = fptrunc float %start to half
  br label %loop
loop:
  %i = phi i32 [ %n, %entry ], [ %next, %loop ]
  %old = phi half [ %first, %entry ], [ %new, %loop ]
  %new = fdiv half %old, %x
  %next = add i32 %i, -1
  %done = icmp eq i32 %next, 0
  br i1 %done, label %exit, label %loop
exit:
  %wide = fpext half %new to float
  ret float %wide
}

define i64 @shifts(i64 %x, i64 %by) nounwind {
  %right = lshr i64 %x, %by
  %signed = ashr i64 %right, 7
  ret i64 %signed
}
