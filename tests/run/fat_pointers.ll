; Reads past the end give zero, and writes there are dropped.
; launch: 4
; out: i32 12 13 0 0 0 0
; in: i32 10 11 12 13 14 15
define amdgpu_kernel void @bounds(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %from = call ptr addrspace(7) @llvm.amdgcn.make.buffer.rsrc.p7.p1(ptr addrspace(1) %in, i16 0, i64 16, i32 822243328)
  %resource = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %out, i16 0, i64 16, i32 822243328)
  %to = addrspacecast ptr addrspace(8) %resource to ptr addrspace(7)
  %source = getelementptr [2 x i32], ptr addrspace(7) %from, i64 1, i32 %lane
  %value = load i32, ptr addrspace(7) %source, !nontemporal !{i32 1}
  %place = getelementptr i32, ptr addrspace(7) %to, i32 %lane
  store i32 %value, ptr addrspace(7) %place
  %beyond = getelementptr i32, ptr addrspace(7) %place, i16 4
  store i32 7, ptr addrspace(7) %beyond
  ret void
}

; The offset is negative on the way.
; launch: 2
; out: i32 11 12
; in: i32 10 11 12
; value: i32 -3
define amdgpu_kernel void @out_and_back(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %back) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %from = call ptr addrspace(7) @llvm.amdgcn.make.buffer.rsrc.p7.p1(ptr addrspace(1) %in, i16 0, i64 12, i32 822243328)
  %index = add i32 %lane, %back
  %before = getelementptr i32, ptr addrspace(7) %from, i32 %index
  %source = getelementptr i8, ptr addrspace(7) %before, i32 16
  %value = load i32, ptr addrspace(7) %source
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  store i32 %value, ptr addrspace(1) %place
  ret void
}

define internal ptr addrspace(7) @next(ptr addrspace(7) %p) noinline {
  %q = getelementptr i32, ptr addrspace(7) %p, i32 1
  ret ptr addrspace(7) %q
}

; Lanes take different resources through a call, memory, an aggregate and a loop.
; launch: 4
; out: i32 1 30 6 100
; in: i32 1 2 3 4
; in: i32 10 20 30 40
define amdgpu_kernel void @everywhere(ptr addrspace(1) %out, ptr addrspace(1) %a, ptr addrspace(1) %b) {
entry:
  %slot = alloca { i8, ptr addrspace(7) }, addrspace(5)
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %first = call ptr addrspace(7) @llvm.amdgcn.make.buffer.rsrc.p7.p1(ptr addrspace(1) %a, i16 0, i64 16, i32 822243328)
  %second = call ptr addrspace(7) @llvm.amdgcn.make.buffer.rsrc.p7.p1(ptr addrspace(1) %b, i16 0, i64 16, i32 822243328)
  %odd = trunc i32 %lane to i1
  %chosen = select i1 %odd, ptr addrspace(7) %second, ptr addrspace(7) %first
  %record = insertvalue { i8, ptr addrspace(7) } zeroinitializer, ptr addrspace(7) %chosen, 1
  store volatile { i8, ptr addrspace(7) } %record, ptr addrspace(5) %slot
  %again = load volatile { i8, ptr addrspace(7) }, ptr addrspace(5) %slot
  %start = extractvalue { i8, ptr addrspace(7) } %again, 1
  %last = getelementptr i32, ptr addrspace(7) %chosen, i32 %lane
  br label %loop
loop:
  %p = phi ptr addrspace(7) [ %start, %entry ], [ %q, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %value = load i32, ptr addrspace(7) %p
  %more = add i32 %sum, %value
  %q = call ptr addrspace(7) @next(ptr addrspace(7) %p)
  %done = icmp eq ptr addrspace(7) %p, %last
  br i1 %done, label %end, label %loop
end:
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  store i32 %more, ptr addrspace(1) %place
  ret void
}

; launch: 4
; out: i32 8 0x40800000 0x00040000 9 -1 0x44004400
define amdgpu_kernel void @atomics(ptr addrspace(1) %out) {
  %p = call ptr addrspace(7) @llvm.amdgcn.make.buffer.rsrc.p7.p1(ptr addrspace(1) %out, i16 0, i64 24, i32 822243328)
  %a = atomicrmw add ptr addrspace(7) %p, i32 2 seq_cst
  %float = getelementptr i8, ptr addrspace(7) %p, i32 4
  %b = atomicrmw fadd ptr addrspace(7) %float, float 1.0 syncscope("agent") monotonic, !amdgpu.no.fine.grained.memory !{}
  %byte = getelementptr i8, ptr addrspace(7) %p, i32 10
  %c = atomicrmw add ptr addrspace(7) %byte, i8 1 acq_rel
  %word = getelementptr i8, ptr addrspace(7) %p, i32 12
  %d = cmpxchg ptr addrspace(7) %word, i32 0, i32 9 release acquire
  %signed = getelementptr i8, ptr addrspace(7) %p, i32 16
  %e = atomicrmw min ptr addrspace(7) %signed, i32 -1 syncscope("workgroup") monotonic, !amdgpu.no.fine.grained.memory !{}
  %pair = getelementptr i8, ptr addrspace(7) %p, i32 20
  %f = atomicrmw fadd ptr addrspace(7) %pair, <2 x half> <half 1.0, half 1.0> monotonic, !amdgpu.no.fine.grained.memory !{}
  ret void
}

; launch: 1
; out: i8 2 3 4 5 6 1 1 0 1 0 3 4
; in: i8 1 2 3 4 5 6 7 8
; value: i32 5
define amdgpu_kernel void @blocks_and_odd_types(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %length) {
  %from = call ptr addrspace(7) @llvm.amdgcn.make.buffer.rsrc.p7.p1(ptr addrspace(1) %in, i16 0, i64 8, i32 822243328)
  %to = call ptr addrspace(7) @llvm.amdgcn.make.buffer.rsrc.p7.p1(ptr addrspace(1) %out, i16 0, i64 12, i32 822243328)
  %second = getelementptr i8, ptr addrspace(7) %from, i32 1
  call void @llvm.memcpy.p7.p7.i32(ptr addrspace(7) %to, ptr addrspace(7) %second, i32 %length, i1 false)
  %tail = getelementptr i8, ptr addrspace(7) %to, i32 5
  call void @llvm.memset.p7.i32(ptr addrspace(7) %tail, i8 1, i32 2, i1 false)
  %record = load { i1, i16 }, ptr addrspace(7) %from
  %end = getelementptr i8, ptr addrspace(7) %to, i32 8
  store { i1, i16 } %record, ptr addrspace(7) %end
  ret void
}

; launch: 1
; out: i32 0 7 0 5
; in: i32 3 0 1
define amdgpu_kernel void @vector_of_pointers(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %to = call ptr addrspace(7) @llvm.amdgcn.make.buffer.rsrc.p7.p1(ptr addrspace(1) %out, i16 0, i64 16, i32 822243328)
  %indices = load <3 x i32>, ptr addrspace(1) %in, align 4
  %places = getelementptr i32, ptr addrspace(7) %to, <3 x i32> %indices
  %mask = icmp ne <3 x i32> %indices, zeroinitializer
  call void @llvm.masked.scatter.v3i32.v3p7(<3 x i32> <i32 5, i32 6, i32 7>, <3 x ptr addrspace(7)> align 4 %places, <3 x i1> %mask)
  ret void
}

; A strided pointer has an index between its resource and its offset.
; launch: 2
; out: i32 11 13
; in: i32 10 11 12 13
define amdgpu_kernel void @strided(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %resource = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %in, i16 8, i64 16, i32 16936960)
  %start = addrspacecast ptr addrspace(8) %resource to ptr addrspace(9)
  %bits = ptrtoint ptr addrspace(9) %start to i192
  %wide = zext i32 %lane to i192
  %index = shl i192 %wide, 32
  %both = or i192 %bits, %index
  %record = inttoptr i192 %both to ptr addrspace(9)
  %field = getelementptr i8, ptr addrspace(9) %record, i32 4
  %value = load i32, ptr addrspace(9) %field
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  store i32 %value, ptr addrspace(1) %place
  ret void
}
