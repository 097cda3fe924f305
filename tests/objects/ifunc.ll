; A function that a resolver chooses at load time.
target datalayout = "e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64"
target triple = "thumbv7-unknown-linux-gnueabihf"

@chosen = ifunc void (), ptr @resolver
@reference = global ptr @chosen, align 4

define internal ptr @resolver() nounwind {
  ret ptr null
}
