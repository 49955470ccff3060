; Four-bit and six-bit floats, with their scales.
; processors: gfx950

; Byte 2 holds 1.5 and -6, and the scale is 4.
; launch: 1
; value: i32 0x11f32233
; out: f32 6 -24
define amdgpu_kernel void @widen(i32 %x, ptr addrspace(1) %out) {
  %r = call <2 x float> @llvm.amdgcn.cvt.scalef32.pk.f32.fp4(i32 %x, float 4.0, i32 2)
  store <2 x float> %r, ptr addrspace(1) %out
  ret void
}

; Exact values ignore the seed. The other three bytes stay.
; launch: 1
; value: i32 0x11223344
; out: i32 0x1122f344
define amdgpu_kernel void @narrow(i32 %old, ptr addrspace(1) %out) {
  %r = call i32 @llvm.amdgcn.cvt.scalef32.sr.pk.fp4.f32(i32 %old, <2 x float> <float 6.0, float -24.0>, i32 %old, float 4.0, i32 1)
  store i32 %r, ptr addrspace(1) %out
  ret void
}

; A is all 2 in fp4, scaled by 4. B is all 0.5 in fp8. Each result is 128 * 4 + 1.
; launch: 64
; out: f32 513 513 513 513
define amdgpu_kernel void @product(ptr addrspace(1) %out) {
  %r = call <4 x float> @llvm.amdgcn.mfma.scale.f32.16x16x128.f8f6f4.v4i32.v8i32(<4 x i32> splat (i32 1145324612), <8 x i32> splat (i32 808464432), <4 x float> splat (float 1.0), i32 4, i32 0, i32 0, i32 129, i32 0, i32 127)
  store <4 x float> %r, ptr addrspace(1) %out
  ret void
}

; The indices 0xd4 keep elements 0 and 1 of the first four, and 1 and 3 of the second. Each of
; the four lanes along the depth adds 1 * 1 + 2 * 2 + 3 * 32 + 4 * 128.
; launch: 64
; out: f32 2452 2452 2452 2452
define amdgpu_kernel void @sparse(ptr addrspace(1) %out) {
  %r = call <4 x float> @llvm.amdgcn.smfmac.f32.16x16x32.f16(<4 x half> <half 1.0, half 2.0, half 3.0, half 4.0>, <8 x half> <half 1.0, half 2.0, half 4.0, half 8.0, half 16.0, half 32.0, half 64.0, half 128.0>, <4 x float> zeroinitializer, i32 54272, i32 0, i32 1)
  store <4 x float> %r, ptr addrspace(1) %out
  ret void
}
