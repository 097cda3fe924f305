; A linker would turn a direct branch into a no-op, which falls through into the next function.
target triple = "thumbv7m-none-eabi"

declare extern_weak void @optional()

define void @forward() nounwind {
  musttail call void @optional()
  ret void
}
