; Counters, cache control and other intrinsics that stand for one instruction.
; processors: gfx942

; has: s_memtime
; has: s_memrealtime
; has: s_dcache_wb
define i64 @clocks() {
  %cycles = call i64 @llvm.readcyclecounter()
  %time = call i64 @llvm.amdgcn.s.memrealtime()
  call void @llvm.amdgcn.s.dcache.wb()
  %r = sub i64 %cycles, %time
  ret i64 %r
}

; has: m0
; has: ds_append
define i32 @append(ptr addrspace(3) inreg %counter) {
  %r = call i32 @llvm.amdgcn.ds.append.p3(ptr addrspace(3) %counter, i1 false)
  ret i32 %r
}

; has: buffer_atomic_add
; has: idxen offset:4
define i32 @indexed(ptr addrspace(8) inreg %buffer, i32 %index, i32 %x) {
  %r = call i32 @llvm.amdgcn.struct.ptr.buffer.atomic.add.i32(i32 %x, ptr addrspace(8) %buffer, i32 %index, i32 4, i32 0, i32 0)
  ret i32 %r
}
