; launch: 1
; out: i16 -3 -100 40000
; in: f32 -3 -100.5 40000
define amdgpu_kernel void @negative_floats_wrap(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %floats = load <3 x float>, ptr addrspace(1) %in, align 4
  %halves = fptoui <3 x float> %floats to <3 x i16>
  store <3 x i16> %halves, ptr addrspace(1) %out, align 2
  ret void
}

; The sine of -2^-30 is -2^-30 to within a thousandth, and that of -0 is -0.
; launch: 1
; out: i32 -1024 0x80000000
; in: f32 0xb0800000 0x80000000
define amdgpu_kernel void @sine_of_small_negatives(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %angles = load <2 x float>, ptr addrspace(1) %in
  %sines = call <2 x float> @llvm.sin.v2f32(<2 x float> %angles)
  %small = extractelement <2 x float> %sines, i32 0
  %scaled = fmul float %small, 0x4270000000000000
  %rounded = call i32 @llvm.lrint.i32.f32(float %scaled)
  %bits = bitcast <2 x float> %sines to <2 x i32>
  %both = insertelement <2 x i32> %bits, i32 %rounded, i32 0
  store <2 x i32> %both, ptr addrspace(1) %out
  ret void
}
