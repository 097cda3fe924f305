source_filename = "globals.c"
target datalayout = "e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64"
target triple = "thumbv7em-unknown-none-eabihf"

module asm "nop"
module asm "\09.ascii \22quoted\22"

$shared = comdat any
$kept = comdat nodeduplicate

%opaque = type opaque

@plain = global i32 1, align 8
@0 = private unnamed_addr constant [3 x i8] c"a\0A\00"
@"{\22json\22: [1; 2]}" = internal constant i8 2, section ".defmt.{\22a\22: 1}"
@"\01verbatim" = weak hidden global i8 3
@"not utf-8 \FF" = linkonce_odr protected local_unnamed_addr global i8 4, comdat($kept)
@shared = weak_odr dso_local global i8 5, comdat
@common = common global [100 x i32] zeroinitializer, align 4 #0
@outside = external constant %opaque
@maybe = extern_weak hidden global i32
@copy = available_externally global i32 7
@general = thread_local global i32 0
@local = thread_local(localdynamic) global i32 0
@initial = external thread_local(initialexec) global i32
@exec = thread_local(localexec) externally_initialized global i32 8
@note = private constant [2 x i8] c"x\00", section "llvm.metadata"

@llvm.used = appending global [1 x ptr] [ptr @plain], section "llvm.metadata"
@llvm.compiler.used = appending global [2 x ptr] [ptr @local, ptr @start], section "llvm.metadata"
@llvm.global_ctors = appending global [2 x { i32, ptr, ptr }] [
  { i32, ptr, ptr } { i32 65535, ptr @start, ptr null },
  { i32, ptr, ptr } { i32 101, ptr @start, ptr @shared }]
@llvm.global_dtors = appending global [1 x { i32, ptr, ptr }] [
  { i32, ptr, ptr } { i32 200, ptr @start, ptr null }]

@within = internal alias i16, getelementptr (i8, ptr @plain, i32 2)
@begin = weak hidden unnamed_addr alias void (), ptr @start
@chosen = ifunc i32 (i32), ptr @choose

define internal fastcc void @start() unnamed_addr #1 section ".init" comdat($shared) align 16 {
  ret void
}

define ptr @choose() naked alignstack(8) memory(read) "interrupt"="IRQ" personality ptr @unwind {
  unreachable
}

declare i32 @unwind(...)
declare arm_aapcscc signext i8 @small(i1 zeroext, i16 signext noundef) nounwind cold memory(none)
declare arm_aapcs_vfpcc void @large(ptr sret([9 x i32]) align 4, ptr byval([5 x i64]) align 8, ...)
declare cc 18 ptr @others(ptr returned, ptr nest, [2 x float] alignstack(8), i32 range(i32 0, 9))
declare void @flags() minsize optsize noreturn returns_twice sspstrong uwtable(sync) nobuiltin
declare void @more_flags() noinline optnone ssp nomerge noduplicate noimplicitfloat strictfp
declare void @writes(ptr initializes((0, 4), (8, 12))) sspreq memory(argmem: write)

attributes #0 = { "bss-section"=".zeros" }
attributes #1 = { nounwind "target-features"="+dsp,-fp64" "no-builtins" "target-cpu"="cortex-m4" }

!llvm.module.flags = !{!0, !1, !2}
!llvm.ident = !{!3}
!other = !{!4}

!0 = !{i32 1, !"wchar_size", i32 4}
!1 = !{i32 1, !"stack-protector-guard", !"tls"}
!2 = !{i32 5, !"a list", !4}
!3 = !{!"a front end"}
!4 = distinct !{!4, null, ptr @plain}
