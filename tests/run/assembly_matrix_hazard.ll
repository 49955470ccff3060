; processors: gfx90a gfx942

; The store must wait for a matrix instruction that only the assembly text shows.
; launch: 64
; out: f32 7.0 7.0 7.0 7.0
define amdgpu_kernel void @after_a_matrix_product(ptr addrspace(1) %out) {
  %sum = call <4 x float> asm "v_mfma_f32_4x4x1f32 $0, $1, $2, $0", "=a,v,v,0"(float 2.0, float 3.0, <4 x float> splat (float 1.0))
  store <4 x float> %sum, ptr addrspace(1) %out
  ret void
}
