; A move across lanes whose one user has a 64-bit result. Neighbouring lanes swap their values.
; processors: gfx900 gfx90a gfx942 gfx950 gfx1100 gfx1200

; launch: 2
; in: i32 3 0x80000000
; out: f64 2147483648.0 3.0
define amdgpu_kernel void @unsigned_to_double(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %lane
  %own = load i32, ptr addrspace(1) %from
  %other = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %own, i32 177, i32 15, i32 15, i1 true)
  %wide = uitofp i32 %other to double
  %to = getelementptr double, ptr addrspace(1) %out, i32 %lane
  store double %wide, ptr addrspace(1) %to
  ret void
}

; launch: 2
; in: i32 3 -5
; out: f64 -5.0 3.0
define amdgpu_kernel void @signed_to_double(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %lane
  %own = load i32, ptr addrspace(1) %from
  %other = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %own, i32 177, i32 15, i32 15, i1 true)
  %wide = sitofp i32 %other to double
  %to = getelementptr double, ptr addrspace(1) %out, i32 %lane
  store double %wide, ptr addrspace(1) %to
  ret void
}

; launch: 2
; in: f32 0.5 -2.0
; out: f64 -2.0 0.5
define amdgpu_kernel void @float_to_double(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %lane
  %own = load i32, ptr addrspace(1) %from
  %other = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %own, i32 177, i32 15, i32 15, i1 true)
  %float = bitcast i32 %other to float
  %wide = fpext float %float to double
  %to = getelementptr double, ptr addrspace(1) %out, i32 %lane
  store double %wide, ptr addrspace(1) %to
  ret void
}
