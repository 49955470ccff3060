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

; An atomic load is read again, though nothing here writes.
; 2: buffer_load_dword
define i32 @polled(ptr addrspace(8) inreg %buffer) {
  %a = call i32 @llvm.amdgcn.raw.ptr.atomic.buffer.load.i32(ptr addrspace(8) %buffer, i32 0, i32 0, i32 1)
  %b = call i32 @llvm.amdgcn.raw.ptr.atomic.buffer.load.i32(ptr addrspace(8) %buffer, i32 0, i32 0, i32 1)
  %r = sub i32 %a, %b
  ret i32 %r
}

; has: idxen offen lds
; has: s_sethalt 1
; has: s_trap 0xfffd
define void @indexed_into_lds(ptr addrspace(8) inreg %buffer, ptr addrspace(3) inreg %to, i32 %index, i32 %offset) {
  call void @llvm.amdgcn.struct.ptr.buffer.load.lds(ptr addrspace(8) %buffer, ptr addrspace(3) %to, i32 4, i32 %index, i32 %offset, i32 0, i32 0, i32 0)
  call void @llvm.amdgcn.s.sethalt(i32 1)
  call void asm sideeffect "s_trap ${0:n}", "n"(i32 3)
  ret void
}

; has: v_readfirstlane_b32
define i32 @polled_through_any_resource(ptr addrspace(8) %buffer) {
  %r = call i32 @llvm.amdgcn.raw.ptr.atomic.buffer.load.i32(ptr addrspace(8) %buffer, i32 0, i32 0, i32 1)
  ret i32 %r
}
