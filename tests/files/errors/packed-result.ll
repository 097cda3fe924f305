; The words need unaligned stores, which this core lacks.
target triple = "thumbv6m-none-eabi"

define <{ i8, [4 x i32] }> @packed() {
  ret <{ i8, [4 x i32] }> zeroinitializer
}
