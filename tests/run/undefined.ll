; An undefined value may be anything, but only one thing once it is frozen or shifted.

; launch: 1
; out: i32 0 0
define amdgpu_kernel void @frozen_and_shifted(ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %half.set = insertelement <2 x i32> poison, i32 %lane, i32 0
  %wide = bitcast <2 x i32> %half.set to i64
  %frozen = freeze i64 %wide
  %zero = sub i64 %frozen, %frozen
  %bit = lshr i64 undef, 63
  %none = lshr i64 %bit, 1
  %sum = add i64 %zero, %none
  store i64 %sum, ptr addrspace(1) %out
  ret void
}
