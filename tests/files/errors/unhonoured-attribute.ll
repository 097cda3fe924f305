target triple = "thumbv7m-none-eabi"

define void @traced() "instrument-function-entry-inlined"="mcount" {
  ret void
}
