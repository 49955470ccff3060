; The passes of the middle end that need no loop, each alone.

; changes: inline
; lacks: call i32
define internal i32 @twice(i32 %x) {
  %r = shl i32 %x, 1
  ret i32 %r
}
define i32 @short_callee(i32 %x) {
  %r = call i32 @twice(i32 %x)
  ret i32 %r
}

; changes: promote
; lacks: alloca
define i32 @variable(i32 %x) {
  %v = alloca i32, addrspace(5)
  store i32 %x, ptr addrspace(5) %v
  %r = load i32, ptr addrspace(5) %v
  ret i32 %r
}

; changes: promote-arrays
; has: extractelement
define i32 @array(<4 x i32> %x, i32 %i) {
  %v = alloca [4 x i32], addrspace(5)
  store <4 x i32> %x, ptr addrspace(5) %v
  %at = getelementptr i32, ptr addrspace(5) %v, i32 %i
  %r = load i32, ptr addrspace(5) %at
  ret i32 %r
}

; changes: if-convert
; has: select
define i32 @cheap_arm(i1 %c, i32 %x) {
entry: br i1 %c, label %arm, label %join
arm: %y = add i32 %x, 1
  br label %join
join: %r = phi i32 [ %x, %entry ], [ %y, %arm ]
  ret i32 %r
}

; keeps: if-convert
define i32 @arm_that_loads(i1 %c, ptr addrspace(1) %p) {
entry: br i1 %c, label %arm, label %join
arm: %y = load i32, ptr addrspace(1) %p
  br label %join
join: %r = phi i32 [ 0, %entry ], [ %y, %arm ]
  ret i32 %r
}

; changes: number-values
; lacks: = load
define i32 @stored_then_loaded(ptr addrspace(1) %p, i32 %x) {
  store i32 %x, ptr addrspace(1) %p
  %r = load i32, ptr addrspace(1) %p
  ret i32 %r
}

; keeps: number-values
define i32 @store_that_may_alias(ptr addrspace(1) %p, ptr addrspace(1) %q, i32 %x) {
  store i32 %x, ptr addrspace(1) %p
  store i32 0, ptr addrspace(1) %q
  %r = load i32, ptr addrspace(1) %p
  ret i32 %r
}

; changes: sink
define void @used_in_one_arm(i1 %c, ptr addrspace(1) %p, float %x) {
entry: %y = fdiv float 1.0, %x
  br i1 %c, label %arm, label %join
arm: store float %y, ptr addrspace(1) %p
  br label %join
join: ret void
}

; changes: combine-atomics
; has: ctpop
define amdgpu_kernel void @one_counter(ptr addrspace(1) %p) {
  atomicrmw add ptr addrspace(1) %p, i32 1 syncscope("agent") monotonic
  ret void
}

; The second load passes a store to another member.
; changes: free-loads
!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"pair", !1, i64 0, !1, i64 4}
!3 = !{!2, !1, i64 0}
!4 = !{!2, !1, i64 4}
define i32 @other_member(ptr addrspace(1) %to, ptr addrspace(1) %from) {
  store i32 1, ptr addrspace(1) %to, !tbaa !3
  %second = getelementptr i8, ptr addrspace(1) %from, i64 4
  %r = load i32, ptr addrspace(1) %second, !tbaa !4
  ret i32 %r
}

; Memory may be used again for another type, so only the load of another place is invariant.
; changes: free-loads
; once: !invariant.load
!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
define amdgpu_kernel void @used_again(ptr addrspace(1) %p, ptr addrspace(1) %other) {
  %a = load float, ptr addrspace(1) %p, !tbaa !4
  %b = load float, ptr addrspace(1) %other, !tbaa !4
  %sum = fadd float %a, %b
  %whole = fptosi float %sum to i32
  store i32 %whole, ptr addrspace(1) %p, !tbaa !3
  ret void
}

; changes: bypass-division
; once: sdiv i64
; once: udiv i32
define i64 @quotient_and_remainder(i64 %x, i64 %y) {
  %q = sdiv i64 %x, %y
  %r = srem i64 %x, %y
  %sum = add i64 %q, %r
  ret i64 %sum
}
