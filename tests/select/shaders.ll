; Interpolation, quads, exports and images.
; processors: gfx900

; The modifiers fold, and the halves are rounded toward zero.
; has: v_interp_p1ll_f16 v0, -|v0|, attr2.y high
; has: s_setreg
define amdgpu_ps float @modified(float %i, i32 inreg %primitives) {
  %magnitude = call float @llvm.fabs.f32(float %i)
  %negated = fneg float %magnitude
  %r = call float @llvm.amdgcn.interp.p1.f16(float %negated, i32 1, i32 2, i1 true, i32 %primitives)
  ret float %r
}

; has: dmask:0x4
; has: s_wqm_b64 exec, exec
define amdgpu_ps float @one_channel(<8 x i32> inreg %image, <4 x i32> inreg %sampler, float %u) {
  %texel = call <4 x float> @llvm.amdgcn.image.sample.1d.v4f32.f32(i32 15, float %u, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  %blue = extractelement <4 x float> %texel, i32 2
  ret float %blue
}

; A wave without lanes still makes its last export.
; has: exp null off, off, off, off done vm
define amdgpu_ps void @killed(float %x) {
  %lives = fcmp ogt float %x, 0.0
  call void @llvm.amdgcn.kill(i1 %lives)
  call void @llvm.amdgcn.exp.f32(i32 0, i32 1, float %x, float poison, float poison, float poison, i1 true, i1 true)
  ret void
}

; has: s_buffer_load_dwordx2
define amdgpu_vs float @uniform_constants(<4 x i32> inreg %buffer) {
  %a = call float @llvm.amdgcn.s.buffer.load.f32(<4 x i32> %buffer, i32 8, i32 0)
  %b = call float @llvm.amdgcn.s.buffer.load.f32(<4 x i32> %buffer, i32 12, i32 0)
  %r = fadd float %a, %b
  ret float %r
}

; has: SCRATCH_RSRC_DWORD1
define amdgpu_cs float @scratch(float %x) {
  %slot = alloca float, addrspace(5)
  store volatile float %x, ptr addrspace(5) %slot
  %r = load volatile float, ptr addrspace(5) %slot
  ret float %r
}

; A callee that kills is inlined, so that the shader's own mask knows of it.
; lacks: s_swappc
; has: exp null
define internal amdgpu_gfx void @discard(i1 %lives) noinline {
  call void @llvm.amdgcn.kill(i1 %lives)
  ret void
}
define amdgpu_ps void @kills_in_a_callee(float %x) {
  %lives = fcmp ogt float %x, 0.0
  call amdgpu_gfx void @discard(i1 %lives)
  call void @llvm.amdgcn.exp.f32(i32 0, i32 1, float %x, float poison, float poison, float poison, i1 true, i1 true)
  ret void
}

; A bit comes on the stack, and takes no register.
; has: buffer_load_dword
; lacks: , v1, vcc
define amdgpu_gfx float @bit_argument(i1 %holds, float %x) {
  %r = select i1 %holds, float %x, float 1.0
  ret float %r
}
