; flags: -mcpu=arm926ej-s
; Before Armv6, `ldrd` and `strd` need an address that is a multiple of eight.
target triple = "armv5te-none-eabi"

define void @words(ptr %p, i32 %unused, i32 %a, i32 %b) nounwind {
  %first = getelementptr i8, ptr %p, i32 28
  %second = getelementptr i8, ptr %p, i32 32
  store i32 %a, ptr %first, align 4
  store i32 %b, ptr %second, align 4
  ret void
}

define void @doubleword(ptr %p, i32 %unused, i64 %both) nounwind {
  %field = getelementptr i8, ptr %p, i32 32
  store i64 %both, ptr %field, align 8
  ret void
}
