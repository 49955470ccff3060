; Inline assembly finds its inputs intact, whatever it writes first.

; launch: 2
; out: i32 10 20
; in: i32 10 20
define amdgpu_kernel void @clobbers(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %lane
  %x = load i32, ptr addrspace(1) %from
  %y = call { i32, i32 } asm "v_mov_b32 v0, 0\0Av_mov_b32 v1, 0\0Av_mov_b32 v2, 0\0Av_mov_b32 $1, 0\0Av_mov_b32 $0, $2", "=v,=&{v3},v,~{v[0:2]}"(i32 %x)
  %copy = extractvalue { i32, i32 } %y, 0
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  store i32 %copy, ptr addrspace(1) %to
  ret void
}

; launch: 1
; out: i32 11
; in: i32 11
define amdgpu_kernel void @tied_to_a_twin(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %x = load volatile i32, ptr addrspace(1) %in
  %y = call i32 asm "v_mov_b32 $0, 0\0Av_or_b32 $0, $0, $2", "=&{v1},0,v"(i32 %x, i32 %x)
  store i32 %y, ptr addrspace(1) %out
  ret void
}

; launch: 1
; out: i32 -100 0xffef 1 -2
define amdgpu_kernel void @narrow_immediates(ptr addrspace(1) %out) {
  %all = call { i32, i32, i32, i32 } asm "v_mov_b32 $0, $4\0Av_mov_b32 $1, $5\0Av_mov_b32 $2, $6\0Av_mov_b32 $3, $7", "=v,=v,=v,=v,n,B,i,I"(i8 -100, i16 -17, i1 true, i16 -2)
  store { i32, i32, i32, i32 } %all, ptr addrspace(1) %out
  ret void
}
