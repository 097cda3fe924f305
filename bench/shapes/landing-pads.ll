; size: 1000
; Calls that each have a landing pad.
declare i32 @step(i32)
declare i32 @__gxx_personality_v0(...)

define i32 @f(i32 %v0) personality ptr @__gxx_personality_v0 {
  br label %call0
[[
call$i:
  %v$next = invoke i32 @step(i32 %v$i) to label %call$next unwind label %pad$i
pad$i:
  %caught$i = landingpad { ptr, i32 } cleanup
  call i32 @step(i32 %v$i)
  resume { ptr, i32 } %caught$i
]]
call$n:
  ret i32 %v$n
}
