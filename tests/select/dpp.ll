; A move across lanes folds into its one user, but never into a reversed instruction.

; has: v_add_nc_u32_dpp
; lacks: v_mov_b32_dpp
define i32 @folds(i32 %a, i32 %b) {
  %m = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %a, i32 273, i32 15, i32 15, i1 true)
  %r = add i32 %b, %m
  ret i32 %r
}

; has: v_mov_b32_dpp
; lacks: rev_nc_u32_dpp
define i32 @not_into_a_reversed_subtraction(i32 %a, i32 %b) {
  %m = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %a, i32 273, i32 15, i32 15, i1 true)
  %r = sub i32 %b, %m
  ret i32 %r
}

; has: v_mov_b32_dpp
; lacks: rev_b32_dpp
define i32 @not_into_a_reversed_shift(i32 %a, i32 %b) {
  %m = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %a, i32 273, i32 15, i32 15, i1 true)
  %r = shl i32 %b, %m
  ret i32 %r
}

; has: v_mov_b32_dpp
define i32 @not_when_lanes_keep_an_old_value(i32 %a, i32 %b, i32 %c) {
  %m = call i32 @llvm.amdgcn.update.dpp.i32(i32 %c, i32 %a, i32 273, i32 15, i32 15, i1 false)
  %r = add i32 %b, %m
  ret i32 %r
}
