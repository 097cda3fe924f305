; Two pairs of equal functions. Only the addresses of the first pair are significant.
target triple = "thumbv7m-unknown-none-eabi"

@handlers = constant [2 x ptr] [ptr @first_compared, ptr @second_compared]

define i32 @first_compared() {
  ret i32 1
}

define i32 @second_compared() {
  ret i32 1
}

define i32 @first_called() local_unnamed_addr {
  ret i32 2
}

define i32 @second_called() local_unnamed_addr {
  ret i32 2
}
