; flags: -mcpu=cortex-m55 -mattr=+8msecext
; Signed return addresses, marked branch targets, and registers that secure code clears.
target triple = "thumbv8.1m.main-none-eabihf"

declare i32 @work(i32)

define i32 @caller(i32 %x) "sign-return-address"="non-leaf" "branch-target-enforcement" {
  %r = call i32 @work(i32 %x)
  %sum = add i32 %r, %x
  ret i32 %sum
}

define i32 @leaf(i32 %x) nounwind "sign-return-address"="non-leaf" "branch-target-enforcement" {
  ret i32 %x
}

define float @entry(float %x) nounwind "cmse_nonsecure_entry" {
  ret float %x
}
