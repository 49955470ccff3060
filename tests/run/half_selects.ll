; A select of whole dwords keeps their high halves, whatever its condition compares.

; launch: 2
; out: i32 0x12343800 0x00003c00
; in: i32 0x12343800 0x56784000
define amdgpu_kernel void @pair_by_its_low_half(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %lane
  %pair = load <2 x half>, ptr addrspace(1) %from
  %low = extractelement <2 x half> %pair, i32 0
  %is_less = fcmp olt half %low, 1.0
  %result = select i1 %is_less, <2 x half> %pair, <2 x half> <half 1.0, half 0.0>
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  store <2 x half> %result, ptr addrspace(1) %to
  ret void
}
