; launch: 1
; out: i8 15 -12 2 -1 -8 -2
; in: i8 10 -10 7 3 -7 5
; in: i8 12 9 3 -1 9 -3
define amdgpu_kernel void @smul_fixed(ptr addrspace(1) %out, ptr addrspace(1) %pa, ptr addrspace(1) %pb) {
  %a = load <6 x i8>, ptr addrspace(1) %pa, align 1
  %b = load <6 x i8>, ptr addrspace(1) %pb, align 1
  %r = call <6 x i8> @llvm.smul.fix.v6i8(<6 x i8> %a, <6 x i8> %b, i32 3)
  store <6 x i8> %r, ptr addrspace(1) %out, align 1
  ret void
}

; launch: 1
; out: i8 127 -128 47 16 -2 -2
; in: i8 100 -100 127 -128 -7 5
; in: i8 100 90 3 -1 2 -3
define amdgpu_kernel void @smul_fixed_saturated(ptr addrspace(1) %out, ptr addrspace(1) %pa, ptr addrspace(1) %pb) {
  %a = load <6 x i8>, ptr addrspace(1) %pa, align 1
  %b = load <6 x i8>, ptr addrspace(1) %pb, align 1
  %r = call <6 x i8> @llvm.smul.fix.sat.v6i8(<6 x i8> %a, <6 x i8> %b, i32 3)
  store <6 x i8> %r, ptr addrspace(1) %out, align 1
  ret void
}

; launch: 1
; out: i8 6 -9 18 -24 -7 -14
; in: i8 10 -10 7 3 -7 5
; in: i8 12 9 3 -1 9 -3
define amdgpu_kernel void @sdiv_fixed(ptr addrspace(1) %out, ptr addrspace(1) %pa, ptr addrspace(1) %pb) {
  %a = load <6 x i8>, ptr addrspace(1) %pa, align 1
  %b = load <6 x i8>, ptr addrspace(1) %pb, align 1
  %r = call <6 x i8> @llvm.sdiv.fix.v6i8(<6 x i8> %a, <6 x i8> %b, i32 3)
  store <6 x i8> %r, ptr addrspace(1) %out, align 1
  ret void
}

; launch: 1
; out: i8 8 -9 127 127 -28 -14
; in: i8 100 -100 127 -128 -7 5
; in: i8 100 90 3 -1 2 -3
define amdgpu_kernel void @sdiv_fixed_saturated(ptr addrspace(1) %out, ptr addrspace(1) %pa, ptr addrspace(1) %pb) {
  %a = load <6 x i8>, ptr addrspace(1) %pa, align 1
  %b = load <6 x i8>, ptr addrspace(1) %pb, align 1
  %r = call <6 x i8> @llvm.sdiv.fix.sat.v6i8(<6 x i8> %a, <6 x i8> %b, i32 3)
  store <6 x i8> %r, ptr addrspace(1) %out, align 1
  ret void
}

; launch: 1
; out: i8 15 11 2 0 7 1
; in: i8 10 10 7 3 7 5
; in: i8 12 9 3 1 9 3
define amdgpu_kernel void @umul_fixed(ptr addrspace(1) %out, ptr addrspace(1) %pa, ptr addrspace(1) %pb) {
  %a = load <6 x i8>, ptr addrspace(1) %pa, align 1
  %b = load <6 x i8>, ptr addrspace(1) %pb, align 1
  %r = call <6 x i8> @llvm.umul.fix.v6i8(<6 x i8> %a, <6 x i8> %b, i32 3)
  store <6 x i8> %r, ptr addrspace(1) %out, align 1
  ret void
}

; launch: 1
; out: i8 255 255 47 255 62 158
; in: i8 100 -100 127 -128 -7 5
; in: i8 100 90 3 -1 2 -3
define amdgpu_kernel void @umul_fixed_saturated(ptr addrspace(1) %out, ptr addrspace(1) %pa, ptr addrspace(1) %pb) {
  %a = load <6 x i8>, ptr addrspace(1) %pa, align 1
  %b = load <6 x i8>, ptr addrspace(1) %pb, align 1
  %r = call <6 x i8> @llvm.umul.fix.sat.v6i8(<6 x i8> %a, <6 x i8> %b, i32 3)
  store <6 x i8> %r, ptr addrspace(1) %out, align 1
  ret void
}

; launch: 1
; out: i8 6 8 18 24 6 13
; in: i8 10 10 7 3 7 5
; in: i8 12 9 3 1 9 3
define amdgpu_kernel void @udiv_fixed(ptr addrspace(1) %out, ptr addrspace(1) %pa, ptr addrspace(1) %pb) {
  %a = load <6 x i8>, ptr addrspace(1) %pa, align 1
  %b = load <6 x i8>, ptr addrspace(1) %pb, align 1
  %r = call <6 x i8> @llvm.udiv.fix.v6i8(<6 x i8> %a, <6 x i8> %b, i32 3)
  store <6 x i8> %r, ptr addrspace(1) %out, align 1
  ret void
}

; launch: 1
; out: i8 8 13 255 4 255 0
; in: i8 100 -100 127 -128 -7 5
; in: i8 100 90 3 -1 2 -3
define amdgpu_kernel void @udiv_fixed_saturated(ptr addrspace(1) %out, ptr addrspace(1) %pa, ptr addrspace(1) %pb) {
  %a = load <6 x i8>, ptr addrspace(1) %pa, align 1
  %b = load <6 x i8>, ptr addrspace(1) %pb, align 1
  %r = call <6 x i8> @llvm.udiv.fix.sat.v6i8(<6 x i8> %a, <6 x i8> %b, i32 3)
  store <6 x i8> %r, ptr addrspace(1) %out, align 1
  ret void
}

; launch: 1
; out: i32 0x8000000f
; in: i32 0x80000005
; in: i32 3
define amdgpu_kernel void @carryless_product(ptr addrspace(1) %out, ptr addrspace(1) %pa, ptr addrspace(1) %pb) {
  %a = load i32, ptr addrspace(1) %pa, align 1
  %b = load i32, ptr addrspace(1) %pb, align 1
  %r = call i32 @llvm.clmul.i32(i32 %a, i32 %b)
  store i32 %r, ptr addrspace(1) %out, align 1
  ret void
}

; launch: 1
; out: f32 0x44800000 0x638d5941 0x7e967699 0xc3730000 0x4625f411 0x1e3ce4e7 0x00000200 0x4046e2ad
; in: f32 2 1.0001 10 -3 0.3 1e-40 0.5 1.41
; in: f32 10 500000 38 5 -7.7 0.5 140 3.3
define amdgpu_kernel void @power(ptr addrspace(1) %out, ptr addrspace(1) %pa, ptr addrspace(1) %pb) {
  %a = load <8 x float>, ptr addrspace(1) %pa, align 1
  %b = load <8 x float>, ptr addrspace(1) %pb, align 1
  %p = call <8 x float> @llvm.pow.v8f32(<8 x float> %a, <8 x float> %b)
  %nan = fcmp uno <8 x float> %p, %p
  %r = select <8 x i1> %nan, <8 x float> splat (float 99.0), <8 x float> %p
  store <8 x float> %r, ptr addrspace(1) %out, align 1
  ret void
}

; launch: 1
; out: f32 1 1 1 99 99 -inf 0 -inf inf 0 inf inf
; in: f32 NaN 1 -1 -1 -2 -0.0 -0.0 -inf -inf 0.5 2 -2
; in: f32 0 NaN inf NaN 0.5 -3 0.5 3 0.5 inf 200 1e+30
define amdgpu_kernel void @power_special_cases(ptr addrspace(1) %out, ptr addrspace(1) %pa, ptr addrspace(1) %pb) {
  %a = load <12 x float>, ptr addrspace(1) %pa, align 1
  %b = load <12 x float>, ptr addrspace(1) %pb, align 1
  %p = call <12 x float> @llvm.pow.v12f32(<12 x float> %a, <12 x float> %b)
  %nan = fcmp uno <12 x float> %p, %p
  %r = select <12 x i1> %nan, <12 x float> splat (float 99.0), <12 x float> %p
  store <12 x float> %r, ptr addrspace(1) %out, align 1
  ret void
}

; launch: 1
; out: f32 -8 2
; in: f32 -2 4
; in: f32 3 0.5
define amdgpu_kernel void @approximate_power(ptr addrspace(1) %out, ptr addrspace(1) %pa, ptr addrspace(1) %pb) {
  %a = load <2 x float>, ptr addrspace(1) %pa, align 1
  %b = load <2 x float>, ptr addrspace(1) %pb, align 1
  %p = call afn <2 x float> @llvm.pow.v2f32(<2 x float> %a, <2 x float> %b)
  %nan = fcmp uno <2 x float> %p, %p
  %r = select <2 x i1> %nan, <2 x float> splat (float 99.0), <2 x float> %p
  store <2 x float> %r, ptr addrspace(1) %out, align 1
  ret void
}

; launch: 1
; out: f64 -32 0.03125
; in: f64 -2 0.5
; in: i32 5
define amdgpu_kernel void @integer_power(ptr addrspace(1) %out, ptr addrspace(1) %pa, ptr addrspace(1) %pb) {
  %a = load <2 x double>, ptr addrspace(1) %pa, align 1
  %b = load i32, ptr addrspace(1) %pb, align 1
  %r = call <2 x double> @llvm.powi.v2f64.i32(<2 x double> %a, i32 %b)
  store <2 x double> %r, ptr addrspace(1) %out, align 1
  ret void
}

; launch: 1
; out: f64 -0.125 8
; in: f64 -2 0.5
; in: i32 -3
define amdgpu_kernel void @negative_integer_power(ptr addrspace(1) %out, ptr addrspace(1) %pa, ptr addrspace(1) %pb) {
  %a = load <2 x double>, ptr addrspace(1) %pa, align 1
  %b = load i32, ptr addrspace(1) %pb, align 1
  %r = call <2 x double> @llvm.powi.v2f64.i32(<2 x double> %a, i32 %b)
  store <2 x double> %r, ptr addrspace(1) %out, align 1
  ret void
}

; launch: 1
; out: f64 1 1
; in: f64 -2 0.5
; in: i32 0
define amdgpu_kernel void @zeroth_power(ptr addrspace(1) %out, ptr addrspace(1) %pa, ptr addrspace(1) %pb) {
  %a = load <2 x double>, ptr addrspace(1) %pa, align 1
  %b = load i32, ptr addrspace(1) %pb, align 1
  %r = call <2 x double> @llvm.powi.v2f64.i32(<2 x double> %a, i32 %b)
  store <2 x double> %r, ptr addrspace(1) %out, align 1
  ret void
}

; launch: 1
; out: f32 -0.03125
; in: f32 -2
define amdgpu_kernel void @constant_integer_power(ptr addrspace(1) %out, ptr addrspace(1) %pa) {
  %a = load float, ptr addrspace(1) %pa, align 1
  %r = call float @llvm.powi.f32.i32(float %a, i32 -5)
  store float %r, ptr addrspace(1) %out, align 1
  ret void
}

; launch: 1
; out: i16 0x3c01 0xbc00 0x7c00 0xfbff 0x0001 0x8000 0x4000
; in: f32 1.0001 -1.0009 1e9 -1e9 1e-20 -1e-20 2
define amdgpu_kernel void @narrow_upward(ptr addrspace(1) %out, ptr addrspace(1) %pa) {
  %a = load <7 x float>, ptr addrspace(1) %pa, align 1
  %r = call <7 x half> @llvm.fptrunc.round.v7f16.v7f32(<7 x float> %a, metadata !"round.upward")
  store <7 x half> %r, ptr addrspace(1) %out, align 1
  ret void
}

; launch: 1
; out: i16 0x3c00 0xbc01 0x7bff 0xfc00 0x0000 0x8001 0x4000
; in: f32 1.0001 -1.0009 1e9 -1e9 1e-20 -1e-20 2
define amdgpu_kernel void @narrow_downward(ptr addrspace(1) %out, ptr addrspace(1) %pa) {
  %a = load <7 x float>, ptr addrspace(1) %pa, align 1
  %r = call <7 x half> @llvm.fptrunc.round.v7f16.v7f32(<7 x float> %a, metadata !"round.downward")
  store <7 x half> %r, ptr addrspace(1) %out, align 1
  ret void
}

; launch: 1
; out: i16 0x3c00 0xbc00 0x7bff 0xfbff 0x0000 0x8000 0x4000
; in: f32 1.0001 -1.0009 1e9 -1e9 1e-20 -1e-20 2
define amdgpu_kernel void @narrow_towardzero(ptr addrspace(1) %out, ptr addrspace(1) %pa) {
  %a = load <7 x float>, ptr addrspace(1) %pa, align 1
  %r = call <7 x half> @llvm.fptrunc.round.v7f16.v7f32(<7 x float> %a, metadata !"round.towardzero")
  store <7 x half> %r, ptr addrspace(1) %out, align 1
  ret void
}

; launch: 1
; out: f32 -0.25 -0 -2 -inf
; in: f32 -2.25 -inf
define amdgpu_kernel void @whole_and_fraction(ptr addrspace(1) %out, ptr addrspace(1) %pa) {
  %a = load <2 x float>, ptr addrspace(1) %pa, align 1
  %r = call { <2 x float>, <2 x float> } @llvm.modf.v2f32(<2 x float> %a)
  store { <2 x float>, <2 x float> } %r, ptr addrspace(1) %out, align 1
  ret void
}

; launch: 1
; out: f32 0 1
; in: f32 0
define amdgpu_kernel void @sine_and_cosine(ptr addrspace(1) %out, ptr addrspace(1) %pa) {
  %a = load float, ptr addrspace(1) %pa, align 1
  %r = call { float, float } @llvm.sincos.f32(float %a)
  store { float, float } %r, ptr addrspace(1) %out, align 1
  ret void
}

; launch: 1
; out: i16 0x4200
; in: i16 0x3e00
define amdgpu_kernel void @half_bits(ptr addrspace(1) %out, ptr addrspace(1) %pa) {
  %a = load i16, ptr addrspace(1) %pa, align 1
  %x = call float @llvm.convert.from.fp16.f32(i16 %a)
  %y = fadd float %x, %x
  %r = call i16 @llvm.convert.to.fp16.f32(float %y)
  store i16 %r, ptr addrspace(1) %out, align 1
  ret void
}

; launch: 1
; out: i8 1
; in: f32 2.5
define amdgpu_kernel void @constrained_comparison(ptr addrspace(1) %out, ptr addrspace(1) %pa) {
  %a = load float, ptr addrspace(1) %pa, align 1
  %x = call double @llvm.experimental.constrained.fpext.f64.f32(float %a, metadata !"fpexcept.strict")
  %y = call double @llvm.experimental.constrained.floor.f64(double %x, metadata !"fpexcept.ignore")
  %r = call i1 @llvm.experimental.constrained.fcmps.f64(double %y, double %x, metadata !"olt", metadata !"fpexcept.strict")
  store i1 %r, ptr addrspace(1) %out, align 1
  ret void
}

; launch: 1
; out: i32 3
; in: i32 3
define amdgpu_kernel void @hints(ptr addrspace(1) %out, ptr addrspace(1) %pa) {
  %a = load i32, ptr addrspace(1) %pa, align 1
  %x = call i32 @llvm.expect.with.probability.i32(i32 %a, i32 1, double 0.5)
  %y = call i32 @llvm.annotation.i32.p1(i32 %x, ptr addrspace(1) null, ptr addrspace(1) null, i32 0)
  %on = call i1 @llvm.allow.ubsan.check(i8 1)
  %r = select i1 %on, i32 %y, i32 0
  store i32 %r, ptr addrspace(1) %out, align 1
  ret void
}
