; Two operations become one instruction only if that makes the inner one disappear.

; has: v_add3_u32
define i32 @add3(i32 %a, i32 %b, i32 %c) {
  %t = add i32 %a, %b
  %r = add i32 %t, %c
  ret i32 %r
}

; lacks: v_add3_u32
define i32 @add3_not_when_the_inner_result_is_shared(i32 %a, i32 %b, i32 %c) {
  %t = add i32 %a, %b
  %u = add i32 %t, %c
  %r = mul i32 %u, %t
  ret i32 %r
}

; has: v_lshl_add_u32
define i32 @lshl_add(i32 %a, i32 %b, i32 %c) {
  %t = shl i32 %a, %b
  %r = add i32 %t, %c
  ret i32 %r
}

; lacks: v_lshl_add_u32
define i32 @lshl_add_not_when_the_inner_result_is_shared(i32 %a, i32 %b, i32 %c) {
  %t = shl i32 %a, %b
  %u = add i32 %t, %c
  %r = mul i32 %u, %t
  ret i32 %r
}

; has: v_add_lshl_u32
define i32 @add_lshl(i32 %a, i32 %b, i32 %c) {
  %t = add i32 %a, %b
  %r = shl i32 %t, %c
  ret i32 %r
}

; lacks: v_add_lshl_u32
define i32 @add_lshl_not_when_the_inner_result_is_shared(i32 %a, i32 %b, i32 %c) {
  %t = add i32 %a, %b
  %u = shl i32 %t, %c
  %r = mul i32 %u, %t
  ret i32 %r
}

; has: v_lshl_or_b32
define i32 @lshl_or(i32 %a, i32 %b, i32 %c) {
  %t = shl i32 %a, %b
  %r = or i32 %t, %c
  ret i32 %r
}

; lacks: v_lshl_or_b32
define i32 @lshl_or_not_when_the_inner_result_is_shared(i32 %a, i32 %b, i32 %c) {
  %t = shl i32 %a, %b
  %u = or i32 %t, %c
  %r = mul i32 %u, %t
  ret i32 %r
}

; has: v_and_or_b32
define i32 @and_or(i32 %a, i32 %b, i32 %c) {
  %t = and i32 %a, %b
  %r = or i32 %t, %c
  ret i32 %r
}

; lacks: v_and_or_b32
define i32 @and_or_not_when_the_inner_result_is_shared(i32 %a, i32 %b, i32 %c) {
  %t = and i32 %a, %b
  %u = or i32 %t, %c
  %r = mul i32 %u, %t
  ret i32 %r
}

; has: v_or3_b32
define i32 @or3(i32 %a, i32 %b, i32 %c) {
  %t = or i32 %a, %b
  %r = or i32 %t, %c
  ret i32 %r
}

; lacks: v_or3_b32
define i32 @or3_not_when_the_inner_result_is_shared(i32 %a, i32 %b, i32 %c) {
  %t = or i32 %a, %b
  %u = or i32 %t, %c
  %r = mul i32 %u, %t
  ret i32 %r
}

; has: v_xad_u32
define i32 @xad(i32 %a, i32 %b, i32 %c) {
  %t = xor i32 %a, %b
  %r = add i32 %t, %c
  ret i32 %r
}

; lacks: v_xad_u32
define i32 @xad_not_when_the_inner_result_is_shared(i32 %a, i32 %b, i32 %c) {
  %t = xor i32 %a, %b
  %u = add i32 %t, %c
  %r = mul i32 %u, %t
  ret i32 %r
}

; has: v_xor3_b32
define i32 @xor3(i32 %a, i32 %b, i32 %c) {
  %t = xor i32 %a, %b
  %r = xor i32 %t, %c
  ret i32 %r
}

; lacks: v_xor3_b32
define i32 @xor3_not_when_the_inner_result_is_shared(i32 %a, i32 %b, i32 %c) {
  %t = xor i32 %a, %b
  %u = xor i32 %t, %c
  %r = mul i32 %u, %t
  ret i32 %r
}
