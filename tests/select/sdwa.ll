; Bytes and halves are read and written in place.
; processors: gfx803 gfx900 gfx1030

; has: src0_sel:BYTE_1
; has: sext(
; lacks: v_bfe
define float @signed_byte(i32 %x) {
  %shifted = lshr i32 %x, 8
  %byte = trunc i32 %shifted to i8
  %r = sitofp i8 %byte to float
  ret float %r
}

; has: src0_sel:WORD_1
; lacks: v_lshrrev
define float @high_half(<2 x half> %x) {
  %half = extractelement <2 x half> %x, i32 1
  %r = fpext half %half to float
  ret float %r
}

; has: dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE
; lacks: v_perm
; lacks: v_pack
define <2 x half> @packed(<2 x float> %x) {
  %r = fptrunc <2 x float> %x to <2 x half>
  ret <2 x half> %r
}

; One reader cannot take the byte in place, so the extraction stays for both.
; lacks: sdwa
define i32 @shared(i32 %x, i32 %y) {
  %byte = lshr i32 %x, 24
  %product = mul i32 %byte, %y
  %r = xor i32 %product, %byte
  ret i32 %r
}
