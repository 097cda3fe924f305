; size: 2000
; Stack objects that escape, some with short lifetimes and some with long ones.
declare void @use(ptr, ptr)

define void @f() nounwind {
[[
  %short$i = alloca [$small x i8], align 4
  %long$i = alloca [$small x i8]
]]
[[
  call void @llvm.lifetime.start(ptr %short$i)
  call void @llvm.lifetime.start(ptr %long$i)
  call void @use(ptr %short$i, ptr %long$i)
  call void @llvm.lifetime.end(ptr %short$i)
]]
  ret void
}
