; Extracting, inserting and rearranging bits.

; has: v_bfe_u32 v0, v0, 5, 7
define i32 @bfe(i32 %a) {
  %s = lshr i32 %a, 5
  %r = and i32 %s, 127
  ret i32 %r
}

; lacks: v_bfe
define i32 @bfe_not_for_a_mask_with_a_gap(i32 %a) {
  %s = lshr i32 %a, 5
  %r = and i32 %s, 125
  ret i32 %r
}

; has: v_bfe_i32 v0, v0, 4, 8
define i32 @signed_bfe(i32 %a) {
  %s = shl i32 %a, 20
  %r = ashr i32 %s, 24
  ret i32 %r
}

; lacks: v_bfe
define i32 @signed_bfe_not_when_zeros_come_in(i32 %a) {
  %s = shl i32 %a, 24
  %r = ashr i32 %s, 20
  ret i32 %r
}

; once: v_bfi_b32 v0, v0, v1, v2
define i32 @bfi(i32 %a, i32 %b, i32 %c) {
  %n = xor i32 %a, -1
  %x = and i32 %a, %b
  %y = and i32 %n, %c
  %r = or i32 %x, %y
  ret i32 %r
}

; lacks: v_bfi
define i32 @bfi_not_for_overlapping_masks(i32 %a, i32 %b) {
  %x = and i32 %a, 511
  %y = and i32 %b, -256
  %r = or i32 %x, %y
  ret i32 %r
}

; has: v_bfm_b32
define i32 @bfm(i32 %a, i32 %b) {
  %p = shl i32 1, %a
  %m = add i32 %p, -1
  %r = shl i32 %m, %b
  ret i32 %r
}

; lacks: v_bfm
define i32 @bfm_not_for_another_constant(i32 %a, i32 %b) {
  %p = shl i32 1, %a
  %m = add i32 %p, -2
  %r = shl i32 %m, %b
  ret i32 %r
}

; has: v_alignbit_b32
define i32 @rotate(i32 %a, i32 %b) {
  %x = shl i32 %a, 7
  %y = lshr i32 %b, 25
  %r = or i32 %x, %y
  ret i32 %r
}

; lacks: v_alignbit
define i32 @rotate_not_with_a_gap(i32 %a, i32 %b) {
  %x = shl i32 %a, 7
  %y = lshr i32 %b, 26
  %r = or i32 %x, %y
  ret i32 %r
}

; once: v_perm_b32
define i32 @perm(i32 %a) {
  %r = call i32 @llvm.bswap.i32(i32 %a)
  ret i32 %r
}

; lacks: v_
define <2 x i16> @perm_not_for_halves_in_place(<2 x i16> %a) {
  %x = extractelement <2 x i16> %a, i32 1
  %r = insertelement <2 x i16> %a, i16 %x, i32 1
  ret <2 x i16> %r
}

; has: v_cvt_f32_ubyte2
; lacks: v_bfe
define float @ubyte2(i32 %a) {
  %s = lshr i32 %a, 16
  %m = and i32 %s, 255
  %r = uitofp i32 %m to float
  ret float %r
}

; lacks: ubyte1
; lacks: ubyte2
; has: v_lshrrev_b32_e32 v0, 12, v0
define float @ubyte_not_across_bytes(i32 %a) {
  %s = lshr i32 %a, 12
  %m = and i32 %s, 255
  %r = uitofp i32 %m to float
  ret float %r
}

; once: v_perm_b32
; lacks: v_and
; lacks: v_lsh
define i32 @bytes_of_two_dwords(i32 %a, i32 %b) {
  %down = lshr i32 %a, 8
  %first = and i32 %down, 255
  %up = shl i32 %b, 8
  %third = and i32 %up, 16711680
  %r = or i32 %first, %third
  ret i32 %r
}

; lacks: v_perm_b32
define i32 @bytes_not_after_a_shift_by_part_of_one(i32 %a, i32 %b) {
  %down = lshr i32 %a, 4
  %first = and i32 %down, 255
  %up = shl i32 %b, 8
  %third = and i32 %up, 1044480
  %r = or i32 %first, %third
  ret i32 %r
}

; once: v_alignbit_b32
define i32 @rotate_left(i32 %a, i32 %by) {
  %r = call i32 @llvm.fshl.i32(i32 %a, i32 %a, i32 %by)
  ret i32 %r
}
