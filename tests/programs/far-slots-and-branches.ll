; cpus: mips-pic
; configurations: O0 O2 Oz
; flags: -stress=ranges
; Two tails differ only in the high half of an offset in the frame. That half is in `$at`, which the
; far branch to a shared tail would overwrite.

define internal void @fill(ptr %array) noinline nounwind {
  %first = getelementptr i8, ptr %array, i32 65536
  %second = getelementptr i8, ptr %array, i32 131072
  store volatile i32 11, ptr %first
  store volatile i32 22, ptr %second
  ret void
}

define void @pick(i1 %wants_first, ptr %out) noinline nounwind minsize optsize {
  %array = alloca [200000 x i8], align 4
  call void @fill(ptr %array)
  br i1 %wants_first, label %one, label %other
one:
  store volatile i32 1, ptr %out
  %first = getelementptr i8, ptr %array, i32 65536
  %a = load volatile i32, ptr %first
  store volatile i32 %a, ptr %out
  store volatile i32 %a, ptr %out
  ret void
other:
  store volatile i32 2, ptr %out
  %second = getelementptr i8, ptr %array, i32 131072
  %b = load volatile i32, ptr %second
  store volatile i32 %b, ptr %out
  store volatile i32 %b, ptr %out
  ret void
}

define i32 @main() nounwind {
  %out = alloca i32
  call void @pick(i1 true, ptr %out)
  %first = load i32, ptr %out
  call void @pick(i1 false, ptr %out)
  %second = load i32, ptr %out
  %first_wrong = icmp ne i32 %first, 11
  %second_wrong = icmp ne i32 %second, 22
  %wrong = or i1 %first_wrong, %second_wrong
  %status = zext i1 %wrong to i32
  ret i32 %status
}
