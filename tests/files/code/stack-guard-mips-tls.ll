; flags: -mcpu=mips32r2
; The guard value is at an offset from the thread pointer.
target triple = "mipsel-linux-gnu"

define void @protected() nounwind sspreq {
  ret void
}

!llvm.module.flags = !{!0, !1}
!0 = !{i32 1, !"stack-protector-guard", !"tls"}
!1 = !{i32 1, !"stack-protector-guard-offset", i32 -28676}
