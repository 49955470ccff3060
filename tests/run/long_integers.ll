; Carries, and the short ways of dividing long integers.

; The carry goes through a dword of all ones.
; launch: 1
; out: i32 0 0 1
; in: i32 -1 -1 1 0
define amdgpu_kernel void @carry_chain(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %lane
  %all = load [4 x i32], ptr addrspace(1) %from
  %a0 = extractvalue [4 x i32] %all, 0
  %a1 = extractvalue [4 x i32] %all, 1
  %b0 = extractvalue [4 x i32] %all, 2
  %b1 = extractvalue [4 x i32] %all, 3
  %low = call { i32, i1 } @llvm.uadd.with.overflow.i32(i32 %a0, i32 %b0)
  %carry = extractvalue { i32, i1 } %low, 1
  %bit = zext i1 %carry to i32
  %first = call { i32, i1 } @llvm.uadd.with.overflow.i32(i32 %a1, i32 %b1)
  %partial = extractvalue { i32, i1 } %first, 0
  %second = call { i32, i1 } @llvm.uadd.with.overflow.i32(i32 %partial, i32 %bit)
  %one = extractvalue { i32, i1 } %first, 1
  %other = extractvalue { i32, i1 } %second, 1
  %either = or i1 %one, %other
  %r0 = extractvalue { i32, i1 } %low, 0
  %r1 = extractvalue { i32, i1 } %second, 0
  %r2 = zext i1 %either to i32
  %v0 = insertelement <3 x i32> poison, i32 %r0, i32 0
  %v1 = insertelement <3 x i32> %v0, i32 %r1, i32 1
  %v2 = insertelement <3 x i32> %v1, i32 %r2, i32 2
  store <3 x i32> %v2, ptr addrspace(1) %out, align 4
  ret void
}

; The quotient and the remainder by 2^70 round toward zero.
; launch: 2
; out: i128 -2 -5 3 1
; in: i128 -2361183241434822606853 3541774862152233910273
define amdgpu_kernel void @by_a_power(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i128, ptr addrspace(1) %in, i32 %lane
  %x = load i128, ptr addrspace(1) %from, align 16
  %q = sdiv i128 %x, 1180591620717411303424
  %r = srem i128 %x, 1180591620717411303424
  %first = getelementptr [2 x i128], ptr addrspace(1) %out, i32 %lane, i32 0
  %second = getelementptr [2 x i128], ptr addrspace(1) %out, i32 %lane, i32 1
  store i128 %q, ptr addrspace(1) %first, align 16
  store i128 %r, ptr addrspace(1) %second, align 16
  ret void
}

; The lanes take different paths: 32 unsigned bits, a negative number, and 33 bits.
; launch: 3
; out: i64 613566756 3  -2 -3  613566756 4
; in: i64 4294967295 -17 4294967296
; value: i64 7
define amdgpu_kernel void @short_and_long(ptr addrspace(1) %out, ptr addrspace(1) %in, i64 %y) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i64, ptr addrspace(1) %in, i32 %lane
  %x = load i64, ptr addrspace(1) %from
  %r = srem i64 %x, %y
  %q = sdiv i64 %x, %y
  %first = getelementptr [2 x i64], ptr addrspace(1) %out, i32 %lane, i32 0
  %second = getelementptr [2 x i64], ptr addrspace(1) %out, i32 %lane, i32 1
  store i64 %q, ptr addrspace(1) %first
  store i64 %r, ptr addrspace(1) %second
  ret void
}

; launch: 4
; out: i64 613566756 3 0 4294967295 0 4294967295 1 0
; in: i64 7 0x100000000 0x100000007 0xffffffff
; value: i32 -1
define amdgpu_kernel void @short_dividend(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %short) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i64, ptr addrspace(1) %in, i32 %lane
  %divisor = load i64, ptr addrspace(1) %from
  %dividend = zext i32 %short to i64
  %quotient = udiv i64 %dividend, %divisor
  %remainder = urem i64 %dividend, %divisor
  %first = getelementptr [2 x i64], ptr addrspace(1) %out, i32 %lane
  %second = getelementptr i64, ptr addrspace(1) %first, i32 1
  store i64 %quotient, ptr addrspace(1) %first
  store i64 %remainder, ptr addrspace(1) %second
  ret void
}
