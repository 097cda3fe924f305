; The frame is realigned, so only the frame pointer leads back to the caller's stack.
target triple = "mipsel-unknown-linux-gnu"

declare void @use(ptr)

define void @realigned() {
  %line = alloca i32, align 64
  call void asm sideeffect "move $$30, $$0", "~{$30}"()
  call void @use(ptr %line)
  ret void
}
