; launch: 2
; out: i32 4 9
; in: i32 4 9
; out: i64 0 0x700000007
define amdgpu_kernel void @old_values_come_back(ptr addrspace(1) %out, ptr addrspace(1) %dwords, ptr addrspace(1) %qwords) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %narrow = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %dwords, i16 0, i64 8, i32 822243328)
  %wide = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %qwords, i16 0, i64 16, i32 822243328)
  %offset = shl i32 %lane, 2
  %old = call i32 @llvm.amdgcn.raw.ptr.buffer.atomic.cmpswap.i32(i32 1, i32 4, ptr addrspace(8) %narrow, i32 %offset, i32 0, i32 0)
  %wide_offset = shl i32 %lane, 3
  %other = xor i32 %lane, 1
  %expected = zext i32 %other to i64
  %zero = call i64 @llvm.amdgcn.raw.ptr.buffer.atomic.cmpswap.i64(i64 30064771079, i64 %expected, ptr addrspace(8) %wide, i32 %wide_offset, i32 0, i32 0)
  %low = trunc i64 %zero to i32
  %sum = add i32 %old, %low
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  store i32 %sum, ptr addrspace(1) %to
  ret void
}
