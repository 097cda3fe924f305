; The call in the dead block is not the one that is reported.
target triple = "thumbv7m-none-eabi"

declare void @too_wide() "dontcall-error"="the field is too wide"
declare void @not_constant() "dontcall-error"="the width is not a constant"

define void @set(i32 %width) {
  %known = call i1 @llvm.is.constant.i32(i32 %width)
  br i1 %known, label %check, label %refuse
check:
  call void @too_wide()
  ret void
refuse:
  tail call void @not_constant()
  ret void
}
