; cpus: mips-little mips-big cortex-m4
; `minnum` and `maxnum` ignore LLVM's quiet NaN, also where the CPU treats it as a signalling one.
source_filename = "minimum-of-nan.ll"

@nan = global float 0x7FF8000000000000
@wide_nan = global double 0x7FF8000000000000

define i32 @main() nounwind {
  %nan = load volatile float, ptr @nan
  %wide_nan = load volatile double, ptr @wide_nan
  %minimum = call float @llvm.minnum(float %nan, float 2.0)
  %maximum = call double @llvm.maxnum(double 3.0, double %wide_nan)
  %is_minimum_wrong = fcmp une float %minimum, 2.0
  %is_maximum_wrong = fcmp une double %maximum, 3.0
  %is_wrong = or i1 %is_minimum_wrong, %is_maximum_wrong
  %status = zext i1 %is_wrong to i32
  ret i32 %status
}
