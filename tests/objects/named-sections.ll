; Sections that the program names, with flags that follow their contents.
target datalayout = "e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64"
target triple = "thumbv7m-unknown-none-eabi"

@zero_in_data = global i32 0, section ".noinit", align 4
@zero_in_bss = global i32 0, section ".bss.buffers", align 4
@table_entry = constant i32 1, section "table", align 1
@note = constant i32 1, section ".note.example", align 4
@early = global ptr @seldom, section ".preinit_array", align 4
@annotation = private constant [2 x i8] c"a\00", section "llvm.metadata"

@pragma_zero = global i32 0, align 4 #0
@pragma_data = global i32 1, align 4 #0
@pragma_constant = constant i32 1, align 4 #0

@retained = internal global i32 1, align 4
@retained_in_place = internal constant i32 1, section "kept", align 4
@only_compiler_keeps = internal global i32 1, align 4
@llvm.used = appending global [3 x ptr] [ptr @retained, ptr @retained_in_place, ptr @retained_code], section "llvm.metadata"
@llvm.compiler.used = appending global [1 x ptr] [ptr @only_compiler_keeps], section "llvm.metadata"

define internal void @retained_code() nounwind {
  ret void
}

define void @seldom() nounwind cold {
  ret void
}

attributes #0 = { "bss-section"="my_bss" "data-section"="my_data" "rodata-section"="my_rodata" }
