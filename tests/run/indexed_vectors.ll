; Vectors with a run-time index, which picks a register where it is uniform.

; Lane l starts with l, l+1, ... l+7. Element 6 becomes 50, and elements 6 and 5 are read.
; launch: 2
; out: i32 50 5 50 6
; value: i32 6
define amdgpu_kernel void @dwords(ptr addrspace(1) %out, i32 %index) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %one = insertelement <8 x i32> poison, i32 %lane, i32 0
  %all = shufflevector <8 x i32> %one, <8 x i32> poison, <8 x i32> zeroinitializer
  %old = add <8 x i32> %all, <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>
  %new = insertelement <8 x i32> %old, i32 50, i32 %index
  %before = sub i32 %index, 1
  %changed = extractelement <8 x i32> %new, i32 %index
  %kept = extractelement <8 x i32> %new, i32 %before
  %first = getelementptr [2 x i32], ptr addrspace(1) %out, i32 %lane, i32 0
  %second = getelementptr [2 x i32], ptr addrspace(1) %out, i32 %lane, i32 1
  store i32 %changed, ptr addrspace(1) %first
  store i32 %kept, ptr addrspace(1) %second
  ret void
}

; An index beyond the end gives poison, and must leave every other register alone.
; launch: 1
; out: i32 1 2 3 4 5 6 7 8 9 10
; in: i32 1 2 3 4 5 6 7 8 9 10
; value: i32 6
define amdgpu_kernel void @beyond_the_end(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %index) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %lane
  %all = load volatile <10 x i32>, ptr addrspace(1) %from, align 4
  %part = shufflevector <10 x i32> %all, <10 x i32> poison, <5 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4>
  %spoilt = insertelement <5 x i32> %part, i32 99, i32 %index
  %frozen = freeze <5 x i32> %spoilt
  store volatile <5 x i32> %frozen, ptr addrspace(1) %out, align 4
  store volatile <10 x i32> %all, ptr addrspace(1) %out, align 4
  ret void
}

; launch: 1
; out: i64 1 2 3 -1 5 0x600000000
; in: i64 1 2 3 4 5 0x600000000
; value: i32 3
define amdgpu_kernel void @pairs(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %index) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i64, ptr addrspace(1) %in, i32 %lane
  %old = load <6 x i64>, ptr addrspace(1) %from, align 8
  %new = insertelement <6 x i64> %old, i64 -1, i32 %index
  store <6 x i64> %new, ptr addrspace(1) %out, align 8
  ret void
}

; Each lane replaces another byte, by one that has further bits above it.
; launch: 2
; out: i8 1 2 3 0x77 5 6 7 8  1 2 3 4 0x77 6 7 8
; value: i32 0x5577
define amdgpu_kernel void @bytes(ptr addrspace(1) %out, i32 %wide) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %index = add i32 %lane, 3
  %byte = trunc i32 %wide to i8
  %new = insertelement <8 x i8> <i8 1, i8 2, i8 3, i8 4, i8 5, i8 6, i8 7, i8 8>, i8 %byte, i32 %index
  %to = getelementptr <8 x i8>, ptr addrspace(1) %out, i32 %lane
  store <8 x i8> %new, ptr addrspace(1) %to
  ret void
}

; Groups of 1,024 leave gfx9 64 registers, too few for the old vector beside the new.
; launch: 1
; out: i32 50 3 4
; in: i32 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31
; value: i32 3
define amdgpu_kernel void @old_and_new(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %index) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %lane
  %old = load <32 x i32>, ptr addrspace(1) %from, align 4
  %next = add i32 %index, 1
  %one = insertelement <32 x i32> %old, i32 50, i32 %index
  %other = insertelement <32 x i32> %old, i32 60, i32 %next
  %a = extractelement <32 x i32> %one, i32 3
  %b = extractelement <32 x i32> %other, i32 3
  %c = extractelement <32 x i32> %one, i32 4
  %second = getelementptr i32, ptr addrspace(1) %out, i32 1
  %third = getelementptr i32, ptr addrspace(1) %out, i32 2
  store i32 %a, ptr addrspace(1) %out
  store i32 %b, ptr addrspace(1) %second
  store i32 %c, ptr addrspace(1) %third
  ret void
}
