; The CRC-32 of `size` bytes, a bit at a time. In C: uint32_t crc32(const void *data, size_t size).
source_filename = "crc32.ll"
target datalayout = "e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64"
target triple = "thumbv7m-unknown-none-eabi"

define i32 @crc32(ptr %data, i32 %size) nounwind {
entry:
  %end = getelementptr inbounds i8, ptr %data, i32 %size
  br label %next_byte

next_byte:
  %at = phi ptr [ %data, %entry ], [ %after, %next_bit ]
  %crc = phi i32 [ -1, %entry ], [ %reduced, %next_bit ]
  %is_done = icmp eq ptr %at, %end
  br i1 %is_done, label %done, label %mix

mix:
  %byte = load i8, ptr %at, align 1
  %after = getelementptr inbounds i8, ptr %at, i32 1
  %word = zext i8 %byte to i32
  %mixed = xor i32 %crc, %word
  br label %next_bit

next_bit:
  %bits = phi i32 [ %mixed, %mix ], [ %reduced, %next_bit ]
  %count = phi i32 [ 8, %mix ], [ %left, %next_bit ]
  %low = and i32 %bits, 1
  %mask = sub i32 0, %low
  %polynomial = and i32 %mask, -306674912
  %shifted = lshr i32 %bits, 1
  %reduced = xor i32 %shifted, %polynomial
  %left = add i32 %count, -1
  %is_last = icmp eq i32 %left, 0
  br i1 %is_last, label %next_byte, label %next_bit

done:
  %result = xor i32 %crc, -1
  ret i32 %result
}
