; flags: -mcpu=cortex-m0
; Immediates, shifted operands, carry chains and multiplication.
target triple = "thumbv6m-none-eabi"

define i32 @scaled_sum(i32 %a, i32 %b) nounwind {
  %s = shl i32 %b, 3
  %r = add i32 %a, %s
  ret i32 %r
}

define i32 @accumulate(i32 %a, i32 %b, i32 %c) nounwind {
  %p = mul i32 %a, %b
  %r = add i32 %p, %c
  ret i32 %r
}

define i64 @wide_difference(i64 %a, i64 %b) nounwind {
  %r = sub i64 %a, %b
  ret i64 %r
}

define i32 @tenth(i32 %a) nounwind {
  %r = udiv i32 %a, 10
  ret i32 %r
}

define i32 @field(i32 %a) nounwind {
  %s = lshr i32 %a, 7
  %r = and i32 %s, 1023
  ret i32 %r
}

define i32 @clamp(i32 %a) nounwind {
  %low = call i32 @llvm.smax.i32(i32 %a, i32 -128)
  %r = call i32 @llvm.smin.i32(i32 %low, i32 127)
  ret i32 %r
}
