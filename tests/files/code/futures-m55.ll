; flags: -mcpu=cortex-m55 -mattr=+branch-future-calls
; Branch futures for branches to registers, labels and functions.
target triple = "thumbv8.1m.main-none-eabihf"

define i32 @calls(i32 %a, i32 %b, i32 %c, ptr %callee) nounwind {
  %x = mul i32 %a, %b
  %y = xor i32 %b, %c
  %z = shl i32 %c, 3
  %r = call i32 %callee(i32 %x, i32 %y, i32 %z)
  %sum = add i32 %r, 1
  ret i32 %sum
}

define void @forever(ptr %p) nounwind {
  br label %loop
loop:
  %old = load volatile i32, ptr %p
  %new = add i32 %old, 1
  store volatile i32 %new, ptr %p
  br label %loop
}

declare void @far(i32, i32, i32)

define void @direct(i32 %a, i32 %b, i32 %c) nounwind {
  %x = mul i32 %a, %b
  %y = xor i32 %b, %c
  %z = shl i32 %c, 3
  call void @far(i32 %x, i32 %y, i32 %z)
  ret void
}

define void @conditional(ptr %p, ptr %q) nounwind {
  br label %loop
loop:
  %old = load volatile i32, ptr %p
  %new = add i32 %old, -1
  store volatile i32 %new, ptr %p
  store volatile i32 %new, ptr %q
  %done = icmp eq i32 %new, 0
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
