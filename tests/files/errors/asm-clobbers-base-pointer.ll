; The stack pointer moves, so the locals are found through r6.
target triple = "thumbv7m-none-eabi"

declare void @use(ptr, ptr)

define void @grows(i32 %size) {
  %fixed = alloca i32
  %variable = alloca i8, i32 %size
  call void asm sideeffect "movs r6, #0", "~{r5},~{r6},~{cc}"()
  call void @use(ptr %fixed, ptr %variable)
  ret void
}
