; flags: -mcpu=cortex-m0 -Oz -data-sections -arm-global-merge
; Merged variables and functions, a shared base for large offsets, and reuse of a register known to be zero.
target triple = "thumbv6m-none-eabi"

@count = internal global i32 0
@flag = internal global i8 0
@alone = internal global i32 0

declare ptr @find()

define void @mark() nounwind {
  store volatile i32 1, ptr @count
  store volatile i8 1, ptr @flag
  ret void
}

define i32 @peek() unnamed_addr nounwind {
  %value = load i32, ptr @alone
  ret i32 %value
}

define ptr @peek_again() unnamed_addr nounwind {
  %value = load ptr, ptr @alone
  ret ptr %value
}

define i32 @far_fields() nounwind {
entry:
  %p = call ptr @find()
  %address = ptrtoint ptr %p to i32
  %missing = icmp eq i32 %address, 0
  br i1 %missing, label %exit, label %found
found:
  %pa = getelementptr i8, ptr %p, i32 5000
  %pb = getelementptr i8, ptr %p, i32 5008
  %pc = getelementptr i8, ptr %p, i32 5020
  %a = load i32, ptr %pa
  %b = load i32, ptr %pb
  store i32 %a, ptr %pc
  br label %exit
exit:
  %result = phi i32 [ 0, %entry ], [ %b, %found ]
  ret i32 %result
}
