; Making operations legal, and the combines on either side of that.

; changes: combine
; has: fma
define float @contracted(float %a, float %b, float %c) {
  %product = fmul contract float %a, %b
  %r = fadd contract float %product, %c
  ret float %r
}

; passes: combine
; keeps: lower
define i32 @already_legal(i32 %a, i32 %b) {
  %r = add i32 %a, %b
  ret i32 %r
}

; changes: lower
; lacks: udiv
define i32 @division(i32 %a, i32 %b) {
  %r = udiv i32 %a, %b
  ret i32 %r
}

; Only the expansion shows the shift that makes a bit field with the mask.
; passes: combine select remove-dead-code
; changes: combine-lowered
; has: v_bfe_u32
define i32 @byte_of_a_quotient(i32 %a) {
  %quotient = sdiv i32 %a, 4
  %r = and i32 %quotient, 255
  ret i32 %r
}
