; Values that cross lanes.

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
