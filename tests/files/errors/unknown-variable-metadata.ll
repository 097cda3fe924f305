target triple = "thumbv7m-none-eabi"
@counter = global i32 0, !future.placement !0
!0 = !{}
