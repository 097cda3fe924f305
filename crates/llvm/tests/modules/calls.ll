source_filename = "calls.c"
target datalayout = "e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64"

@counter = thread_local global i32 0

declare i32 @print(ptr, ...)
declare signext i8 @stop(i16 zeroext) noreturn cold

define i32 @calls(ptr %f, i32 %x) {
  %1 = tail call i32 (ptr, ...) @print(ptr null, double 1.0, ptr byval([3 x i32]) align 4 %f)
  %2 = call i8 @stop(i16 1) nounwind
  %3 = notail call nnan arm_aapcscc float %f(i8 signext %2) "cmse_nonsecure_call"
  call void asm sideeffect alignstack "str $1, $0 @ }", "=*m,r"(ptr elementtype(i32) %f, i32 %x)
  %4 = musttail call i32 @calls(ptr %f, i32 %1)
  ret i32 %4
}

define i32 @dropped(ptr %p, i32 %x) {
  call void @llvm.assume(i1 true) [ "align"(ptr %p, i32 8) ]
  call void @llvm.experimental.noalias.scope.decl(metadata !1)
  %1 = call i32 @llvm.expect.i32(i32 %x, i32 0)
  %2 = call i32 @llvm.objectsize.i32.p0(ptr %p, i1 false, i1 true, i1 false)
  %3 = call i1 @llvm.is.constant.i32(i32 %x)
  %4 = call ptr @llvm.threadlocal.address.p0(ptr @counter)
  %5 = select i1 %3, i32 %1, i32 %2
  store i32 %5, ptr %4, align 4
  ret i32 %1
}

define void @memory(ptr %p, <4 x i1> %mask, ...) {
  %slot = alloca [16 x i8], align 4
  call void @llvm.lifetime.start.p0(i64 16, ptr %slot)
  call void @llvm.va_start.p0(ptr %slot)
  call void @llvm.va_end.p0(ptr %slot)
  call void @llvm.memcpy.p0.p0.i32(ptr align 4 %slot, ptr align 2 %p, i32 16, i1 false)
  call void @llvm.memmove.p0.p0.i32(ptr %slot, ptr %p, i32 16, i1 true)
  call void @llvm.memset.inline.p0.i32(ptr align 8 %p, i8 1, i32 3, i1 false)
  %1 = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr %p, i32 2, <4 x i1> %mask, <4 x i32> poison)
  call void @llvm.masked.store.v4i32.p0(<4 x i32> %1, ptr %slot, i32 4, <4 x i1> %mask)
  %2 = call ptr @llvm.load.relative.i32(ptr %p, i32 8)
  %3 = call i32 @llvm.arm.ldrex.p0(ptr elementtype(i8) %2)
  call void @llvm.lifetime.end.p0(i64 16, ptr %slot)
  ret void
}

define float @kept(i32 %x, <4 x float> %v) {
  %1 = call { i32, i1 } @llvm.umul.with.overflow.i32(i32 %x, i32 3)
  %2 = call i32 @llvm.ctlz.i32(i32 %x, i1 true)
  %3 = call i32 @llvm.smul.fix.sat.i32(i32 %x, i32 %2, i32 15)
  %4 = call i32 @llvm.read_register.i32(metadata !0)
  %5 = call reassoc float @llvm.vector.reduce.fadd.v4f32(float 0.0, <4 x float> %v)
  %6 = call float @llvm.exp2.f32(float %5)
  ret float %6
}

define i1 @strict(float %x) strictfp {
  %1 = call float @llvm.experimental.constrained.fadd.f32(float %x, float %x, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  %2 = call float @llvm.experimental.constrained.sqrt.f32(float %1, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  %3 = call i1 @llvm.experimental.constrained.fcmps.f32(float %2, float %x, metadata !"olt", metadata !"fpexcept.strict") strictfp
  ret i1 %3
}

declare void @llvm.lifetime.start.p0(i64, ptr)
declare void @llvm.lifetime.end.p0(i64, ptr)
declare <4 x i32> @llvm.masked.load.v4i32.p0(ptr, i32, <4 x i1>, <4 x i32>)
declare void @llvm.masked.store.v4i32.p0(<4 x i32>, ptr, i32, <4 x i1>)

!0 = !{!"sp"}
!1 = !{!2}
!2 = distinct !{!2, !3}
!3 = distinct !{!3}
