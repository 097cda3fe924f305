; Without `eabi`, NetBSD passes arguments by the old ABI.
target triple = "armv7-unknown-netbsd"
