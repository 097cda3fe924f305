; flags: -relocation-model=pic
; A linker rejects a PC-relative reference to a preemptible symbol.
target triple = "thumbv7a-linux-gnueabihf"

@count = dso_local global i32 1

define dso_local ptr @variable() nounwind {
  ret ptr @count
}

define dso_local ptr @function() nounwind {
  ret ptr @variable
}
