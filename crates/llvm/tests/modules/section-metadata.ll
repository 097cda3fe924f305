source_filename = "main.c"

@entry = global i32 1, section "entries", !associated !0
@function_entry = global i32 2, !associated !{ptr @function}
@unlinked = global i32 3, !associated !{ptr null}
@excluded = global i32 4, section "notes", !exclude !{}
@target = global i32 5

declare void @function()

!llvm.commandline = !{!1}
!llvm.dependent-libraries = !{!2}
!llvm.linker.options = !{!3}

!0 = !{ptr @target}
!1 = !{!"clang -c main.c"}
!2 = !{!"m"}
!3 = !{!"key", !"value"}
