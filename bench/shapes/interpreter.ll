; size: 400
; Indirect branches to handlers, with state in wide phis.
@handlers = constant [$n x ptr] [
[[
  $comma ptr blockaddress(@f, %handler$i)
]]
]

define i32 @f(ptr %code, i32 %x) nounwind {
entry:
  br label %dispatch
dispatch:
  %pc = phi ptr [%code, %entry]
[[
    , [%following, %handler$i]
]]
  %a = phi i32 [%x, %entry]
[[
    , [%v$i, %handler$i]
]]
  %b = phi i32 [0, %entry]
[[
    , [%a, %handler$i]
]]
  %to = load ptr, ptr %pc
  %following = getelementptr ptr, ptr %pc, i32 1
  indirectbr ptr %to, [label %done
[[
    , label %handler$i
]]
  ]
[[
handler$i:
  %t$i = xor i32 %b, $i
  %v$i = $op i32 %a, %t$i
  br label %dispatch
]]
done:
  ret i32 %a
}
