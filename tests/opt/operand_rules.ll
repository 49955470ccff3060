; Operands that encode, but that the hardware gets wrong.

; The first half of the wave must not overwrite the scalar that the second reads.
; processors: gfx1100,+wavefrontsize64
; changes: obey-operand-rules
define i32 @mask_beside_a_scalar(i32 inreg %a, i32 %b) {
  %c = icmp eq i32 %a, %b
  %r = select i1 %c, i32 5, i32 %b
  ret i32 %r
}

; keeps: obey-operand-rules
define i32 @wave32(i32 inreg %a, i32 %b) {
  %c = icmp eq i32 %a, %b
  %r = select i1 %c, i32 5, i32 %b
  ret i32 %r
}
