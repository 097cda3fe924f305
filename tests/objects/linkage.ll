; Binding, visibility, groups, aliases and constructors.
target datalayout = "e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64"
target triple = "thumbv7m-unknown-none-eabi"

$inline = comdat any
$instance = comdat any
$together = comdat nodeduplicate

@weak = weak global i32 1, align 4
@hidden = hidden global i32 1, align 4
@protected = protected global i32 1, align 4
@"\01verbatim" = global i32 1, align 4
@"a name, {odd}" = global i32 1, align 4
@copy = available_externally global i32 1, align 4
@maybe = extern_weak global i32
@near = external hidden global i32
@unused = external global i32
@instance = linkonce_odr global i32 0, comdat, align 4
@guard = linkonce_odr global i32 0, comdat($instance), align 4
@together = global i32 1, comdat, align 4
@pair = global [2 x i32] [i32 1, i32 2], align 4

@same = alias [2 x i32], ptr @pair
@weak_function = weak alias void (), ptr @plain
@local_function = internal alias void (), ptr @local
@references = global [7 x ptr] [ptr @copy, ptr @maybe, ptr @near, ptr @same, ptr @weak_function, ptr @local_function, ptr @"a name, {odd}"], align 4

@llvm.global_ctors = appending global [4 x { i32, ptr, ptr }] [
  { i32, ptr, ptr } { i32 65535, ptr @plain, ptr null },
  { i32, ptr, ptr } { i32 101, ptr @local, ptr null },
  { i32, ptr, ptr } { i32 65535, ptr @local, ptr null },
  { i32, ptr, ptr } { i32 65535, ptr @inline, ptr @instance }
]
@llvm.global_dtors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 200, ptr @plain, ptr null }]

define void @plain() nounwind {
  ret void
}

define internal void @local() nounwind {
  ret void
}

define linkonce_odr hidden void @inline() nounwind comdat {
  ret void
}

define available_externally void @copied_code() nounwind {
  ret void
}
