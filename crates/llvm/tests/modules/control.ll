source_filename = "control.c"
target datalayout = "e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64"

@type = external constant ptr

declare i32 @throws(i32)
declare i32 @personality(...)

define i32 @loop(i32 %n) {
entry:
  br label %head
done:
  ret i32 %sum
head:
  %i = phi i32 [ 0, %entry ], [ %next, %head ]
  %sum = phi i32 [ %i, %head ], [ %n, %entry ]
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %head, label %done, !prof !0
never:
  %self = getelementptr i8, ptr %self, i32 0
  store ptr %self, ptr null, align 4
  br i1 true, label %done, label %done
}

define i32 @cases(i8 %x) {
entry:
  switch i8 %x, label %done [
    i8 1, label %odd
    i8 2, label %done
    i8 -1, label %odd
  ], !prof !1
odd:
  br label %done
done:
  %r = phi i32 [ 0, %entry ], [ 1, %odd ], [ 0, %entry ]
  ret i32 %r
}

define void @computed(i1 %c) {
  %to = select i1 %c, ptr blockaddress(@computed, %left), ptr blockaddress(@computed, %right)
  indirectbr ptr %to, [label %left, label %right, label %left]
left:
  ret void
right:
  unreachable
}

define i32 @exceptions() personality ptr @personality {
entry:
  %a = invoke i32 @throws(i32 1) to label %again unwind label %pad
again:
  %b = invoke i32 @throws(i32 %a) to label %done unwind label %pad
done:
  %r = phi i32 [ %b, %again ]
  ret i32 %r
pad:
  %which = phi i32 [ 0, %entry ], [ %a, %again ]
  %e = landingpad { ptr, i32 } cleanup catch ptr @type catch ptr null
          filter [1 x ptr] [ptr @type] filter [0 x ptr] zeroinitializer
  resume { ptr, i32 } %e
}

define i32 @assembly_goto(i32 %x) {
entry:
  %y = callbr i32 asm sideeffect "b ${2:l}", "=r,r,!i"(i32 %x) to label %next [label %done]
next:
  br label %done
done:
  %r = phi i32 [ %y, %entry ], [ 0, %next ]
  ret i32 %r
}

!0 = !{!"branch_weights", !"expected", i32 2000, i32 1}
!1 = !{!"branch_weights", i32 1, i32 2, i32 4, i32 8}
