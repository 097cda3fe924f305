; cpus: cortex-m4 cortex-m55 cortex-a9
; Equal constrained operations are not one value when the rounding mode changes between them, and
; one in a loop stays there.
source_filename = "strict-rounding.ll"

@one = global float 1.0
@three = global float 3.0

declare float @llvm.experimental.constrained.fdiv.f32(float, float, metadata, metadata)
declare void @llvm.set.rounding(i32)

define i32 @main() nounwind strictfp {
entry:
  %a = load volatile float, ptr @one
  %b = load volatile float, ptr @three
  call void @llvm.set.rounding(i32 2) strictfp
  %up = call float @llvm.experimental.constrained.fdiv.f32(float %a, float %b, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  call void @llvm.set.rounding(i32 3) strictfp
  %down = call float @llvm.experimental.constrained.fdiv.f32(float %a, float %b, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  %up.bits = bitcast float %up to i32
  %down.bits = bitcast float %down to i32
  %one.apart = sub i32 %up.bits, %down.bits
  %apart = mul i32 %one.apart, 10
  br label %round
round:
  ; Downward, upward, and to the nearest, which is upward too.
  %mode = phi i32 [ 3, %entry ], [ %next, %round ]
  %count = phi i32 [ %apart, %entry ], [ %sum, %round ]
  call void @llvm.set.rounding(i32 %mode) strictfp
  %third = call float @llvm.experimental.constrained.fdiv.f32(float %a, float %b, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  %bits = bitcast float %third to i32
  %odd = and i32 %bits, 1
  %sum = add i32 %count, %odd
  %next = sub i32 %mode, 1
  %more = icmp ne i32 %next, 0
  br i1 %more, label %round, label %done
done:
  %status = sub i32 %sum, 12
  ret i32 %status
}
