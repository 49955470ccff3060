; Fusion, and the modifiers of sources and results.

; has: v_fma
; lacks: v_mul
define float @fma(float %a, float %b, float %c) {
  %p = fmul contract float %a, %b
  %r = fadd contract float %p, %c
  ret float %r
}

; lacks: v_fma
define float @fma_not_without_contract(float %a, float %b, float %c) {
  %p = fmul contract float %a, %b
  %r = fadd float %p, %c
  ret float %r
}

; has: v_fma_mix_f32
; lacks: v_cvt
define float @fma_mix(half %a, float %b, float %c) {
  %w = fpext half %a to float
  %r = call float @llvm.fma.f32(float %w, float %b, float %c)
  ret float %r
}

; has: v_add_f32
define float @fma_mix_not_for_a_rounded_product(half %a, float %b, float %c) {
  %w = fpext half %a to float
  %p = fmul float %w, %b
  %r = fadd float %p, %c
  ret float %r
}

; has: -|v0|
; lacks: v_or
; lacks: v_xor
define float @neg_and_abs(float %a, float %b) {
  %m = call float @llvm.fabs.f32(float %a)
  %n = fneg float %m
  %r = fmul float %n, %b
  ret float %r
}

; has: v_xor_b32
define float @neg_not_of_a_half_in_a_float(float %a, float %b) {
  %h = bitcast float %a to <2 x half>
  %n = fneg <2 x half> %h
  %f = bitcast <2 x half> %n to float
  %r = fmul float %f, %b
  ret float %r
}

; has: v_add_f32_e64 v0, v0, v1 clamp
; lacks: v_max
define float @clamp(float %a, float %b) {
  %s = fadd float %a, %b
  %t = call float @llvm.maxnum.f32(float %s, float 0.0)
  %r = call float @llvm.minnum.f32(float %t, float 1.0)
  ret float %r
}

; has: v_max_f32_e64
define float @clamp_not_on_a_shared_sum(float %a, float %b) {
  %s = fadd float %a, %b
  %t = call float @llvm.maxnum.f32(float %s, float 0.0)
  %u = call float @llvm.minnum.f32(float %t, float 1.0)
  %r = fmul float %u, %s
  ret float %r
}

; has: v_mul_f32_e32 v0, -4.0, v0
define float @inline_constant(float %a) {
  %r = fmul float %a, -4.0
  ret float %r
}

; has: v_mul_f32_e32 v0, 0x40400000, v0
define float @literal_constant(float %a) {
  %r = fmul float %a, 3.0
  ret float %r
}

; has: v0.h
; lacks: v_lshr
define half @high_half(<2 x half> %a) {
  %l = extractelement <2 x half> %a, i32 0
  %h = extractelement <2 x half> %a, i32 1
  %r = fadd half %l, %h
  ret half %r
}

; has: v_lshrrev_b32
; lacks: .h
define half @high_half_not_from_another_shift(i32 %a, half %b) {
  %s = lshr i32 %a, 8
  %t = trunc i32 %s to i16
  %h = bitcast i16 %t to half
  %r = fadd half %h, %b
  ret half %r
}

; once: v_pk_add_f16
; has: neg_hi
define <2 x half> @packed_halves(<2 x half> %a, <2 x half> %b) {
  %r = fsub <2 x half> %a, %b
  ret <2 x half> %r
}

; has: op_sel_hi
; lacks: v_perm
define <2 x half> @packed_splat(<2 x half> %a, <2 x half> %b) {
  %s = shufflevector <2 x half> %b, <2 x half> poison, <2 x i32> zeroinitializer
  %r = fmul <2 x half> %a, %s
  ret <2 x half> %r
}

; once: v_pk_add_u16
define <2 x i16> @packed_integers(<2 x i16> %a, <2 x i16> %b) {
  %r = add <2 x i16> %a, %b
  ret <2 x i16> %r
}

; lacks: v_pk_
define <2 x i8> @packed_not_for_bytes(<2 x i8> %a, <2 x i8> %b) {
  %r = add <2 x i8> %a, %b
  ret <2 x i8> %r
}

; has: mul:2
define float @omod(float %a, float %b) "amdgpu-ieee"="false" "denormal-fp-math-f32"="preserve-sign" {
  %s = fadd float %a, %b
  %r = fmul nsz float %s, 2.0
  ret float %r
}

; lacks: mul:2
define float @omod_not_in_ieee_mode(float %a, float %b) "denormal-fp-math-f32"="preserve-sign" {
  %s = fadd float %a, %b
  %r = fmul nsz float %s, 2.0
  ret float %r
}

; has: v_sub_f32_e32
define float @short_encoding(float %a, float %b) {
  %r = fsub float %a, %b
  ret float %r
}

; has: v_add_f32_e64
define float @short_encoding_not_with_two_scalars(float inreg %a, float inreg %b) {
  %r = fadd float %a, %b
  ret float %r
}

; has: v_fma_mix_f32 v0, v0, -2.0, v1 op_sel_hi:[1,1,0]
define float @mixed_inline_constant_is_a_half(half %a, float %b) {
  %wide = fpext half %a to float
  %r = call float @llvm.fma.f32(float %wide, float -2.0, float %b)
  ret float %r
}

; has: v_fma_mix_f32 v0, v0, s
define float @other_mixed_constant_is_in_a_register(half %a, float %b) {
  %wide = fpext half %a to float
  %r = call float @llvm.fma.f32(float %wide, float 3.0, float %b)
  ret float %r
}

; once: v_rsq_f32
; lacks: v_rcp
define float @reciprocal_root(float %a) {
  %root = call contract float @llvm.sqrt.f32(float %a), !fpmath !{float 3.0}
  %r = fdiv contract float 1.0, %root, !fpmath !{float 2.5}
  ret float %r
}

; lacks: v_rsq_f32
define float @reciprocal_root_not_when_the_quotient_is_exact(float %a) {
  %root = call contract float @llvm.sqrt.f32(float %a), !fpmath !{float 3.0}
  %r = fdiv contract float 1.0, %root
  ret float %r
}
