; Operands of packed arithmetic: swapped, repeated, negated and constant, and an odd last element.

; launch: 1
; in: f32 1 2 3 4
; value: f32 10
; out: f32 25 14 49
define amdgpu_kernel void @mixed_sources(ptr addrspace(1) %in, float %scale, ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr <4 x float>, ptr addrspace(1) %in, i32 %lane
  %v = load <4 x float>, ptr addrspace(1) %from
  %swapped = shufflevector <4 x float> %v, <4 x float> poison, <3 x i32> <i32 1, i32 0, i32 3>
  %repeated = shufflevector <4 x float> %v, <4 x float> poison, <3 x i32> <i32 2, i32 2, i32 2>
  %negated = fneg <4 x float> %v
  %mixed = shufflevector <4 x float> %v, <4 x float> %negated, <3 x i32> <i32 0, i32 1, i32 6>
  %one = insertelement <3 x float> poison, float %scale, i32 0
  %scales = shufflevector <3 x float> %one, <3 x float> poison, <3 x i32> zeroinitializer
  %doubled = fmul <3 x float> %repeated, splat (float 2.0)
  %sum = call <3 x float> @llvm.fma.v3f32(<3 x float> %swapped, <3 x float> %scales, <3 x float> %doubled)
  %r = fsub <3 x float> %sum, %mixed
  store <3 x float> %r, ptr addrspace(1) %out, align 4
  ret void
}

; One half of each constant could be an inline constant.
; launch: 1
; in: f32 1 2 3 4
; out: f32 1 9 4 4
define amdgpu_kernel void @uneven_constants(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr <4 x float>, ptr addrspace(1) %in, i32 %lane
  %v = load <4 x float>, ptr addrspace(1) %from
  %r = fadd <4 x float> %v, <float 0.0, float 7.0, float 1.0, float 0.0>
  store <4 x float> %r, ptr addrspace(1) %out, align 4
  ret void
}
