; Before gfx10 a VALU instruction reads one scalar, and its 64-bit form takes no literal.
; processors: gfx900 gfx942 gfx1100 gfx908

; launch: 3
; value: i32 70
; value: i32 1
; out: i32 0 70 2
define amdgpu_kernel void @writelane_of_two_scalars(i32 %x, i32 %which, ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %r = call i32 @llvm.amdgcn.writelane.i32(i32 %x, i32 %which, i32 %lane)
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  store i32 %r, ptr addrspace(1) %to
  ret void
}

; launch: 3
; in: f32 -1 0.25 1
; out: f32 0 0.5 1
define amdgpu_kernel void @clamped_literal(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr float, ptr addrspace(1) %in, i32 %lane
  %x = load float, ptr addrspace(1) %from
  %sum = fadd float %x, 0.25
  %low = call float @llvm.maximumnum.f32(float %sum, float 0.0)
  %r = call float @llvm.minimumnum.f32(float %low, float 1.0)
  %to = getelementptr float, ptr addrspace(1) %out, i32 %lane
  store float %r, ptr addrspace(1) %to
  ret void
}
