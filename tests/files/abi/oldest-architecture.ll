; The file states the architecture of `plain`, or a linker would write Thumb-2 veneers.
target triple = "thumbv6m-none-eabi"

define void @fast() nounwind "target-cpu"="cortex-m4" {
  ret void
}

define void @plain() nounwind "target-cpu"="cortex-m0" {
  ret void
}
