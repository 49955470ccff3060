; What lets loads overlap, and the packed arithmetic of attention kernels.
; processors: gfx950

; The second batch stays in flight.
; has: s_waitcnt vmcnt(1)
; lacks: s_waitcnt vmcnt(0)
define amdgpu_kernel void @marks(ptr addrspace(1) %in, ptr addrspace(3) %first, ptr addrspace(3) %second) {
  call void @llvm.amdgcn.global.load.async.lds(ptr addrspace(1) %in, ptr addrspace(3) %first, i32 4, i32 0, i32 0)
  call void @llvm.amdgcn.asyncmark()
  call void @llvm.amdgcn.global.load.async.lds(ptr addrspace(1) %in, ptr addrspace(3) %second, i32 4, i32 0, i32 0)
  call void @llvm.amdgcn.asyncmark()
  call void @llvm.amdgcn.wait.asyncmark(i16 1)
  %x = load i32, ptr addrspace(3) %first
  store i32 %x, ptr addrspace(1) %in
  ret void
}

; lacks: vmcnt
!0 = !{!1}
!1 = !{!"fetches", !2}
!2 = !{!"domain"}
define amdgpu_kernel void @scopes(ptr addrspace(1) %in, ptr addrspace(3) %first, ptr addrspace(3) %second) {
  call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %in, ptr addrspace(3) %first, i32 4, i32 0, i32 0), !alias.scope !0
  %x = load i32, ptr addrspace(3) %second, !noalias !0
  store i32 %x, ptr addrspace(1) %in
  ret void
}

; No store of a float can change an integer, so the load is scalar.
; lacks: global_load
!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
define amdgpu_kernel void @types(ptr addrspace(1) %out, ptr addrspace(1) %indices) {
  store float 1.0, ptr addrspace(1) %out, !tbaa !4
  %index = load i32, ptr addrspace(1) %indices, !tbaa !3
  %to = getelementptr float, ptr addrspace(1) %out, i32 %index
  store float 2.0, ptr addrspace(1) %to, !tbaa !4
  ret void
}

; once: global_load_dwordx2
; once: global_store_dwordx2
!0 = !{!1}
!1 = !{!"sources", !2}
!2 = !{!"domain"}
define void @raised(ptr addrspace(1) %to, ptr addrspace(1) %from) {
  %a = load i32, ptr addrspace(1) %from, !alias.scope !0
  store i32 %a, ptr addrspace(1) %to, !noalias !0
  %from.next = getelementptr inbounds i32, ptr addrspace(1) %from, i64 1
  %to.next = getelementptr inbounds i32, ptr addrspace(1) %to, i64 1
  %b = load i32, ptr addrspace(1) %from.next, !alias.scope !0
  store i32 %b, ptr addrspace(1) %to.next, !noalias !0
  ret void
}

; once: v_cvt_pk_bf16_f32
; lacks: v_perm
define <2 x bfloat> @narrowed_together(<2 x float> %x) {
  %r = fptrunc <2 x float> %x to <2 x bfloat>
  ret <2 x bfloat> %r
}

; once: v_max_f32
define float @masked_maximum(float %a, float %b, i1 %is.seen) {
  %product = fmul float %a, %b
  %sum = fadd float %a, %b
  %masked = select i1 %is.seen, float %product, float 0xFFF0000000000000
  %r = call float @llvm.maxnum.f32(float %masked, float %sum)
  ret float %r
}

; has: s_set_gpr_idx_on
; lacks: v_cndmask
define float @uniform_index(<16 x float> %array, i32 inreg %index) {
  %r = extractelement <16 x float> %array, i32 %index
  ret float %r
}

; Of two neighbours, one may read what is being fetched.
; has: s_waitcnt vmcnt(0)
!0 = !{!1}
!1 = !{!"fetches", !2}
!2 = !{!"domain"}
define amdgpu_kernel void @one_of_a_pair(ptr addrspace(1) %in, ptr addrspace(3) %first, ptr addrspace(3) %second) {
  call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %in, ptr addrspace(3) %first, i32 4, i32 0, i32 0), !alias.scope !0
  %far = getelementptr i32, ptr addrspace(3) %second, i32 64
  %x = load i32, ptr addrspace(3) %second, !noalias !0
  %y = load i32, ptr addrspace(3) %far
  %sum = add i32 %x, %y
  store i32 %sum, ptr addrspace(1) %in
  ret void
}

; A declared scope may say nothing of an earlier trip's fetch.
; has: s_waitcnt vmcnt(0)
!0 = !{!1}
!1 = !{!"fetches", !2}
!2 = !{!"domain"}
define amdgpu_kernel void @declared_scopes(ptr addrspace(1) %in, ptr addrspace(3) %first, ptr addrspace(3) %second) {
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %in, ptr addrspace(3) %first, i32 4, i32 0, i32 0), !alias.scope !0
  %x = load i32, ptr addrspace(3) %second, !noalias !0
  store i32 %x, ptr addrspace(1) %in
  ret void
}

; The vector does not fit the registers that this occupancy leaves.
; processors: gfx900
; lacks: s_set_gpr_idx_on
define amdgpu_kernel void @too_long_to_index(ptr addrspace(1) %p, i32 %index) "amdgpu-waves-per-eu"="10" {
  %array = load volatile <32 x i32>, ptr addrspace(1) %p
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %changed = insertelement <32 x i32> %array, i32 %lane, i32 1
  %r = extractelement <32 x i32> %changed, i32 %index
  store i32 %r, ptr addrspace(1) %p
  ret void
}
