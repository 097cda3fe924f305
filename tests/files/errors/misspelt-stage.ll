; flags: -print-after=alocate
target triple = "thumbv7m-none-eabi"
