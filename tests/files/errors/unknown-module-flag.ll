target triple = "thumbv7m-none-eabi"
!llvm.module.flags = !{!0}
!0 = !{i32 1, !"future-abi", i32 2}
