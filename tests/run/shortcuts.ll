; Operations that flags, or a newer processor, make short.
; processors: gfx803 gfx950 gfx1100 gfx1201

; A NaN wins, and zeros have an order.
; launch: 1
; out: i32 1 0x80000000 0 0x4000 0x40000000
; in: f32 0.0 -0.0 nan 2.0
define amdgpu_kernel void @extremes(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %all = load volatile [4 x float], ptr addrspace(1) %in
  %zero = extractvalue [4 x float] %all, 0
  %minus.zero = extractvalue [4 x float] %all, 1
  %nan = extractvalue [4 x float] %all, 2
  %two = extractvalue [4 x float] %all, 3
  %spoilt = call float @llvm.maximum.f32(float %two, float %nan)
  %is.nan = fcmp uno float %spoilt, 0.0
  %a = zext i1 %is.nan to i32
  %b = call float @llvm.minimum.f32(float %zero, float %minus.zero)
  %c = call float @llvm.maximum.f32(float %minus.zero, float %zero)
  %half = fptrunc float %two to half
  %most = call half @llvm.maximum.f16(half %half, half 1.0)
  %bits = bitcast half %most to i16
  %d = zext i16 %bits to i32
  %double = fpext float %two to double
  %least = call double @llvm.minimum.f64(double %double, double 1.0e10)
  %e = fptrunc double %least to float
  %r0 = insertvalue { i32, float, float, i32, float } poison, i32 %a, 0
  %r1 = insertvalue { i32, float, float, i32, float } %r0, float %b, 1
  %r2 = insertvalue { i32, float, float, i32, float } %r1, float %c, 2
  %r3 = insertvalue { i32, float, float, i32, float } %r2, i32 %d, 3
  %r4 = insertvalue { i32, float, float, i32, float } %r3, float %e, 4
  store { i32, float, float, i32, float } %r4, ptr addrspace(1) %out
  ret void
}

; launch: 4
; out: f32 -0.5 -inf -0.0 -0.57735026
; in: f64 4 0 inf 3
define amdgpu_kernel void @reciprocal_root(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr double, ptr addrspace(1) %in, i32 %lane
  %x = load double, ptr addrspace(1) %from
  %root = call contract afn double @llvm.sqrt.f64(double %x)
  %inverse = fdiv contract afn double -1.0, %root
  %result = fptrunc double %inverse to float
  %to = getelementptr float, ptr addrspace(1) %out, i32 %lane
  store float %result, ptr addrspace(1) %to
  ret void
}

; launch: 1
; out: f32 0.75 -2.5 -3
; value: f32 4
; value: i32 -48
define amdgpu_kernel void @divisions(ptr addrspace(1) %out, float %divisor, i32 %multiple) {
  %a = fdiv arcp float 3.0, %divisor
  %b = fdiv arcp float -10.0, %divisor
  %narrow = trunc i32 %multiple to i8
  %quotient = sdiv exact i8 %narrow, 16
  %c = sitofp i8 %quotient to float
  %r0 = insertvalue [3 x float] poison, float %a, 0
  %r1 = insertvalue [3 x float] %r0, float %b, 1
  %r2 = insertvalue [3 x float] %r1, float %c, 2
  store [3 x float] %r2, ptr addrspace(1) %out
  ret void
}

; The least half is 2^-24, and it is also the result of the power.
; launch: 1
; out: i16 0xcc29 1
; in: i16 1 0xcc29
define amdgpu_kernel void @tiny_halves(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %both = load [2 x half], ptr addrspace(1) %in
  %x = extractvalue [2 x half] %both, 0
  %y = extractvalue [2 x half] %both, 1
  %logarithm = call half @llvm.log.f16(half %x)
  %power = call half @llvm.exp.f16(half %y)
  %r0 = insertvalue [2 x half] poison, half %logarithm, 0
  %r1 = insertvalue [2 x half] %r0, half %power, 1
  store [2 x half] %r1, ptr addrspace(1) %out
  ret void
}
