; flags: -emulated-tls
target triple = "armv7-none-linux-android"

@counter = thread_local global i32 0
