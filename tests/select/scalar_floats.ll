; Uniform floats stay in the scalar unit where it has them.
; processors: gfx1150 gfx1200

; has: s_mul_f32
; has: s_cvt_i32_f32
; lacks: v_mul
define amdgpu_kernel void @product(ptr addrspace(1) %out, float %a, float %b) {
  %p = fmul float %a, %b
  %r = fptosi float %p to i32
  store i32 %r, ptr addrspace(1) %out
  ret void
}
