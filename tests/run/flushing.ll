; Denormals are flushed also on gfx8, whose minimum and maximum keep them.

; launch: 1
; in: i32 1 0x80000002 0 0x80000000
; out: i32 0 0 0x80000000 0x8000 0 0x80000000
define amdgpu_kernel void @flushes(ptr addrspace(1) %in, ptr addrspace(1) %out) "denormal-fp-math"="preserve-sign,preserve-sign" {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr <4 x i32>, ptr addrspace(1) %in, i32 %lane
  %v = load <2 x float>, ptr addrspace(1) %at
  %tiny = extractelement <2 x float> %v, i32 0
  %negative = extractelement <2 x float> %v, i32 1
  %wide = bitcast <2 x float> %v to double
  %bits = bitcast float %tiny to i32
  %low = trunc i32 %bits to i16
  %signed = or i16 %low, -32768
  %narrow = bitcast i16 %signed to half
  %r0 = call float @llvm.canonicalize.f32(float %tiny)
  %greater = call nnan float @llvm.maxnum.f32(float %tiny, float -1.0)
  %r1 = call float @llvm.canonicalize.f32(float %greater)
  %r2 = call float @llvm.minimum.f32(float %negative, float 1.0)
  %r3 = call half @llvm.canonicalize.f16(half %narrow)
  %r4 = call double @llvm.canonicalize.f64(double %wide)
  %out1 = getelementptr i32, ptr addrspace(1) %out, i32 1
  %out2 = getelementptr i32, ptr addrspace(1) %out, i32 2
  %out3 = getelementptr i32, ptr addrspace(1) %out, i32 3
  %out4 = getelementptr i32, ptr addrspace(1) %out, i32 4
  store float %r0, ptr addrspace(1) %out
  store float %r1, ptr addrspace(1) %out1
  store float %r2, ptr addrspace(1) %out2
  store half %r3, ptr addrspace(1) %out3
  store double %r4, ptr addrspace(1) %out4
  ret void
}

define internal float @greater(float %a, float %b) noinline "denormal-fp-math-f32"="dynamic,dynamic" {
  %greater = call nnan float @llvm.maxnum.f32(float %a, float %b)
  %r = call float @llvm.canonicalize.f32(float %greater)
  ret float %r
}

; launch: 1
; out: f32 0x00000000
; value: f32 0x00000005
; value: f32 0.0
define amdgpu_kernel void @maximum_in_a_callee(ptr addrspace(1) %out, float %x, float %y) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  %r = call float @greater(float %x, float %y)
  store float %r, ptr addrspace(1) %out
  ret void
}
