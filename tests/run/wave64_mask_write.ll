; VCC is read as a lane mask, then written by the VALU and by the SALU before its next use.
; processors: gfx1100,+wavefrontsize64

; launch: 1
; value: f32 1
; out: i32 -1
define amdgpu_kernel void @mask_written_twice(float %x, ptr addrspace(1) %out) {
  %nan = fcmp uno float %x, 0.0
  %number = icmp eq i1 false, %nan
  %never = select i1 %number, i1 false, i1 %number
  %zero = zext i1 %never to i32
  %moved = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %zero, i32 268, i32 15, i32 2, i1 true)
  %small = icmp ult i32 %moved, 3
  %both = select i1 %small, i1 %number, i1 false
  %r = sext i1 %both to i32
  store i32 %r, ptr addrspace(1) %out
  ret void
}
