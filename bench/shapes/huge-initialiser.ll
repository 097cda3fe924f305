; size: 30000
; Padded records, each with a relocation.
%record = type { i8, i32, ptr, i16 }
@words = external global i32
@records = global [$n x %record] [
[[
  $comma %record { i8 $small, i32 $any, ptr getelementptr (i32, ptr @words, i32 $i), i16 $small }
]]
]
