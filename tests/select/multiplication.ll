; The 24-bit multiplier, and the wide multiply-add.

; has: v_mul_u32_u24
define i32 @mul24(i32 %a, i32 %b) {
  %x = and i32 %a, 16777215
  %y = and i32 %b, 255
  %r = mul i32 %x, %y
  ret i32 %r
}

; has: v_mul_lo_u32
; lacks: u24
define i32 @mul24_not_for_25_bits(i32 %a, i32 %b) {
  %x = and i32 %a, 33554431
  %y = and i32 %b, 255
  %r = mul i32 %x, %y
  ret i32 %r
}

; has: v_mul_u32_u24
; has: 0xffff
define i32 @mul24_keeps_a_narrower_mask(i32 %a, i32 %b) {
  %x = and i32 %a, 65535
  %y = lshr i32 %b, 8
  %r = mul i32 %x, %y
  ret i32 %r
}

; has: v_mul_u32_u24
define i16 @mul24_for_a_narrow_result(i16 %a, i16 %b) {
  %p = mul i16 %a, %b
  %r = lshr i16 %p, 1
  ret i16 %r
}

; has: v_mad_i32_i24
define i32 @signed_mad24(i32 %a, i32 %b, i32 %c) {
  %x = ashr i32 %a, 8
  %y = ashr i32 %b, 9
  %p = mul i32 %x, %y
  %r = add i32 %p, %c
  ret i32 %r
}

; lacks: i24
define i32 @signed_mad24_not_for_25_bits(i32 %a, i32 %b, i32 %c) {
  %x = ashr i32 %a, 7
  %y = ashr i32 %b, 9
  %p = mul i32 %x, %y
  %r = add i32 %p, %c
  ret i32 %r
}

; has: v_lshl_add_u32
; lacks: v_mul
define i32 @shift_and_add(i32 %a) {
  %r = mul i32 %a, 257
  ret i32 %r
}

; once: v_mad_u64_u32
; lacks: v_add_co
define i64 @mad_u64_u32(i32 %a, i32 %b, i64 %c) {
  %x = zext i32 %a to i64
  %y = zext i32 %b to i64
  %p = mul i64 %x, %y
  %r = add i64 %p, %c
  ret i64 %r
}

; lacks: v_mad_i64_i32
; has: v_mad_u64_u32
define i64 @mad_i64_not_for_mixed_signs(i32 %a, i32 %b, i64 %c) {
  %x = sext i32 %a to i64
  %y = zext i32 %b to i64
  %p = mul i64 %x, %y
  %r = add i64 %p, %c
  ret i64 %r
}

; once: v_mul_lo_u32
define i32 @neighbours_share_a_product(i32 %a, i32 inreg %b) {
  %next = add i32 %a, 1
  %p = mul i32 %a, %b
  %q = mul i32 %next, %b
  %r = xor i32 %p, %q
  ret i32 %r
}
