; Without landing pads, only a personality function that is known to be a no-op may be omitted.
target triple = "thumbv7m-none-eabi"

declare i32 @own_personality(...)
declare i32 @__gxx_personality_v0(...)
declare void @work()

define void @unknown() personality ptr @own_personality {
  call void @work()
  ret void
}

define void @known() personality ptr @__gxx_personality_v0 {
  call void @work()
  ret void
}
