; Clamps at the edges of their range.

; launch: 3
; in: i32 0x7fffffff 0x40000000 5
; out: i32 0x7fffffff 0x7fffffff 10
define amdgpu_kernel void @unsigned_sum_of_31_bits(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %lane
  %word = load i32, ptr addrspace(1) %from
  %x = trunc i32 %word to i31
  %sum = call i31 @llvm.uadd.sat.i31(i31 %x, i31 %x)
  %r = zext i31 %sum to i32
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  store i32 %r, ptr addrspace(1) %to
  ret void
}

; launch: 3
; in: f32 0x80000000 -9 3
; out: f32 0x80000000 -2 0
define amdgpu_kernel void @negative_zero_is_below_zero(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr float, ptr addrspace(1) %in, i32 %lane
  %x = load float, ptr addrspace(1) %from
  %above = call float @llvm.maximumnum.f32(float %x, float -2.0)
  %r = call float @llvm.minimumnum.f32(float %above, float 0.0)
  %to = getelementptr float, ptr addrspace(1) %out, i32 %lane
  store float %r, ptr addrspace(1) %to
  ret void
}

; A uniform signalling NaN comes out quiet.
; launch: 1
; out: f16 0xfe01
; value: f16 0xfc01
define amdgpu_kernel void @uniform_nan(ptr addrspace(1) %out, half %x) {
  %r = call half @llvm.canonicalize.f16(half %x)
  store half %r, ptr addrspace(1) %out
  ret void
}
