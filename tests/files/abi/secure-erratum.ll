; flags: -mcpu=cortex-m33
; The workaround for CVE-2021-35465 precedes `vlldm`, in soft-float code too, unless it is disabled.
; Taking an entry function's address refers to its standard symbol.
target triple = "thumbv8m.main-none-eabi"

define void @soft_float(ptr %callee) nounwind "use-soft-float"="true" {
  call void %callee() "cmse_nonsecure_call"
  ret void
}

define void @generic_v8_1m(ptr %callee) nounwind "use-soft-float"="true" "target-cpu"="generic" "target-features"="+armv8.1-m.main" {
  call void %callee() "cmse_nonsecure_call"
  ret void
}

define void @disabled(ptr %callee) nounwind "use-soft-float"="true" "target-features"="-fix-cmse-cve-2021-35465" {
  call void %callee() "cmse_nonsecure_call"
  ret void
}

define ptr @get_own_address() nounwind "use-soft-float"="true" "cmse_nonsecure_entry" {
  ret ptr @get_own_address
}
