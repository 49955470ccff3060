; A callable function divides rightly in the mode of each kernel that reaches it.

define internal void @divide(ptr addrspace(1) %out, ptr addrspace(1) %in) noinline "denormal-fp-math"="dynamic,dynamic" {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr [2 x float], ptr addrspace(1) %in, i32 %lane
  %pair = load <2 x float>, ptr addrspace(1) %from
  %n = extractelement <2 x float> %pair, i32 0
  %d = extractelement <2 x float> %pair, i32 1
  %q = fdiv float %n, %d
  %to = getelementptr float, ptr addrspace(1) %out, i32 %lane
  store float %q, ptr addrspace(1) %to
  ret void
}

; launch: 3
; out: f32 0x002aaaab 0x3eaaaaab 0x0a2aaaab
; in: f32 0x00800000 3  0x00800000 0x01400000  0x0b000000 3
define amdgpu_kernel void @keeping(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  call void @divide(ptr addrspace(1) %out, ptr addrspace(1) %in)
  ret void
}

; launch: 3
; out: f32 0 0x3eaaaaab 0x0a2aaaab
; in: f32 0x00800000 3  0x00800000 0x01400000  0x0b000000 3
define amdgpu_kernel void @flushing(ptr addrspace(1) %out, ptr addrspace(1) %in) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  call void @divide(ptr addrspace(1) %out, ptr addrspace(1) %in)
  ret void
}
