; What preparation expands or rewrites before lowering.

; launch: 8
; in: f32 0x40b00000 0xc0b00000 0x7f61b1e6 0x000116c2 0xc0c00000 0x3f800000 0x40e00000 0x7149f2ca
; in: f32 0x40000000 0x40000000 0x40e33333 0x0000085d 0x40400000 0x7f800000 0x80000007 0x0e736390
; out: f32 0x3fc00000 0xbfc00000 0x408b4a25 0x000002c5 0x80000000 0x3f800000 0x00000000 0x0d8483a0
define amdgpu_kernel void @remainder_f32(ptr addrspace(1) %xs, ptr addrspace(1) %ys, ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %xp = getelementptr float, ptr addrspace(1) %xs, i32 %lane
  %yp = getelementptr float, ptr addrspace(1) %ys, i32 %lane
  %rp = getelementptr float, ptr addrspace(1) %out, i32 %lane
  %x = load float, ptr addrspace(1) %xp
  %y = load float, ptr addrspace(1) %yp
  %r = frem float %x, %y
  store float %r, ptr addrspace(1) %rp
  ret void
}

; launch: 4
; in: f64 0x4016000000000000 0xffe1ccf385ebc8a0 0x000012688b70e62b 0x6974e718d7d7625a
; in: f64 0xc000000000000000 0x400a666666666666 0x00000000000017b8 0x16687e92154ef7ac
; out: f64 0x3ff8000000000000 0xbf9b021aa360f700 0x0000000000000343 0x16547cb1e27e03c0
define amdgpu_kernel void @remainder_f64(ptr addrspace(1) %xs, ptr addrspace(1) %ys, ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %xp = getelementptr double, ptr addrspace(1) %xs, i32 %lane
  %yp = getelementptr double, ptr addrspace(1) %ys, i32 %lane
  %rp = getelementptr double, ptr addrspace(1) %out, i32 %lane
  %x = load double, ptr addrspace(1) %xp
  %y = load double, ptr addrspace(1) %yp
  %r = frem double %x, %y
  store double %r, ptr addrspace(1) %rp
  ret void
}

; launch: 1
; in: i8 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32 33 34 35 36 37 38 39 40 41 42 43 44 45 46 47
; out: i8 0 1 2 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32 33 34 35 36 40 41 42 43 3 3 3 47
; value: i32 3
; value: i32 0
; value: i32 37
; launch: 1
; in: i8 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32 33 34 35 36 37 38 39 40 41 42 43 44 45 46 47
; out: i8 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32 33 34 35 36 37 38 39 35 36 37 38 39 40 41 42 43 0 0 0 47
; value: i32 0
; value: i32 5
; value: i32 35
; launch: 1
; in: i8 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32 33 34 35 36 37 38 39 40 41 42 43 44 45 46 47
; out: i8 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32 33 34 35 36 37 38 39 40 41 42 43 2 2 2 47
; value: i32 2
; value: i32 1
; value: i32 0
define amdgpu_kernel void @overlapping(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %to, i32 %from, i32 %n) {
  call void @llvm.memcpy.p1.p1.i32(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 48, i1 false)
  %t = getelementptr i8, ptr addrspace(1) %out, i32 %to
  %f = getelementptr i8, ptr addrspace(1) %out, i32 %from
  call void @llvm.memmove.p1.p1.i32(ptr addrspace(1) %t, ptr addrspace(1) %f, i32 %n, i1 false)
  %end = getelementptr i8, ptr addrspace(1) %out, i32 44
  %byte = trunc i32 %to to i8
  call void @llvm.memset.p1.i32(ptr addrspace(1) %end, i8 %byte, i32 3, i1 false)
  ret void
}

; Eight lanes meet in each word: two to a byte, four to a half, and all in the double.
; launch: 8
; out: i8 0x04 0x06 0x08 0x0a 0x06 0x00 0x07 0x00 0 0 0 0 0 0 0x20 0x40 0 9 0 0
define amdgpu_kernel void @narrow_atomics(ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %quarter = and i32 %lane, 3
  %bytep = getelementptr i8, ptr addrspace(1) %out, i32 %quarter
  %byte = trunc i32 %lane to i8
  atomicrmw add ptr addrspace(1) %bytep, i8 %byte monotonic
  %odd = and i32 %lane, 1
  %halfp = getelementptr [2 x i16], ptr addrspace(1) %out, i32 1, i32 %odd
  %half = trunc i32 %lane to i16
  atomicrmw max ptr addrspace(1) %halfp, i16 %half monotonic
  %doublep = getelementptr i8, ptr addrspace(1) %out, i32 8
  atomicrmw fadd ptr addrspace(1) %doublep, double 1.0 monotonic
  %flag = getelementptr i8, ptr addrspace(1) %out, i32 17
  cmpxchg ptr addrspace(1) %flag, i8 0, i8 9 acq_rel monotonic
  cmpxchg ptr addrspace(1) %flag, i8 0, i8 5 acq_rel monotonic
  ret void
}

; An array in registers is written by the byte at a run-time index, and read by the word.
; launch: 4
; out: i64 0x08070605040302ff 0x0807060504ff0201 0x080706ff04030201 0x08ff060504030201
define amdgpu_kernel void @array_in_registers(ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %array = alloca [2 x i32], addrspace(5)
  store <2 x i32> <i32 67305985, i32 134678021>, ptr addrspace(5) %array
  %bytep = getelementptr i16, ptr addrspace(5) %array, i32 %lane
  store i8 -1, ptr addrspace(5) %bytep
  %all = load i64, ptr addrspace(5) %array, align 4
  %rp = getelementptr i64, ptr addrspace(1) %out, i32 %lane
  store i64 %all, ptr addrspace(1) %rp
  ret void
}

define internal i32 @bump(ptr addrspace(5) byval(i32) %p) {
  %old = load i32, ptr addrspace(5) %p
  %new = add i32 %old, 10
  store i32 %new, ptr addrspace(5) %p
  ret i32 %new
}

; An inlined callee changes its own copy of a byval argument.
; launch: 2
; out: i32 10 12
define amdgpu_kernel void @inlined_byval(ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = alloca i32, addrspace(5)
  store i32 %lane, ptr addrspace(5) %slot
  %bumped = call i32 @bump(ptr addrspace(5) byval(i32) %slot)
  %kept = load i32, ptr addrspace(5) %slot
  %r = add i32 %bumped, %kept
  %rp = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  store i32 %r, ptr addrspace(1) %rp
  ret void
}

; Each lane has a buffer resource of its own.
; launch: 4
; in: i32 10 20 30 40 50
; out: i32 20 30 40 50
define amdgpu_kernel void @divergent_resource(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %base = getelementptr i32, ptr addrspace(1) %in, i32 %lane
  %resource = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc(ptr addrspace(1) %base, i16 0, i64 8, i32 822243328)
  %r = call i32 @llvm.amdgcn.raw.ptr.buffer.load(ptr addrspace(8) %resource, i32 4, i32 0, i32 0)
  %rp = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  store i32 %r, ptr addrspace(1) %rp
  ret void
}

; This `trunc` is the rounding, and not the cast.
; launch: 1
; out: f32 -2
; value: f32 -2.75
define amdgpu_kernel void @constrained_rounding(ptr addrspace(1) %out, float %x) strictfp {
  %whole = call float @llvm.experimental.constrained.trunc.f32(float %x, metadata !"fpexcept.strict") strictfp
  store float %whole, ptr addrspace(1) %out
  ret void
}
