; processors: gfx900
; A load that follows something which shows other waves' writes is neither scalar nor moved up.

; once: global_load_dword
define amdgpu_kernel void @after_a_failed_exchange(ptr addrspace(1) noalias %flag, ptr addrspace(1) %data, ptr addrspace(1) noalias %out) {
  %old = cmpxchg ptr addrspace(1) %flag, i32 1, i32 2 syncscope("agent") monotonic acquire
  %value = load i32, ptr addrspace(1) %data
  store i32 %value, ptr addrspace(1) %out
  ret void
}

; once: global_load_dword
define amdgpu_kernel void @after_an_invalidation(ptr addrspace(1) %data, ptr addrspace(1) noalias %out) {
  call void @llvm.amdgcn.buffer.wbinvl1()
  %value = load i32, ptr addrspace(1) %data
  store i32 %value, ptr addrspace(1) %out
  ret void
}

; once: global_load_dword
define amdgpu_kernel void @after_a_pointer_is_stored_to_a_buffer(ptr addrspace(1) %data, <4 x i32> %buffer, ptr addrspace(1) noalias %out) {
  call void @llvm.amdgcn.raw.buffer.store.p1(ptr addrspace(1) %out, <4 x i32> %buffer, i32 0, i32 0, i32 0)
  %value = load i32, ptr addrspace(1) %data
  store i32 %value, ptr addrspace(1) %out
  ret void
}
