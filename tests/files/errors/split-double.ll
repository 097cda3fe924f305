; flags: -mcpu=cortex-m7
target triple = "thumbv7em-none-eabi"

define double @last(i32 %a, i32 %b, i32 %c, [1 x double] alignstack(4) %packed) {
  %value = extractvalue [1 x double] %packed, 0
  ret double %value
}
