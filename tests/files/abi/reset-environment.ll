; flags: -mcpu=cortex-m55
; Bits 16 to 18 of FPSCR stay, or later vector code would be predicated.
target triple = "thumbv8.1m.main-none-eabihf"

define void @reset() nounwind {
  call void @llvm.reset.fpenv()
  ret void
}
