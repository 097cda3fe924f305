; cpus: cortex-m4 cortex-m33 cortex-a9
; What front ends seldom emit: `va_arg`, masked accesses, and atomic updates of floats.

source_filename = "rare-instructions.ll"

@row = global [4 x i32] [i32 1, i32 2, i32 3, i32 4]
@level = global float 1.5
@counter = global i32 4

define internal i32 @weighted(i32 %unused, ...) noinline nounwind {
  %list = alloca ptr
  call void @llvm.va_start.p0(ptr %list)
  %small = va_arg ptr %list, i32
  %wide = va_arg ptr %list, i64
  %real = va_arg ptr %list, double
  %high = lshr i64 %wide, 32
  %second = trunc i64 %high to i32
  %third = fptosi double %real to i32
  %sum = add i32 %small, %second
  %all = add i32 %sum, %third
  ret i32 %all
}

define internal i32 @masked(<4 x i1> %mask) noinline nounwind {
  %kept = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr align 4 @row, <4 x i1> %mask, <4 x i32> splat (i32 100))
  %places = getelementptr i32, ptr @row, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  call void @llvm.masked.scatter.v4i32.v4p0(<4 x i32> %kept, <4 x ptr> align 4 %places, <4 x i1> %mask)
  %back = call <4 x i32> @llvm.masked.gather.v4i32.v4p0(<4 x ptr> align 4 %places, <4 x i1> %mask, <4 x i32> %kept)
  call void @llvm.masked.store.v4i32.p0(<4 x i32> splat (i32 1000), ptr align 4 @row, <4 x i1> %mask)
  %after = load <4 x i32>, ptr @row, align 4
  %both = add <4 x i32> %back, %after
  %sum = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %both)
  ret i32 %sum
}

define i32 @main() nounwind {
  %arguments = call i32 (i32, ...) @weighted(i32 0, i32 1, i64 85899345920, double 300.5)
  %arguments.ok = icmp eq i32 %arguments, 321

  ; The lanes come back as 1, 100, 3, 100, and the row is left as 1000, 3, 1000, 1.
  %lanes = call i32 @masked(<4 x i1> <i1 1, i1 0, i1 1, i1 0>)
  %lanes.ok = icmp eq i32 %lanes, 2208

  %before = atomicrmw fadd ptr @level, float 2.0 seq_cst
  %between = atomicrmw fmax ptr @level, float 3.0 monotonic
  %level = load atomic float, ptr @level acquire, align 4
  %product = fmul float %before, %between
  %floats = fadd float %product, %level
  %floats.ok = fcmp oeq float %floats, 8.75

  %four = atomicrmw uinc_wrap ptr @counter, i32 4 acq_rel
  %zero = atomicrmw usub_sat ptr @counter, i32 9 release
  %counts = sub i32 %four, %zero
  %counts.ok = icmp eq i32 %counts, 4

  %first = and i1 %arguments.ok, %lanes.ok
  %second = and i1 %floats.ok, %counts.ok
  %ok = and i1 %first, %second
  %status = select i1 %ok, i32 0, i32 1
  ret i32 %status
}
