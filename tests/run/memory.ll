; LDS with a barrier, scratch, and loads that must see earlier stores.

@shared = internal addrspace(3) global [128 x i16] undef

; Two or more waves reverse their ids through LDS; the first three lanes report.
; launch: 128
; out: i16 127 126 125
define amdgpu_kernel void @reverse_through_lds(ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i16, ptr addrspace(3) @shared, i32 %lane
  %id = trunc i32 %lane to i16
  store i16 %id, ptr addrspace(3) %own
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %reports = icmp ult i32 %lane, 3
  br i1 %reports, label %report, label %done
report:
  %mirror = sub i32 127, %lane
  %other = getelementptr i16, ptr addrspace(3) @shared, i32 %mirror
  %seen = load i16, ptr addrspace(3) %other
  %to = getelementptr i16, ptr addrspace(1) %out, i32 %lane
  store i16 %seen, ptr addrspace(1) %to
  br label %done
done:
  ret void
}

; The base of the load is negative for lane 0, so its constant must not become an offset.
; launch: 3
; out: i32 10 11 12
define amdgpu_kernel void @scratch_below_its_offset(ptr addrspace(1) %out) {
  %array = alloca [4 x i32], addrspace(5)
  store volatile <4 x i32> <i32 10, i32 11, i32 12, i32 13>, ptr addrspace(5) %array, align 4
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %before = sub i32 %lane, 1
  %at = getelementptr i32, ptr addrspace(5) %array, i32 %before
  %next = getelementptr i32, ptr addrspace(5) %at, i32 1
  %x = load volatile i32, ptr addrspace(5) %next
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  store i32 %x, ptr addrspace(1) %to
  ret void
}

; A uniform load in a loop sees the store of the iteration before.
; launch: 1
; out: i32 15
; value: i32 5
define amdgpu_kernel void @uniform_load_after_a_store(ptr addrspace(1) noalias %total, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 1, %entry ], [ %next, %loop ]
  %old = load i32, ptr addrspace(1) %total
  %new = add i32 %old, %i
  store i32 %new, ptr addrspace(1) %total
  %next = add i32 %i, 1
  %more = icmp ult i32 %i, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
