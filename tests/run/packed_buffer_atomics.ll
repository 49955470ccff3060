; processors: gfx1200

; launch: 3
; out: i32 0x40c04040 2
define amdgpu_kernel void @bfloats_and_subtraction(ptr addrspace(1) %out) {
  %second = getelementptr i32, ptr addrspace(1) %out, i32 1
  store volatile i32 10, ptr addrspace(1) %second
  %r = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %out, i16 0, i64 8, i32 822243328)
  %a = call <2 x bfloat> @llvm.amdgcn.raw.ptr.buffer.atomic.fadd.v2bf16(<2 x bfloat> <bfloat 1.0, bfloat 2.0>, ptr addrspace(8) %r, i32 0, i32 0, i32 0)
  %b = call i32 @llvm.amdgcn.raw.ptr.buffer.atomic.cond.sub.u32.i32(i32 4, ptr addrspace(8) %r, i32 4, i32 0, i32 0)
  ret void
}
