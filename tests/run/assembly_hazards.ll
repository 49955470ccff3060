; processors: gfx90a gfx942 gfx1100

; The author of a statement cannot know what the compiler puts next to it. The simulator reports a
; hazard across its edges.

; launch: 2
; in: f32 1.0 3.0
; out: f32 3.0 9.0
define amdgpu_kernel void @after_a_transcendental(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr float, ptr addrspace(1) %in, i32 %lane
  %x = load float, ptr addrspace(1) %from
  %power = call float asm "v_exp_f32 $0, $1", "=v,v"(float %x)
  %sum = fadd float %power, 1.0
  %to = getelementptr float, ptr addrspace(1) %out, i32 %lane
  store float %sum, ptr addrspace(1) %to
  ret void
}
