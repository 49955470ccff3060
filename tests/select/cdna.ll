; MFMA controls reach their fields.
; processors: gfx950

; has: op_sel:[1,0,0] op_sel_hi:[0,1,0] cbsz:1
define <4 x float> @scaled(<8 x i32> %a, <8 x i32> %b, <4 x float> %c, i32 %s, i32 %t) {
  %r = call <4 x float> @llvm.amdgcn.mfma.scale.f32.16x16x128.f8f6f4.v8i32.v8i32(<8 x i32> %a, <8 x i32> %b, <4 x float> %c, i32 1, i32 0, i32 1, i32 %s, i32 2, i32 %t)
  ret <4 x float> %r
}

; has: v_smfmac_f32_16x16x32_f16
; has: cbsz:1 abid:2
define <4 x float> @sparse(<4 x half> %a, <8 x half> %b, <4 x float> %c, i32 %i) {
  %r = call <4 x float> @llvm.amdgcn.smfmac.f32.16x16x32.f16(<4 x half> %a, <8 x half> %b, <4 x float> %c, i32 %i, i32 1, i32 2)
  ret <4 x float> %r
}

; has: neg:[1,0,0]
define <4 x double> @doubles(double %a, double %b, <4 x double> %c) {
  %r = call <4 x double> @llvm.amdgcn.mfma.f64.16x16x4f64(double %a, double %b, <4 x double> %c, i32 0, i32 0, i32 1)
  ret <4 x double> %r
}

; has: v_permlane32_swap_b32
define i32 @only_the_second_result(i32 %a, i32 %b) {
  %r = call { i32, i32 } @llvm.amdgcn.permlane32.swap(i32 %a, i32 %b, i1 true, i1 false)
  %x = extractvalue { i32, i32 } %r, 1
  ret i32 %x
}

; The wave's LDS address goes through M0, and the data is awaited before it is read.
; has: s_mov_b32 m0
; has: global_load_lds_dword
; has: vmcnt(0)
define amdgpu_kernel void @into_lds(ptr addrspace(1) %from, ptr addrspace(3) %to) {
  call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %from, ptr addrspace(3) %to, i32 4, i32 0, i32 0)
  %v = load i32, ptr addrspace(3) %to
  store i32 %v, ptr addrspace(1) %from
  ret void
}

; Only 32-bit encodings have literals here.
; has: v_and_b32_e32 v0, 0x12345, v0
define i32 @literal(i32 %a) {
  %r = and i32 %a, 74565
  ret i32 %r
}

; has: v_pk_fma_f32
; lacks: v_mov
define <2 x float> @float_pairs(<2 x float> %a, <2 x float> %b) {
  %r = call <2 x float> @llvm.fma.v2f32(<2 x float> %a, <2 x float> %b, <2 x float> splat (float 1.0))
  ret <2 x float> %r
}

; A factor that several packed operations share is not copied into both halves of its pair.
; lacks: v_mov_b32
define <4 x float> @shared_factor(<4 x float> %a, float %x) {
  %factor = call float @llvm.amdgcn.exp2.f32(float %x)
  %first = insertelement <4 x float> poison, float %factor, i32 0
  %all = shufflevector <4 x float> %first, <4 x float> poison, <4 x i32> zeroinitializer
  %r = fmul <4 x float> %a, %all
  ret <4 x float> %r
}

; A comparison that outlives a division leaves VCC to it.
; lacks: vcc_lo
define float @vcc_for_the_division(float %a, float %b, i32 %c) {
  %test = icmp eq i32 %c, 7
  %divisor = select i1 %test, float %b, float 3.0
  %quotient = fdiv float %a, %divisor
  %r = select i1 %test, float %quotient, float %a
  ret float %r
}

; changes: share-constants
; once: 0x9999999a
define double @one_constant_twice(double %a, double %b) {
  %x = fmul double %a, 1.1
  %y = fmul double %b, 1.1
  %r = fadd double %x, %y
  ret double %r
}
