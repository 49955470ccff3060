; Kills and helpers in control flow that the random shaders do not have.
target triple = "amdgcn-mesa-mesa3d"

; Lanes leave the loop by a kill, by a break, and by its end. The last to die ends the wave.
define amdgpu_ps void @kill_in_loop(<2 x float> %sample, <2 x float> %centre, <2 x float> %centroid, <3 x float> %pull, <2 x float> %a, <2 x float> %b, <2 x float> %c, float %stipple, float %x, float %y) {
entry:
  %column = fptoui float %x to i32
  %row = fptoui float %y to i32
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %lives = icmp ne i32 %i, %column
  call void @llvm.amdgcn.kill(i1 %lives)
  %leaves = icmp eq i32 %i, %row
  br i1 %leaves, label %done, label %latch
latch:
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, 6
  br i1 %again, label %loop, label %done
done:
  %trips = uitofp i32 %i to float
  call void @llvm.amdgcn.exp.f32(i32 0, i32 3, float %trips, float %x, float poison, float poison, i1 true, i1 true)
  ret void
}

; The even columns become helpers, which still feed a derivative but do not store.
define amdgpu_ps void @demote_then_derive(<4 x i32> inreg %buffer, <2 x float> %sample, <2 x float> %centre, <2 x float> %centroid, <3 x float> %pull, <2 x float> %a, <2 x float> %b, <2 x float> %c, float %stipple, float %x, float %y) {
  %column = fptoui float %x to i32
  %row = fptoui float %y to i32
  %is.odd = trunc i32 %column to i1
  call void @llvm.amdgcn.wqm.demote(i1 %is.odd)
  %square = mul i32 %column, %column
  %left = call i32 @llvm.amdgcn.mov.dpp.i32(i32 %square, i32 160, i32 15, i32 15, i1 true)
  %difference = sub i32 %square, %left
  %slope = call i32 @llvm.amdgcn.wqm.i32(i32 %difference)
  %line = shl i32 %row, 4
  %pixel = add i32 %line, %column
  %offset = shl i32 %pixel, 2
  call void @llvm.amdgcn.raw.buffer.store.i32(i32 %slope, <4 x i32> %buffer, i32 %offset, i32 0, i32 0)
  %colour = bitcast i32 %slope to float
  call void @llvm.amdgcn.exp.f32(i32 0, i32 1, float %colour, float poison, float poison, float poison, i1 true, i1 true)
  ret void
}

; Each side has a return of its own, and one of them kills every lane that comes.
define amdgpu_ps float @kill_on_one_side(<2 x float> %sample, <2 x float> %centre, <2 x float> %centroid, <3 x float> %pull, <2 x float> %a, <2 x float> %b, <2 x float> %c, float %stipple, float %x, float %y) {
  %is.above = fcmp olt float %y, %x
  br i1 %is.above, label %above, label %below
above:
  call void @llvm.amdgcn.kill(i1 false)
  ret float 0.0
below:
  ret float %y
}
