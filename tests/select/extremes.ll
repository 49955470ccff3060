; Minimums, maximums and medians.

; has: v_min_i32
; lacks: v_cndmask
define i32 @min_from_select(i32 %a, i32 %b) {
  %l = icmp slt i32 %a, %b
  %r = select i1 %l, i32 %a, i32 %b
  ret i32 %r
}

; lacks: v_min
define i32 @min_not_for_another_arm(i32 %a, i32 %b, i32 %c) {
  %l = icmp slt i32 %a, %b
  %r = select i1 %l, i32 %a, i32 %c
  ret i32 %r
}

; has: v_min3_u32
define i32 @min3(i32 %a, i32 %b, i32 %c) {
  %t = call i32 @llvm.umin.i32(i32 %a, i32 %b)
  %r = call i32 @llvm.umin.i32(i32 %t, i32 %c)
  ret i32 %r
}

; lacks: v_min3
define i32 @min3_not_for_mixed_signs(i32 %a, i32 %b, i32 %c) {
  %t = call i32 @llvm.smin.i32(i32 %a, i32 %b)
  %r = call i32 @llvm.umin.i32(i32 %t, i32 %c)
  ret i32 %r
}

; has: v_med3_i32
define i32 @med3(i32 %a) {
  %t = call i32 @llvm.smax.i32(i32 %a, i32 -5)
  %r = call i32 @llvm.smin.i32(i32 %t, i32 9)
  ret i32 %r
}

; lacks: v_med3
define i32 @med3_not_for_crossed_bounds(i32 %a) {
  %t = call i32 @llvm.smax.i32(i32 %a, i32 -5)
  %r = call i32 @llvm.smin.i32(i32 %t, i32 -9)
  ret i32 %r
}

; has: v_max_f32
; lacks: v_cndmask
define float @float_max_from_select(float %a) {
  %l = fcmp ogt float %a, 2.0
  %r = select i1 %l, float %a, float 2.0
  ret float %r
}

; lacks: v_max_f32
define float @float_max_not_when_a_nan_is_chosen(float %a) {
  %l = fcmp ugt float %a, 2.0
  %r = select i1 %l, float %a, float 2.0
  ret float %r
}

; has: v_med3_f32
define float @float_med3(float %a) {
  %t = call float @llvm.maxnum.f32(float %a, float 2.0)
  %r = call float @llvm.minnum.f32(float %t, float 4.0)
  ret float %r
}

; lacks: v_med3
define float @float_med3_not_when_a_nan_gives_the_upper_bound(float %a) {
  %t = call float @llvm.minnum.f32(float %a, float 4.0)
  %r = call float @llvm.maxnum.f32(float %t, float 2.0)
  ret float %r
}

; once: v_pk_max_i16
define <2 x i16> @magnitudes_of_two_halves(<2 x i16> %a) {
  %r = call <2 x i16> @llvm.abs.v2i16(<2 x i16> %a, i1 false)
  ret <2 x i16> %r
}

; once: v_sad_u32
; lacks: v_add
define i32 @distance_added(i32 %a, i32 %b, i32 %c) {
  %larger = call i32 @llvm.umax.i32(i32 %a, i32 %b)
  %smaller = call i32 @llvm.umin.i32(i32 %b, i32 %a)
  %distance = sub i32 %larger, %smaller
  %r = add i32 %c, %distance
  ret i32 %r
}

; lacks: v_sad_u32
define i32 @distance_not_the_other_way_round(i32 %a, i32 %b) {
  %larger = call i32 @llvm.umax.i32(i32 %a, i32 %b)
  %smaller = call i32 @llvm.umin.i32(i32 %a, i32 %b)
  %r = sub i32 %smaller, %larger
  ret i32 %r
}
