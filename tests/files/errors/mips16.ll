target triple = "mipsel-linux-gnu"

define void @plain() {
  ret void
}

define void @compact() "mips16" {
  ret void
}
