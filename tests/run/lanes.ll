; Values that cross lanes.
; processors: gfx1100 gfx1100,+wavefrontsize64 gfx1200 gfx1030 gfx942 gfx900 gfx803 gfx1010 gfx908

; Only the odd lanes are active. Each reads its even neighbour, which holds 100 + 1 in whole-wave
; mode, while the even lanes keep a value of their own across the branch.
; launch: 4
; out: i32 0 101 20 101
define amdgpu_kernel void @whole_wave(ptr addrspace(1) %out) {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = mul i32 %lane, 10
  %is.odd = trunc i32 %lane to i1
  br i1 %is.odd, label %odd, label %done
odd:
  %all = call i32 @llvm.amdgcn.set.inactive.i32(i32 %lane, i32 100)
  %next = add i32 %all, 1
  %swapped = call i32 @llvm.amdgcn.update.dpp.i32(i32 poison, i32 %next, i32 177, i32 15, i32 15, i1 true)
  %seen = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %swapped)
  br label %done
done:
  %result = phi i32 [ %own, %entry ], [ %seen, %odd ]
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  store i32 %result, ptr addrspace(1) %to
  ret void
}

; The ballot sees only the lanes of its own branch.
; launch: 4
; out: i32 0 2 0 2
define amdgpu_kernel void @ballot_under_a_branch(ptr addrspace(1) %out) {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %is.low = icmp ult i32 %lane, 3
  %is.odd = trunc i32 %lane to i1
  br i1 %is.odd, label %odd, label %done
odd:
  %votes = call i64 @llvm.amdgcn.ballot.i64(i1 %is.low)
  %low = trunc i64 %votes to i32
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  store i32 %low, ptr addrspace(1) %to
  br label %done
done:
  ret void
}

; Lane 1 is not active. In whole-wave mode it adds -1 to -1 in 128 bits, puts the top dword into a
; vector by a run-time index, and divides that in 64 bits.
; launch: 1
; out: i32 0x55555555
; value: i32 3
define amdgpu_kernel void @long_arithmetic_in_whole_wave(ptr addrspace(1) %out, i32 %three) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %all = call i32 @llvm.amdgcn.set.inactive.i32(i32 %lane, i32 -1)
  %one = insertelement <4 x i32> poison, i32 %all, i32 0
  %four = shufflevector <4 x i32> %one, <4 x i32> poison, <4 x i32> zeroinitializer
  %wide = bitcast <4 x i32> %four to i128
  %sum = add i128 %wide, %wide
  %high = lshr i128 %sum, 96
  %top = trunc i128 %high to i32
  %vector = insertelement <6 x i32> zeroinitializer, i32 %top, i32 %three
  %back = extractelement <6 x i32> %vector, i32 3
  %x = zext i32 %back to i64
  %small = zext i32 %three to i64
  %y = or i64 %small, 1
  %quotient = udiv i64 %x, %y
  %low = trunc i64 %quotient to i32
  %other = call i32 @llvm.amdgcn.readlane.i32(i32 %low, i32 1)
  %seen = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %other)
  store i32 %seen, ptr addrspace(1) %out
  ret void
}

; launch: 4
; out: i32 0 0 2 2
define amdgpu_kernel void @first_lanes_around_a_kill(ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  %before = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %lane)
  %lives = icmp ugt i32 %lane, 1
  call void @llvm.amdgcn.kill(i1 %lives)
  %after = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %lane)
  %sum = add i32 %before, %after
  store i32 %sum, ptr addrspace(1) %place
  ret void
}
