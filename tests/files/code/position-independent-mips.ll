; flags: -relocation-model=pic -mattr=+fpxx,+nooddspreg
; The global offset table, thread-local storage, an atomic byte, a double, and call frame information.
target triple = "mips-linux-gnu"

@shared = external global i32
@own = internal global [4 x i32] zeroinitializer
@per_thread = thread_local global i32 0

declare void @work(i32, double)

define void @addresses(double %x) {
  %a = load i32, ptr @shared
  store i32 %a, ptr getelementptr (i8, ptr @own, i32 8)
  %b = load i32, ptr @per_thread
  call void @work(i32 %b, double %x)
  ret void
}

define i8 @exchange(ptr %p, i8 %value) nounwind {
  %old = atomicrmw add ptr %p, i8 %value acquire
  ret i8 %old
}
