; assembler: gnu
; Quotes in a name, and code among data. llvm-mc would keep the escapes, and make the code writable.
target datalayout = "e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64"
target triple = "thumbv7m-unknown-none-eabi"

@odd_name = constant i8 0, section ".defmt.{\22tag\22: \22a b\22}", align 1

define void @in_ram() nounwind section ".data.ramfunc" {
  ret void
}
