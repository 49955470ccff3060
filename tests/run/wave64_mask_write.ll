; VCC is read as a lane mask, then written by the VALU and by the SALU before its next use.
; processors: gfx1100,+wavefrontsize64

; launch: 2
; out: i32 -1 0
define amdgpu_kernel void @mask_written_twice(ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %low = icmp ult i32 %lane, 9
  %first = icmp eq i32 %lane, 0
  %both = and i1 %low, %first
  %number = zext i1 %both to i32
  %moved = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %number, i32 228, i32 15, i32 15, i1 true)
  %set = icmp ne i32 %moved, 0
  %all = and i1 %set, %low
  %r = sext i1 %all to i32
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  store i32 %r, ptr addrspace(1) %to
  ret void
}
