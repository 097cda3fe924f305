target triple = "thumbv7m-none-eabi"
define i32 @load(i32* %address) {
  %value = load i32, i32* %address
  ret i32 %value
}
