; A client's own kind is accepted on an instruction.
target triple = "thumbv7m-none-eabi"
define i32 @load(ptr %address) {
  %value = load i32, ptr %address, !client.note !0, !pcsections !0
  ret i32 %value
}
!0 = !{!"accesses"}
