; Operands that fold into their readers.

; passes: remove-dead-code
; changes: fold-dpp
; lacks: v_mov_b32
define i32 @move_across_lanes(i32 %a, i32 %b) {
  %m = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %a, i32 273, i32 15, i32 15, i1 true)
  %r = add i32 %b, %m
  ret i32 %r
}

; keeps: fold-dpp
define i32 @lanes_that_keep_an_old_value(i32 %a, i32 %b, i32 %c) {
  %m = call i32 @llvm.amdgcn.update.dpp.i32(i32 %c, i32 %a, i32 273, i32 15, i32 15, i1 false)
  %r = add i32 %b, %m
  ret i32 %r
}

; processors: gfx900
; passes: remove-dead-code
; changes: fold-sdwa
; lacks: v_lshrrev
define i32 @top_byte(i32 %a, i32 %b) {
  %byte = lshr i32 %a, 24
  %r = xor i32 %byte, %b
  ret i32 %r
}

; keeps: fold-sdwa
define i32 @without_sdwa(i32 %a, i32 %b) {
  %byte = lshr i32 %a, 24
  %r = xor i32 %byte, %b
  ret i32 %r
}
