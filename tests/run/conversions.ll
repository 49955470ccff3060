; Conversions and float divisions round once, to nearest even.

; The first is just above a tie, which rounding through a double or through halves would lose.
; launch: 3
; in: i64 0x8000008000000001 0x8000008000000000 0xffffffffffffffff
; out: f32 0x5f000001 0x5f000000 0x5f800000
define amdgpu_kernel void @u64_to_f32(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i64, ptr addrspace(1) %in, i32 %lane
  %x = load i64, ptr addrspace(1) %from
  %r = uitofp i64 %x to float
  %to = getelementptr float, ptr addrspace(1) %out, i32 %lane
  store float %r, ptr addrspace(1) %to
  ret void
}

; launch: 3
; in: f32 -1.5 -4294967808 9007199254740992
; out: i64 -1 -4294967808 9007199254740992
define amdgpu_kernel void @f32_to_i64(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr float, ptr addrspace(1) %in, i32 %lane
  %x = load float, ptr addrspace(1) %from
  %r = fptosi float %x to i64
  %to = getelementptr i64, ptr addrspace(1) %out, i32 %lane
  store i64 %r, ptr addrspace(1) %to
  ret void
}

; A tie, a tie plus the least bit, and a number far too large.
; launch: 3
; in: f64 0x3ff0020000000000 0x3ff0020000000001 1e300
; out: i16 0x3c00 0x3c01 0x7c00
define amdgpu_kernel void @f64_to_f16(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr double, ptr addrspace(1) %in, i32 %lane
  %x = load double, ptr addrspace(1) %from
  %r = fptrunc double %x to half
  %to = getelementptr half, ptr addrspace(1) %out, i32 %lane
  store half %r, ptr addrspace(1) %to
  ret void
}

; launch: 4
; in: f32 1 6 1e38 -5
; in: f32 3 3 1e-10 0
; out: f32 0x3eaaaaab 2 inf -inf
define amdgpu_kernel void @divide_without_denormals(ptr addrspace(1) %a, ptr addrspace(1) %b, ptr addrspace(1) %out) #0 {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %a.at = getelementptr float, ptr addrspace(1) %a, i32 %lane
  %b.at = getelementptr float, ptr addrspace(1) %b, i32 %lane
  %n = load float, ptr addrspace(1) %a.at
  %d = load float, ptr addrspace(1) %b.at
  %r = fdiv float %n, %d
  %to = getelementptr float, ptr addrspace(1) %out, i32 %lane
  store float %r, ptr addrspace(1) %to
  ret void
}

; launch: 5
; in: f32 2 -0 inf 0x00000004 6.25
; out: f32 0x3fb504f3 -0 inf 0x1ab504f3 2.5
define amdgpu_kernel void @square_root(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr float, ptr addrspace(1) %in, i32 %lane
  %x = load float, ptr addrspace(1) %from
  %r = call float @llvm.sqrt.f32(float %x)
  %to = getelementptr float, ptr addrspace(1) %out, i32 %lane
  store float %r, ptr addrspace(1) %to
  ret void
}

attributes #0 = { "denormal-fp-math-f32"="preserve-sign,preserve-sign" }

; 1.0625 squared is a tie, which an addend too small for even a double must break.
; launch: 4
; in: i16 0x0080 0x8080 0 0x3080
; out: i16 0x3f91 0x3f90 0x3f90 0x3f91
define amdgpu_kernel void @bfloat_fma(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr bfloat, ptr addrspace(1) %in, i32 %lane
  %x = load bfloat, ptr addrspace(1) %from
  %r = call bfloat @llvm.fma.bf16(bfloat 0xR3F88, bfloat 0xR3F88, bfloat %x)
  %to = getelementptr bfloat, ptr addrspace(1) %out, i32 %lane
  store bfloat %r, ptr addrspace(1) %to
  ret void
}

; Ties and their neighbours, on both sides of zero.
; launch: 11
; in: i64 0 -1 1 -9223372036854775808 9223372036854775807 2147483648 -2147483649 -1099511693312 -1099511693313 1099511693313 -1099511824384
; out: i32 0x0 0xbf800000 0x3f800000 0xdf000000 0x5f000000 0x4f000000 0xcf000000 0xd3800000 0xd3800001 0x53800001 0xd3800002
define amdgpu_kernel void @signed_64_bits_to_float(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i64, ptr addrspace(1) %in, i32 %lane
  %x = load i64, ptr addrspace(1) %from
  %r = sitofp i64 %x to float
  %to = getelementptr float, ptr addrspace(1) %out, i32 %lane
  store float %r, ptr addrspace(1) %to
  ret void
}
