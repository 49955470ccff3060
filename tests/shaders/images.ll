; Images, in the ways that change the instruction.
target triple = "amdgcn-mesa-mesa3d"

; Only the second and the last channel are read.
define amdgpu_ps <2 x float> @two_channels(<8 x i32> inreg %image, <4 x i32> inreg %sampler, <2 x float> %weights) {
  %u = extractelement <2 x float> %weights, i32 0
  %v = extractelement <2 x float> %weights, i32 1
  %texel = call <4 x float> @llvm.amdgcn.image.sample.2d.v4f32.f32(i32 15, float %u, float %v, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  %used = shufflevector <4 x float> %texel, <4 x float> poison, <2 x i32> <i32 3, i32 1>
  ret <2 x float> %used
}

; The lanes of a wave name two images.
define amdgpu_ps float @divergent_descriptor(ptr addrspace(6) inreg %table, <2 x float> %weights) {
  %u = extractelement <2 x float> %weights, i32 0
  %is.far = fcmp ogt float %u, 0.5
  %index = zext i1 %is.far to i32
  %place = getelementptr <8 x i32>, ptr addrspace(6) %table, i32 %index
  %image = load <8 x i32>, ptr addrspace(6) %place
  %texel = call float @llvm.amdgcn.image.load.2d.f32.i32(i32 2, i32 %index, i32 3, <8 x i32> %image, i32 0, i32 0)
  ret float %texel
}

; The status follows the texel, and starts as zero.
define amdgpu_ps <2 x float> @with_status(<8 x i32> inreg %image, <2 x float> %weights) {
  %both = call { float, i32 } @llvm.amdgcn.image.load.2d.sl_f32i32s.i32(i32 4, i32 1, i32 2, <8 x i32> %image, i32 1, i32 0)
  %texel = extractvalue { float, i32 } %both, 0
  %status = extractvalue { float, i32 } %both, 1
  %bits = bitcast i32 %status to float
  %first = insertelement <2 x float> poison, float %texel, i32 0
  %result = insertelement <2 x float> %first, float %bits, i32 1
  ret <2 x float> %result
}

; A 16-bit texel becomes the high half of a pair.
define amdgpu_ps float @half_beside_another(<8 x i32> inreg %image, <2 x float> %weights) {
  %u = extractelement <2 x float> %weights, i32 0
  %low = fptrunc float %u to half
  %high = call half @llvm.amdgcn.image.load.2d.f16.i32(i32 1, i32 1, i32 2, <8 x i32> %image, i32 0, i32 0)
  %first = insertelement <2 x half> poison, half %low, i32 0
  %both = insertelement <2 x half> %first, half %high, i32 1
  %result = bitcast <2 x half> %both to float
  ret float %result
}
