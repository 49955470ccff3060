; A promise binds the one use that makes it.

; launch: 1
; out: i32 0x123456 0
; in: i32 0x12345678
define amdgpu_kernel void @range_of_a_twin(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %small = load i32, ptr addrspace(1) %in, !range !{i32 0, i32 16}
  %word = load i32, ptr addrspace(1) %in
  %high = lshr i32 %word, 8
  store i32 %high, ptr addrspace(1) %out
  %is_small = icmp ult i32 %word, 16
  %kept = select i1 %is_small, i32 %small, i32 0
  %second = getelementptr i32, ptr addrspace(1) %out, i32 1
  store i32 %kept, ptr addrspace(1) %second
  ret void
}

; The sum wraps to 0, and the frozen index must be the one that was tested.
; launch: 1
; out: i32 7
; value: i32 0x3fffffff
define amdgpu_kernel void @flags_behind_a_freeze(ptr addrspace(1) %out, i32 %x) {
  %next = add nsw i32 %x, 1
  %scaled = shl nsw i32 %next, 2
  %index = freeze i32 %scaled
  %fits = icmp eq i32 %index, 0
  br i1 %fits, label %access, label %done
access:
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %index
  store i32 7, ptr addrspace(1) %at
  br label %done
done:
  ret void
}

; launch: 4
; out: i32 0
; value: i32 0
; value: f32 2.5
define amdgpu_kernel void @frozen_undefined_phi(ptr addrspace(1) %out, i32 %n, float %x) {
entry:
  %is_set = icmp ne i32 %n, 0
  br i1 %is_set, label %set, label %join
set:
  %whole = fptosi float %x to i32
  store volatile i32 %whole, ptr addrspace(1) %out
  br label %join
join:
  %maybe = phi i32 [ %whole, %set ], [ poison, %entry ]
  %frozen = freeze i32 %maybe
  %first = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %frozen)
  %difference = sub i32 %frozen, %first
  store i32 %difference, ptr addrspace(1) %out
  ret void
}

; The product rounds to 1 + 2^-11, so the fenced difference is zero; fused, it would be 2^-24.
; launch: 1
; out: f32 0
; value: f32 0x3f800800
; value: f32 0x3f801000
define amdgpu_kernel void @fence_between_negation_and_sum(ptr addrspace(1) %out, float %a, float %c) {
  %product = fmul contract float %a, %a
  %negated = fneg contract float %product
  %fenced = call float @llvm.arithmetic.fence.f32(float %negated)
  %sum = fadd contract float %c, %fenced
  store float %sum, ptr addrspace(1) %out
  ret void
}

define internal i1 @lesser_is_nan(float %x) {
  %lesser = call float @llvm.minimum.f32(float %x, float 2.0)
  %bits = bitcast float %lesser to i32
  %size = and i32 %bits, 2147483647
  %is_nan = icmp ugt i32 %size, 2139095040
  ret i1 %is_nan
}

; launch: 1
; out: i8 1
; value: f32 0x7fc00000
define amdgpu_kernel void @callee_keeps_its_nans(ptr addrspace(1) %out, float %x) "no-nans-fp-math"="true" {
  %is_nan = call i1 @lesser_is_nan(float %x)
  %byte = zext i1 %is_nan to i8
  store i8 %byte, ptr addrspace(1) %out
  ret void
}

; The 32-bit sum wraps, and the other index makes up for it.
; launch: 1
; out: i32 0 9
; value: i32 0x7ffffffe
; value: i64 0x80000000
define amdgpu_kernel void @index_that_wraps(ptr addrspace(1) %out, i32 %x, i64 %row) {
  %column = add i32 %x, 3
  %at = getelementptr inbounds [1 x i32], ptr addrspace(1) %out, i64 %row, i32 %column
  store i32 9, ptr addrspace(1) %at
  ret void
}
