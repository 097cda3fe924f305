; flags: -mcpu=cortex-m4 -mattr=+reserve-r9
; The guard value is at an offset from a named register.
target triple = "thumbv7em-none-eabi"

define void @protected() nounwind sspreq {
  ret void
}

!llvm.module.flags = !{!0, !1, !2}
!0 = !{i32 1, !"stack-protector-guard", !"tls"}
!1 = !{i32 1, !"stack-protector-guard-reg", !"r9"}
!2 = !{i32 1, !"stack-protector-guard-offset", i32 -16}
