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

; This loop ends by itself, so helpers run it as it is: they neither trap nor load before the table.
define amdgpu_ps float @counted_loop_that_writes(ptr addrspace(1) inreg %memory, <2 x float> %sample, <2 x float> %centre, <2 x float> %centroid, <3 x float> %pull, <2 x float> %a, <2 x float> %b, <2 x float> %c, float %stipple, float %x, float %y) {
entry:
  %column = fptoui float %x to i32
  %row = fptoui float %y to i32
  %line = shl i32 %row, 5
  %pixel = add i32 %line, %column
  %own = getelementptr i32, ptr addrspace(1) %memory, i32 %pixel
  %last = or i32 %row, 1
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %is.wild = icmp ugt i32 %i, 1000
  br i1 %is.wild, label %trap, label %body
trap:
  call void @llvm.trap()
  unreachable
body:
  store volatile i32 %i, ptr addrspace(1) %own
  %next = add i32 %i, 1
  %again = icmp ult i32 %i, %last
  br i1 %again, label %loop, label %done
done:
  %before = sub i32 %i, 1
  %index = zext i32 %before to i64
  %table = getelementptr i32, ptr addrspace(1) %memory, i32 1024
  %from = getelementptr i32, ptr addrspace(1) %table, i64 %index
  %loaded = load i32, ptr addrspace(1) %from
  %number = uitofp i32 %loaded to float
  %quads = call float @llvm.amdgcn.wqm.f32(float %x)
  %result = fadd float %number, %quads
  ret float %result
}

; Only a lane whose swap works comes to the exit.
define amdgpu_ps float @exit_behind_a_swap(ptr addrspace(1) inreg %memory, <2 x float> %sample, <2 x float> %centre, <2 x float> %centroid, <3 x float> %pull, <2 x float> %a, <2 x float> %b, <2 x float> %c, float %stipple, float %x, float %y) {
entry:
  %column = fptoui float %x to i32
  %row = fptoui float %y to i32
  %line = shl i32 %row, 5
  %pixel = add i32 %line, %column
  %own = getelementptr i32, ptr addrspace(1) %memory, i32 %pixel
  br label %loop
loop:
  %guess = phi i32 [ 0, %entry ], [ %seen, %latch ]
  %both = cmpxchg ptr addrspace(1) %own, i32 %guess, i32 7 monotonic monotonic
  %seen = extractvalue { i32, i1 } %both, 0
  %worked = extractvalue { i32, i1 } %both, 1
  br i1 %worked, label %check, label %latch
check:
  store volatile i32 9, ptr addrspace(1) %own
  %is.done = icmp ne i32 %column, 9999
  br i1 %is.done, label %done, label %latch
latch:
  br label %loop
done:
  %result = call float @llvm.amdgcn.wqm.f32(float %x)
  ret float %result
}

; The atomic is on a path that nobody takes, and helpers need what the load gives.
define amdgpu_ps float @needed_load_behind_an_atomic(ptr addrspace(1) inreg %memory, <2 x float> %sample, <2 x float> %centre, <2 x float> %centroid, <3 x float> %pull, <2 x float> %a, <2 x float> %b, <2 x float> %c, float %stipple, float %x, float %y) {
entry:
  %column = fptoui float %x to i32
  %row = fptoui float %y to i32
  %line = shl i32 %row, 5
  %pixel = add i32 %line, %column
  %own = getelementptr i32, ptr addrspace(1) %memory, i32 %pixel
  %never = icmp eq i32 %column, 9999
  br i1 %never, label %count, label %read
count:
  %ticket = atomicrmw add ptr addrspace(1) %own, i32 1 monotonic
  br label %read
read:
  %index = phi i32 [ %pixel, %entry ], [ %ticket, %count ]
  %from = getelementptr i32, ptr addrspace(1) %memory, i32 %index
  %loaded = load i32, ptr addrspace(1) %from
  %neighbour = call i32 @llvm.amdgcn.mov.dpp.i32(i32 %loaded, i32 177, i32 15, i32 15, i1 true)
  %quads = call i32 @llvm.amdgcn.wqm.i32(i32 %neighbour)
  %result = uitofp i32 %quads to float
  ret float %result
}
