; Constraints and clobbers of inline assembly.
; processors: gfx1100 gfx1100,+wavefrontsize64 gfx1200 gfx1030 gfx942 gfx900

; The tied input is still needed afterwards, and must survive both statements.
; launch: 2
; out: i32 5 8
define amdgpu_kernel void @tied_and_clobbered(ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %doubled = call i32 asm "v_lshl_add_u32 $0, $0, 1, $2", "=v,0,i"(i32 %lane, i32 5)
  call void asm sideeffect "v_mov_b32 v0, 9\0Av_mov_b32 v1, 9", "~{v0},~{v1}"()
  %sum = add i32 %doubled, %lane
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  store i32 %sum, ptr addrspace(1) %to
  ret void
}

; On gfx12, reading an SGPR that the statement wrote needs a wait, once the VALU has read it.
; launch: 1
; out: i32 5 8
; value: i32 5
define amdgpu_kernel void @scalar_result(ptr addrspace(1) %out, i32 %x) {
  %moved = call i32 asm sideeffect "v_mov_b32 $0, $1", "=v,{s8}"(i32 %x)
  %seven = call i32 asm sideeffect "s_mov_b32 $0, 7", "={s8}"()
  %eight = add i32 %seven, 1
  %second = getelementptr i32, ptr addrspace(1) %out, i32 1
  store i32 %moved, ptr addrspace(1) %out
  store i32 %eight, ptr addrspace(1) %second
  ret void
}
