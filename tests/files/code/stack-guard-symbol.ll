; flags: -mcpu=cortex-m4
; The guard value is in a symbol of the module's choice.
target triple = "thumbv7em-none-eabi"

define void @protected() nounwind sspreq {
  ret void
}

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"stack-protector-guard-symbol", !"task_guard"}
