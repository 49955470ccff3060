; A wave says `done` once, even where the lanes that reach the export are all helpers.
target triple = "amdgcn-mesa-mesa3d"

define amdgpu_ps void @export_in_an_arm(ptr addrspace(1) inreg %memory, <2 x float> %sample, <2 x float> %centre, <2 x float> %centroid, <3 x float> %pull, <2 x float> %a, <2 x float> %b, <2 x float> %c, float %stipple, float %x, float %y) {
entry:
  %column = fptoui float %x to i32
  %row = fptoui float %y to i32
  %low = and i32 %column, 1
  %is_odd = icmp ne i32 %low, 0
  %is_high = icmp ult i32 %row, 4
  %stays = or i1 %is_odd, %is_high
  call void @llvm.amdgcn.wqm.demote(i1 %stays)
  %is_even = xor i1 %is_odd, true
  br i1 %is_even, label %keep, label %discard
keep:
  %bits = bitcast float %x to i32
  %neighbour = call i32 @llvm.amdgcn.mov.dpp.i32(i32 %bits, i32 177, i32 15, i32 15, i1 true)
  %other = bitcast i32 %neighbour to float
  %v = call float @llvm.amdgcn.wqm.f32(float %other)
  call void @llvm.amdgcn.exp.f32(i32 0, i32 15, float %v, float %x, float %y, float %v, i1 true, i1 true)
  ret void
discard:
  call void @llvm.amdgcn.kill(i1 false)
  ret void
}

define amdgpu_ps void @export_after_the_join(ptr addrspace(1) inreg %memory, <2 x float> %sample, <2 x float> %centre, <2 x float> %centroid, <3 x float> %pull, <2 x float> %a, <2 x float> %b, <2 x float> %c, float %stipple, float %x, float %y) {
entry:
  %column = fptoui float %x to i32
  %row = fptoui float %y to i32
  %low = and i32 %column, 1
  %is_odd = icmp ne i32 %low, 0
  %is_high = icmp ult i32 %row, 4
  %stays = or i1 %is_odd, %is_high
  call void @llvm.amdgcn.wqm.demote(i1 %stays)
  %is_even = xor i1 %is_odd, true
  br i1 %is_even, label %keep, label %discard
keep:
  %bits = bitcast float %x to i32
  %neighbour = call i32 @llvm.amdgcn.mov.dpp.i32(i32 %bits, i32 177, i32 15, i32 15, i1 true)
  %other = bitcast i32 %neighbour to float
  %v = call float @llvm.amdgcn.wqm.f32(float %other)
  br label %join
discard:
  call void @llvm.amdgcn.kill(i1 false)
  br label %join
join:
  %w = phi float [ %v, %keep ], [ %y, %discard ]
  call void @llvm.amdgcn.exp.f32(i32 0, i32 15, float %w, float %x, float %y, float %w, i1 true, i1 true)
  ret void
}
