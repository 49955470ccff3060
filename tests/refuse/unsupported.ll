; error: `llvm.amdgcn.image.msaa.load.x.2dmsaa.f32.i32` on gfx1100 is not supported
define float @image(<8 x i32> inreg %image) {
  %r = call float @llvm.amdgcn.image.msaa.load.x.2dmsaa.f32.i32(i32 1, i32 0, i32 0, i32 0, <8 x i32> %image, i32 0, i32 0) ; here
  ret float %r
}

; error: amdgpu_cs_chain
define amdgpu_cs_chain void @shader() { ; here
  ret void
}

; error: `@pixel` is a shader, which needs the triple `amdgcn-mesa-mesa3d`
target triple = "amdgcn-amd-amdhsa"
define amdgpu_ps void @pixel() { ; here
  ret void
}

; error: `@kernel` is a kernel, which needs the triple `amdgcn-amd-amdhsa`
target triple = "amdgcn-mesa-mesa3d"
define amdgpu_kernel void @kernel() { ; here
  ret void
}

; error: `llvm.amdgcn.workitem.id.x` in graphics code is not supported
define amdgpu_cs i32 @id() {
  %r = call i32 @llvm.amdgcn.workitem.id.x() ; here
  ret i32 %r
}

; error: `llvm.amdgcn.sdot2` on gfx1100 is not supported
define i32 @lacking(<2 x i16> %a) {
  %r = call i32 @llvm.amdgcn.sdot2(<2 x i16> %a, <2 x i16> %a, i32 0, i1 false) ; here
  ret i32 %r
}

; error: `llvm.sin.f64`
define double @sine(double %x) {
  %r = call double @llvm.sin.f64(double %x) ; here
  ret double %r
}

; error: `@elsewhere` is called, but is not defined
declare void @elsewhere()
define amdgpu_kernel void @caller() {
  call void @elsewhere() ; here
  ret void
}

; error: needs 65540 bytes of LDS
@large = addrspace(3) global [16385 x i32] undef
define amdgpu_kernel void @greedy() { ; here
  store i32 0, ptr addrspace(3) @large
  ret void
}

; error: bytes of scratch
define amdgpu_kernel void @deep(i32 %i) {
  %array = alloca [100000 x i32], addrspace(5) ; here
  %at = getelementptr i32, ptr addrspace(5) %array, i32 %i
  store volatile i32 0, ptr addrspace(5) %at
  ret void
}

; error: not for amdgcn
target triple = "x86_64-unknown-linux-gnu" ; here

; error: `llvm.experimental.constrained.fdiv.f32` on gfx1100 is not supported
define amdgpu_kernel void @directed_division(ptr addrspace(1) %out, float %x) strictfp {
  call void @llvm.set.rounding(i32 0)
  %r = call float @llvm.experimental.constrained.fdiv.f32(float %x, float 3.0, metadata !"round.dynamic", metadata !"fpexcept.strict") ; here
  store float %r, ptr addrspace(1) %out
  ret void
}

; error: `llvm.experimental.constrained.rint.f32` on gfx1100 is not supported
define float @directed_rounding(float %x) strictfp {
  %r = call float @llvm.experimental.constrained.rint.f32(float %x, metadata !"round.upward", metadata !"fpexcept.strict") ; here
  ret float %r
}
