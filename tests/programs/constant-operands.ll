; cpus: cortex-a9 cortex-a9-thumb mips-big
; with: support/throw.cpp
; Constants that must be materialised: on an unwind edge, and the addresses of blocks within a vector.
source_filename = "constant-operands.ll"

@first = global i8 0
@second = global i8 0

declare i32 @__gxx_personality_v0(...)
declare ptr @__cxa_begin_catch(ptr)
declare void @__cxa_end_catch()
declare void @throw_int()

define i32 @distance(i1 %condition) noinline personality ptr @__gxx_personality_v0 {
  br i1 %condition, label %left, label %right
left:
  invoke void @throw_int() to label %returned unwind label %caught
right:
  invoke void @throw_int() to label %returned unwind label %caught
returned:
  ret i32 0
caught:
  %result = phi i32 [ sub (i32 ptrtoint (ptr @first to i32), i32 ptrtoint (ptr @second to i32)), %left ], [ 0, %right ]
  %pad = landingpad { ptr, i32 } catch ptr null
  %exception = extractvalue { ptr, i32 } %pad, 0
  call ptr @__cxa_begin_catch(ptr %exception)
  call void @__cxa_end_catch()
  ret i32 %result
}

define i32 @jump(i32 %index) noinline nounwind {
  %table = alloca [2 x ptr], align 8
  store <2 x ptr> <ptr blockaddress(@jump, %ten), ptr blockaddress(@jump, %twenty)>, ptr %table
  %entry = getelementptr ptr, ptr %table, i32 %index
  %target = load ptr, ptr %entry
  indirectbr ptr %target, [label %ten, label %twenty]
ten:
  ret i32 10
twenty:
  ret i32 20
}

define i32 @main() {
  %found = call i32 @distance(i1 true)
  %distance = xor i32 %found, sub (i32 ptrtoint (ptr @first to i32), i32 ptrtoint (ptr @second to i32))
  %ten = call i32 @jump(i32 0)
  %twenty = call i32 @jump(i32 1)
  %difference = sub i32 %twenty, %ten
  %jumps = xor i32 %difference, 10
  %all = or i32 %distance, %jumps
  %failed = icmp ne i32 %all, 0
  %status = zext i1 %failed to i32
  ret i32 %status
}
