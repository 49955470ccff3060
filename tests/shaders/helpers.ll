; Helper lanes write nothing, yet must neither hang nor spoil a derivative.
target triple = "amdgcn-mesa-mesa3d"

define amdgpu_ps float @swap_until_it_works(ptr addrspace(1) inreg %memory, <2 x float> %sample, <2 x float> %centre, <2 x float> %centroid, <3 x float> %pull, <2 x float> %a, <2 x float> %b, <2 x float> %c, float %stipple, float %x, float %y) {
entry:
  %column = fptoui float %x to i32
  %row = fptoui float %y to i32
  %line = shl i32 %row, 5
  %pixel = add i32 %line, %column
  %own = getelementptr i32, ptr addrspace(1) %memory, i32 %pixel
  br label %loop
loop:
  %guess = phi i32 [ 0, %entry ], [ %seen, %loop ]
  %more = add i32 %guess, 3
  %both = cmpxchg ptr addrspace(1) %own, i32 %guess, i32 %more monotonic monotonic
  %seen = extractvalue { i32, i1 } %both, 0
  %worked = extractvalue { i32, i1 } %both, 1
  br i1 %worked, label %done, label %loop
done:
  %bits = bitcast float %x to i32
  %neighbour = call i32 @llvm.amdgcn.mov.dpp.i32(i32 %bits, i32 177, i32 15, i32 15, i1 true)
  %other = bitcast i32 %neighbour to float
  %difference = fsub float %x, %other
  %result = call float @llvm.amdgcn.wqm.f32(float %difference)
  ret float %result
}

define amdgpu_ps float @load_where_an_atomic_says(ptr addrspace(1) inreg %memory, <2 x float> %sample, <2 x float> %centre, <2 x float> %centroid, <3 x float> %pull, <2 x float> %a, <2 x float> %b, <2 x float> %c, float %stipple, float %x, float %y) {
  %column = fptoui float %x to i32
  %row = fptoui float %y to i32
  %line = shl i32 %row, 5
  %pixel = add i32 %line, %column
  %own = getelementptr i32, ptr addrspace(1) %memory, i32 %pixel
  store i32 3, ptr addrspace(1) %own
  %index = atomicrmw or ptr addrspace(1) %own, i32 4 monotonic
  %from = getelementptr i32, ptr addrspace(1) %memory, i32 %index
  %far = getelementptr i32, ptr addrspace(1) %from, i32 2000
  %loaded = load i32, ptr addrspace(1) %far
  %number = uitofp i32 %loaded to float
  %bits = bitcast float %x to i32
  %neighbour = call i32 @llvm.amdgcn.mov.dpp.i32(i32 %bits, i32 177, i32 15, i32 15, i1 true)
  %other = bitcast i32 %neighbour to float
  %difference = fsub float %x, %other
  %change = call float @llvm.amdgcn.wqm.f32(float %difference)
  %result = fadd float %number, %change
  ret float %result
}

define internal amdgpu_gfx void @square(ptr addrspace(5) %to, float %value) noinline {
  %product = fmul float %value, %value
  store float %product, ptr addrspace(5) %to
  ret void
}

define amdgpu_ps float @call_before_a_derivative(<2 x float> %sample, <2 x float> %centre, <2 x float> %centroid, <3 x float> %pull, <2 x float> %a, <2 x float> %b, <2 x float> %c, float %stipple, float %x, float %y) {
  %slot = alloca float, addrspace(5)
  call amdgpu_gfx void @square(ptr addrspace(5) %slot, float %x)
  %squared = load float, ptr addrspace(5) %slot
  %bits = bitcast float %squared to i32
  %neighbour = call i32 @llvm.amdgcn.mov.dpp.i32(i32 %bits, i32 177, i32 15, i32 15, i1 true)
  %other = bitcast i32 %neighbour to float
  %difference = fsub float %squared, %other
  %result = call float @llvm.amdgcn.wqm.f32(float %difference)
  ret float %result
}

define amdgpu_ps float @demote_after_the_helpers_ended(ptr addrspace(1) inreg %memory, <2 x float> %sample, <2 x float> %centre, <2 x float> %centroid, <3 x float> %pull, <2 x float> %a, <2 x float> %b, <2 x float> %c, float %stipple, float %x, float %y) {
entry:
  %column = fptoui float %x to i32
  %row = fptoui float %y to i32
  %line = shl i32 %row, 5
  %pixel = add i32 %line, %column
  %own = getelementptr i32, ptr addrspace(1) %memory, i32 %pixel
  %is.live = call i1 @llvm.amdgcn.live.mask()
  call void @llvm.amdgcn.kill(i1 %is.live)
  %is.odd = trunc i32 %column to i1
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store volatile i32 %i, ptr addrspace(1) %own
  call void @llvm.amdgcn.wqm.demote(i1 %is.odd)
  %next = add i32 %i, 1
  %again = icmp ult i32 %i, %row
  br i1 %again, label %loop, label %done
done:
  %result = call float @llvm.amdgcn.wqm.f32(float %x)
  ret float %result
}
