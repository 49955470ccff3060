; A Julia set in relief, coloured from a palette and cut to an oval.
target triple = "amdgcn-mesa-mesa3d"

define amdgpu_ps void @julia(<8 x i32> inreg %palette, <4 x i32> inreg %sampler,
                             <2 x float> %at.sample, <2 x float> %at.centre) {
entry:
  ; The barycentric weights run from 0 to 1/2 across the picture.
  %i = extractelement <2 x float> %at.centre, i32 0
  %j = extractelement <2 x float> %at.centre, i32 1
  %x0 = call float @llvm.fma.f32(float %i, float 6.75, float -1.6875)
  %y0 = call float @llvm.fma.f32(float %j, float 4.5, float -1.125)
  br label %iterate

iterate:
  %n = phi float [ 0.0, %entry ], [ %n.next, %iterate ]
  %x = phi float [ %x0, %entry ], [ %x.next, %iterate ]
  %y = phi float [ %y0, %entry ], [ %y.next, %iterate ]
  %xx = fmul float %x, %x
  %yy = fmul float %y, %y
  %real = fsub float %xx, %yy
  %x.next = fadd float %real, -0.78125
  %twice = fadd float %x, %x
  %y.next = call float @llvm.fma.f32(float %twice, float %y, float 0.1875)
  %n.next = fadd float %n, 1.0
  %square = fadd float %xx, %yy
  %is.near = fcmp olt float %square, 256.0
  %has.time = fcmp olt float %n, 96.0
  %goes.on = and i1 %is.near, %has.time
  br i1 %goes.on, label %iterate, label %shade

shade:
  ; The height is the logarithm of a smooth count of the steps.
  %escaped = call float @llvm.maxnum.f32(float %square, float 256.0)
  %log = call float @llvm.amdgcn.log.f32(float %escaped)
  %loglog = call float @llvm.amdgcn.log.f32(float %log)
  %steps = fsub float %n, %loglog
  %positive = fadd float %steps, 3.0
  %height = call float @llvm.amdgcn.log.f32(float %positive)

  ; Its slope along the quad's diagonal gives the light.
  %lower = call float @llvm.amdgcn.update.dpp.f32(float %height, float %height, i32 255, i32 15, i32 15, i1 false)
  %upper = call float @llvm.amdgcn.update.dpp.f32(float %height, float %height, i32 0, i32 15, i32 15, i1 false)
  %difference = fsub float %lower, %upper
  %slope = call float @llvm.amdgcn.wqm.f32(float %difference)
  %lit = fadd float %slope, 1.0
  %light = call float @llvm.amdgcn.fmed3.f32(float %lit, float 0.75, float 1.25)

  %x0x0 = fmul float %x0, %x0
  %y0y0 = fmul float %y0, %y0
  %radius = call float @llvm.fma.f32(float %y0y0, float 2.25, float %x0x0)
  %is.inside = fcmp olt float %radius, 2.8125
  call void @llvm.amdgcn.kill(i1 %is.inside)

  %u = call float @llvm.fma.f32(float %height, float 0.1875, float -0.25)
  %colour = call <3 x float> @llvm.amdgcn.image.sample.lz.1d.v3f32.f32(
      i32 7, float %u, <8 x i32> %palette, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  %light.1 = insertelement <3 x float> poison, float %light, i32 0
  %light.3 = shufflevector <3 x float> %light.1, <3 x float> poison, <3 x i32> zeroinitializer
  %shaded = fmul <3 x float> %colour, %light.3
  %r = extractelement <3 x float> %shaded, i32 0
  %g = extractelement <3 x float> %shaded, i32 1
  %b = extractelement <3 x float> %shaded, i32 2
  call void @llvm.amdgcn.exp.f32(i32 0, i32 15, float %r, float %g, float %b, float 1.0, i1 true, i1 true)
  ret void
}
