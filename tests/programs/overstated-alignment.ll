; cpus: cortex-m0 cortex-m4
; An access to a packed variable that claims more alignment than the variable has does not fault.
source_filename = "overstated-alignment.ll"

@packed = global <{ i8, i64, i32 }> <{ i8 1, i64 2, i32 3 }>, section ".data.packed", align 2

define i32 @main() nounwind {
  %wide = load i64, ptr getelementptr (i8, ptr @packed, i32 1), align 8
  %low = trunc i64 %wide to i32
  store i32 %low, ptr getelementptr (i8, ptr @packed, i32 9), align 4
  %byte = load volatile i8, ptr getelementptr (i8, ptr @packed, i32 9)
  %stored = zext i8 %byte to i32
  %status = sub i32 %stored, 2
  ret i32 %status
}
