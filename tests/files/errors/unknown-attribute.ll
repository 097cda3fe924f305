; An attribute that is not in the table may request a security mitigation.
target triple = "thumbv7m-none-eabi"
define void @guarded() "future-defence"="all" {
  ret void
}
