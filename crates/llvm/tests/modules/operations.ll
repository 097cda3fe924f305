source_filename = "operations.c"
target datalayout = "e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64"

%row = type { i16, [10 x i32], [3 x i8] }

@table = external global [8 x %row]

define i32 @integers(i32 %a, i32 %b) {
  %1 = add nuw nsw i32 %a, -1
  %2 = sub nsw i32 %1, %b
  %3 = mul nuw i32 %2, %b
  %4 = udiv exact i32 %3, %b
  %5 = sdiv i32 %4, %b
  %6 = urem i32 %5, %b
  %7 = srem i32 %6, %b
  %8 = shl nuw i32 %7, 3
  %9 = lshr i32 %8, %b
  %10 = ashr exact i32 %9, %b
  %11 = and i32 %10, %b
  %12 = or disjoint i32 %11, %b
  %13 = xor i32 %12, %b
  %14 = icmp sle i32 %13, %a
  %15 = icmp ugt i32 %13, undef
  %16 = select i1 %14, i1 %15, i1 false
  %17 = zext nneg i1 %16 to i100
  %18 = add i100 %17, -2
  %19 = trunc nuw i100 %18 to i8
  %20 = sext i8 %19 to i32
  %21 = freeze i32 %20
  ret i32 %21
}

define ptr @floats(float %a, double %b) {
  %1 = fadd fast float %a, 0x3FB99999A0000000
  %2 = fsub nnan ninf float %1, -0.0
  %3 = fmul nsz arcp float %2, %a
  %4 = fdiv contract afn float %3, 0.0
  %5 = frem reassoc float %4, %a
  %6 = fneg nsz float %5
  %7 = fpext float %6 to double
  %8 = fcmp nnan ule double %7, %b
  %9 = select nnan i1 %8, double %7, double 2.5
  %10 = fptrunc double %9 to half
  %11 = fptoui half %10 to i16
  %12 = uitofp nneg i16 %11 to fp128
  %13 = fptosi fp128 %12 to i64
  %14 = sitofp i64 %13 to float
  %15 = bitcast float %14 to i32
  %16 = inttoptr i32 %15 to ptr addrspace(1)
  %17 = addrspacecast ptr addrspace(1) %16 to ptr
  ret ptr %17
}

define void @addresses(ptr %p, i32 %i, i8 %small, i64 %large, <2 x i32> %lanes) {
  %same = getelementptr %row, ptr %p, i32 0, i32 0
  %field = getelementptr inbounds %row, ptr %same, i32 %i, i32 2, i32 1
  %reordered = getelementptr inbounds %row, ptr %field, i32 1, i32 1, i8 %small
  %forward = getelementptr inbounds nuw %row, ptr %reordered, i32 1, i32 1, i64 %large
  %back = getelementptr nusw i16, ptr %forward, i8 -3
  %global = getelementptr [8 x %row], ptr @table, i32 0, i32 2, i32 1
  store ptr %global, ptr %back, align 4
  %many = getelementptr %row, ptr %p, <2 x i32> %lanes, i32 1, i32 %i
  store <2 x ptr> %many, ptr %p, align 8
  ret void
}

define i32 @expressions(ptr %p, i1 %c) {
entry:
  store i32 ptrtoint (ptr @table to i32), ptr getelementptr (i8, ptr null, i32 ptrtoint (ptr @addresses to i32)), align 4
  store { i32, i8 } { i32 add (i32 ptrtoint (ptr @table to i32), i32 1), i8 2 }, ptr %p, align 4
  br i1 %c, label %other, label %done
other:
  br label %done
done:
  %r = phi i32 [ ptrtoint (ptr @table to i32), %entry ], [ ptrtoint (ptr @table to i32), %other ]
  ret i32 %r
}

define i32 @memory(ptr %p, i16 %n) {
  %one = alloca %row, align 8
  %three = alloca i16, i32 3, align 2
  %many = alloca i32, i16 %n, align 4
  br label %later
later:
  %late = alloca i64, align 8
  %1 = load volatile i32, ptr %one, align 1
  store volatile i32 %1, ptr %three, align 2
  %2 = load atomic i32, ptr %many syncscope("singlethread") acquire, align 4
  store atomic i32 %2, ptr %late release, align 4
  %3 = atomicrmw volatile umax ptr %p, i32 %2 monotonic, align 4
  %4 = atomicrmw fadd ptr %p, float 1.0 acq_rel, align 4
  %5 = cmpxchg weak ptr %p, i32 %2, i32 %3 seq_cst acquire, align 8
  fence syncscope("singlethread") seq_cst
  %6 = va_arg ptr %p, i32
  ret i32 %6
}

define <3 x i8> @composites({ i8, [2 x <2 x i8>] } %a, i32 %i) {
  %1 = insertvalue { i8, [2 x <2 x i8>] } %a, <2 x i8> <i8 1, i8 2>, 1, 0
  %2 = extractvalue { i8, [2 x <2 x i8>] } %1, 1, 1
  %3 = extractelement <2 x i8> %2, i32 %i
  %4 = insertelement <2 x i8> zeroinitializer, i8 %3, i64 1
  %5 = icmp eq <2 x i8> %4, splat (i8 7)
  %6 = select <2 x i1> %5, <2 x i8> %2, <2 x i8> %4
  %7 = shufflevector <2 x i8> %6, <2 x i8> poison, <3 x i32> <i32 3, i32 poison, i32 0>
  ret <3 x i8> %7
}
