; cpus: cortex-m0 cortex-m4 cortex-a9
; `keeps` and `passes` have the same instructions, but only the calls of the first can move to an outlined function
; with a frame of its own. So the second must not become an alias of it.
source_filename = "size-merging-with-stack-arguments.ll"

@done = global i32 0
@fifth = global i32 0

define internal void @keeps(i32 %x) unnamed_addr #0 {
  %local = alloca i32
  store volatile i32 %x, ptr %local
  call void (i32, ...) @callee(i32 1, i32 2, i32 3, i32 4)
  call void @count(i32 5, i32 6, i32 7, i32 8)
  store volatile i32 9, ptr @done
  ret void
}

define internal void @passes(i32 %x) unnamed_addr #0 {
  call void (i32, ...) @callee(i32 1, i32 2, i32 3, i32 4, i32 %x)
  call void @count(i32 5, i32 6, i32 7, i32 8)
  store volatile i32 9, ptr @done
  ret void
}

define void @one(i32 %x) #0 {
  %local = alloca i32
  store volatile i32 11, ptr %local
  call void (i32, ...) @callee(i32 1, i32 2, i32 3, i32 4)
  call void @count(i32 5, i32 6, i32 7, i32 8)
  store volatile i32 9, ptr @done
  ret void
}

define void @two(i32 %x) #0 {
  %local = alloca i32
  store volatile i32 12, ptr %local
  call void (i32, ...) @callee(i32 1, i32 2, i32 3, i32 4)
  call void @count(i32 5, i32 6, i32 7, i32 8)
  store volatile i32 9, ptr @done
  ret void
}

define void @callee(i32 %first, ...) nounwind noinline {
  %list = alloca ptr
  %enabled = load volatile i32, ptr @fifth
  %is.enabled = icmp ne i32 %enabled, 0
  br i1 %is.enabled, label %read, label %end
read:
  call void @llvm.va_start.p0(ptr %list)
  %second = load ptr, ptr %list
  %address = getelementptr i32, ptr %second, i32 3
  %value = load i32, ptr %address
  store volatile i32 %value, ptr @fifth
  br label %end
end:
  ret void
}

define void @count(i32 %a, i32 %b, i32 %c, i32 %d) nounwind noinline {
  store volatile i32 %d, ptr @done
  ret void
}

define i32 @main() nounwind {
  call void @keeps(i32 1)
  store volatile i32 1, ptr @fifth
  call void @passes(i32 77)
  %value = load volatile i32, ptr @fifth
  %is.wrong = icmp ne i32 %value, 77
  %status = zext i1 %is.wrong to i32
  ret i32 %status
}

attributes #0 = { minsize optsize nounwind noinline }
