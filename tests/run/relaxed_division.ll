; Quotients that may be a little off, on operands for which they are exact, denormals included.

; launch: 6
; in: f32 4 0x00000002 0x00800000 0 0x80000000 0x7f800000
; out: f32 0.5 0x64800000 0x5f000000 0x7f800000 0xff800000 0
define amdgpu_kernel void @reciprocal_root(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr float, ptr addrspace(1) %in, i32 %lane
  %x = load float, ptr addrspace(1) %from
  %root = call contract float @llvm.sqrt.f32(float %x), !fpmath !0
  %r = fdiv contract float 1.0, %root, !fpmath !0
  %to = getelementptr float, ptr addrspace(1) %out, i32 %lane
  store float %r, ptr addrspace(1) %to
  ret void
}

; launch: 6
; in: f32 -4 0x7f000000 0x00400000 0 0x80000000 0x7f800000
; out: f32 -0.1875 0x00300000 0x7ec00000 0x7f800000 0xff800000 0
define amdgpu_kernel void @constant_numerator(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr float, ptr addrspace(1) %in, i32 %lane
  %x = load float, ptr addrspace(1) %from
  %r = fdiv float 0.75, %x, !fpmath !0
  %to = getelementptr float, ptr addrspace(1) %out, i32 %lane
  store float %r, ptr addrspace(1) %to
  ret void
}

!0 = !{float 2.5}
