; flags: -mattr=+aapcs-frame-chain
target triple = "thumbv6m-none-eabi"

define void @leaf() "frame-pointer"="all" {
  ret void
}
