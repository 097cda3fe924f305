; flags: -mcpu=cortex-m55
; A new line between a comparison and its user does not keep the two from being one VPT block.
target triple = "thumbv8.1m.main-none-eabihf"

define <4 x i32> @add_equal(<4 x i32> %a, <4 x i32> %b) nounwind !dbg !3 {
  %same = icmp eq <4 x i32> %a, %b, !dbg !4
  %sum = call <4 x i32> @llvm.arm.mve.add.predicated.v4i32.v4i1(<4 x i32> %a, <4 x i32> %b, <4 x i1> %same, <4 x i32> %a), !dbg !5
  ret <4 x i32> %sum, !dbg !5
}

declare <4 x i32> @llvm.arm.mve.add.predicated.v4i32.v4i1(<4 x i32>, <4 x i32>, <4 x i1>, <4 x i32>)

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: LineTablesOnly)
!1 = !DIFile(filename: "add.c", directory: ".")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "add_equal", file: !1, line: 1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !0)
!4 = !DILocation(line: 2, scope: !3)
!5 = !DILocation(line: 3, scope: !3)
