; Instructions that work on two narrow floats at once.
; processors: gfx950 gfx942 gfx1201 gfx1100

; Ties go to the even neighbour, down in one half and up in the other.
; launch: 1
; out: i16 0x3f80 0xbf82 0x3c00 0xbc02
; in: i32 0x3f808000 0xbf818000 0x3f801000 0xbf803000
define amdgpu_kernel void @narrowed(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %all = load volatile [2 x <2 x float>], ptr addrspace(1) %in
  %first = extractvalue [2 x <2 x float>] %all, 0
  %second = extractvalue [2 x <2 x float>] %all, 1
  %bfloats = fptrunc <2 x float> %first to <2 x bfloat>
  %halves = fptrunc <2 x float> %second to <2 x half>
  %further = getelementptr i32, ptr addrspace(1) %out, i32 1
  store <2 x bfloat> %bfloats, ptr addrspace(1) %out
  store <2 x half> %halves, ptr addrspace(1) %further
  ret void
}

@sum = internal addrspace(3) global <2 x bfloat> poison

; Three lanes add 1 and 2, in LDS and then in global memory.
; launch: 3
; out: i16 0x4110 0x4190
define amdgpu_kernel void @added(ptr addrspace(1) %out) {
  store <2 x bfloat> zeroinitializer, ptr addrspace(3) @sum
  %old = atomicrmw fadd ptr addrspace(3) @sum, <2 x bfloat> <bfloat 1.0, bfloat 2.0> monotonic
  %total = load volatile <2 x bfloat>, ptr addrspace(3) @sum
  %older = atomicrmw fadd ptr addrspace(1) %out, <2 x bfloat> %total syncscope("agent") monotonic
  ret void
}
