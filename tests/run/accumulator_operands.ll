; processors: gfx90a gfx942

; launch: 2
; out: i32 6 3 7 4
define amdgpu_kernel void @in_and_out(ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %kept = call i32 asm "v_accvgpr_write_b32 $0, $1", "=a,v"(i32 %lane)
  %more = add i32 %kept, 3
  %named = call i32 asm "v_accvgpr_mov_b32 $0, a7", "=a,{a7},~{a8},~{exec}"(i32 %more)
  %start = insertelement <2 x i32> <i32 3, i32 0>, i32 %named, i32 1
  %pair = call <2 x i32> asm "", "=a,0"(<2 x i32> %start)
  %low = extractelement <2 x i32> %pair, i32 0
  %back = call i32 asm "s_nop 2\0Av_accvgpr_read_b32 $0, $1", "=v, a"(i32 %low)
  %sum = call i32 asm "v_add_u32 $0, $1, $2", "=^VA,vi,sv"(i32 %back, i32 %more)
  %result = insertelement <2 x i32> %pair, i32 %sum, i32 0
  %place = getelementptr <2 x i32>, ptr addrspace(1) %out, i32 %lane
  store <2 x i32> %result, ptr addrspace(1) %place
  ret void
}
