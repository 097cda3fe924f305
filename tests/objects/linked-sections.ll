; compare: non-allocated
; Sections that follow another's liveness, are excluded from the image, or are only for tools.
target datalayout = "e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64"
target triple = "thumbv7m-unknown-none-eabi"

$grouped = comdat any

@first = global i32 1
@second = global i32 0
@first_entry = internal global i32 11, section "entries", !associated !0
@second_entry = internal global i32 12, section "entries", !associated !1
@unlinked_entry = internal global i32 13, section "entries", !associated !{ptr null}
@default_section = global i32 14, !associated !0
@counter = global i32 0, comdat($grouped), !associated !{ptr @grouped}

@excluded = global i32 1, section "excluded_section", !exclude !{}
@not_excluded = global i32 2, !exclude !{}
@image = private constant [3 x i8] c"abc", section ".llvm.offloading", align 8, !exclude !{}
@fat_lto = private constant [3 x i8] c"def", section ".llvm.lto", align 1, !exclude !{}

@coverage_map = private constant i32 1, section "__llvm_covmap", align 8
@coverage_function = constant i32 2, section "__llvm_covfun"
@coverage_data = global i32 3, section "__llvm_covdata"
@coverage_names = constant i32 4, section "__llvm_covnames"
@bitcode = constant i32 5, section ".llvmbc"
@command = global i32 6, section ".llvmcmd"
@profile_names = constant i32 7, section "__llvm_prf_names"
@llvm.used = appending global [1 x ptr] [ptr @coverage_map], section "llvm.metadata"

define void @grouped() comdat {
  ret void
}

!llvm.dependent-libraries = !{!2, !3}
!llvm.commandline = !{!3, !2}
!llvm.linker.options = !{!4}

!0 = !{ptr @first}
!1 = !{ptr @second}
!2 = !{!"m"}
!3 = !{!"with \22quotes\22"}
!4 = !{!"key", !"value"}
