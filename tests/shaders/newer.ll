; For gfx11 and later.
target triple = "amdgcn-mesa-mesa3d"

; A killed lane still holds its part of the quad's parameters after the loop.
define amdgpu_ps float @parameters_leave_a_loop(i32 inreg %primitives, <2 x float> %weights) {
entry:
  %u = extractelement <2 x float> %weights, i32 0
  %v = extractelement <2 x float> %weights, i32 1
  br label %loop
loop:
  %t = phi float [ %u, %entry ], [ %next, %loop ]
  %next = fadd float %t, 0.03125
  %lives = fcmp ogt float %t, %v
  call void @llvm.amdgcn.kill(i1 %lives)
  %parameters = call float @llvm.amdgcn.lds.param.load(i32 1, i32 0, i32 %primitives)
  %again = fcmp olt float %next, 0.5
  br i1 %again, label %loop, label %done
done:
  %result = call float @llvm.amdgcn.interp.inreg.p10(float %parameters, float %u, float %parameters)
  ret float %result
}

; Helpers store through a flat pointer where it leads to their own memory.
define amdgpu_ps float @flat_store(ptr addrspace(1) inreg %memory, <8 x i32> inreg %image, <4 x i32> inreg %sampler, i32 inreg %choice, <2 x float> %weights) {
  %u = extractelement <2 x float> %weights, i32 0
  %slot = alloca float, addrspace(5)
  %private = addrspacecast ptr addrspace(5) %slot to ptr
  %global = addrspacecast ptr addrspace(1) %memory to ptr
  %is.private = icmp ne i32 %choice, 123456
  %to = select i1 %is.private, ptr %private, ptr %global
  store float %u, ptr %to
  %again = load volatile float, ptr addrspace(5) %slot
  %texel = call float @llvm.amdgcn.image.sample.1d.f32.f32(i32 1, float %again, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  ret float %texel
}
