; flags: -mcpu=cortex-m55 -mattr=+cdecp0,+cdecp7,+pacbti
; CDE on each register bank. Its instructions and the PAC keys are written as `.inst.w`.
target triple = "thumbv8.1m.main-none-eabihf"

define i32 @run_core(i32 %x, i32 %y) {
  %first = call i32 @llvm.arm.cde.cx2(i32 0, i32 %x, i32 511)
  %second = call i32 @llvm.arm.cde.cx3a(i32 7, i32 %first, i32 %x, i32 %y, i32 63)
  ret i32 %second
}

define i32 @run_pair(i32 %x, i32 %low, i32 %high) {
  %pair = call { i32, i32 } @llvm.arm.cde.cx2da(i32 0, i32 %low, i32 %high, i32 %x, i32 3)
  %result = extractvalue { i32, i32 } %pair, 1
  ret i32 %result
}

define float @run_single(float %x, float %y) {
  %result = call float @llvm.arm.cde.vcx2a.f32(i32 0, float %y, float %x, i32 5)
  ret float %result
}

define double @run_soft_double(double %x) "target-cpu"="cortex-m33" {
  %result = call double @llvm.arm.cde.vcx2.f64(i32 7, double %x, i32 1)
  ret double %result
}

define <4 x i32> @run_predicated(<4 x i32> %inactive, <16 x i8> %x, i32 %bits) {
  %mask = call <4 x i1> @llvm.arm.mve.pred.i2v.v4i1(i32 %bits)
  %y = call <16 x i8> @llvm.arm.cde.vcx2q(i32 0, <16 x i8> %x, i32 127)
  %result = call <4 x i32> @llvm.arm.cde.vcx2q.predicated.v4i32.v4i1(i32 0, <4 x i32> %inactive, <16 x i8> %y, i32 2, <4 x i1> %mask)
  ret <4 x i32> %result
}

define void @set_key(i32 %word) {
  call void asm sideeffect "msr pac_key_p_0, $0", "r"(i32 %word)
  ret void
}

declare i32 @llvm.arm.cde.cx2(i32, i32, i32)
declare i32 @llvm.arm.cde.cx3a(i32, i32, i32, i32, i32)
declare { i32, i32 } @llvm.arm.cde.cx2da(i32, i32, i32, i32, i32)
declare float @llvm.arm.cde.vcx2a.f32(i32, float, float, i32)
declare double @llvm.arm.cde.vcx2.f64(i32, double, i32)
declare <4 x i1> @llvm.arm.mve.pred.i2v.v4i1(i32)
declare <16 x i8> @llvm.arm.cde.vcx2q(i32, <16 x i8>, i32)
declare <4 x i32> @llvm.arm.cde.vcx2q.predicated.v4i32.v4i1(i32, <4 x i32>, <16 x i8>, i32, <4 x i1>)
