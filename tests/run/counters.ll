; The last value of a counter is where its known bits would go wrong.

; launch: 1
; out: i32 27392
define amdgpu_kernel void @tested_before_the_step(ptr addrspace(1) %out) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %half = ashr i32 %i, 1
  %high = lshr i32 %i, 4
  %bit = and i32 %high, 1
  %third = udiv i32 %i, 3
  %some = add i32 %half, %bit
  %term = add i32 %some, %third
  %more = add i32 %sum, %term
  %next = add i32 %i, 1
  %again = icmp ult i32 %i, 256
  br i1 %again, label %loop, label %exit, !llvm.loop !0
exit:
  store i32 %more, ptr addrspace(1) %out
  ret void
}

; launch: 1
; out: i32 54869
define amdgpu_kernel void @inclusive_bound(ptr addrspace(1) %out) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 2, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %half = ashr i32 %i, 1
  %high = lshr i32 %i, 4
  %bit = and i32 %high, 1
  %third = udiv i32 %i, 3
  %some = add i32 %half, %bit
  %term = add i32 %some, %third
  %more = add i32 %sum, %term
  %next = add i32 %i, 2
  %again = icmp sle i32 %next, 512
  br i1 %again, label %loop, label %exit, !llvm.loop !0
exit:
  store i32 %more, ptr addrspace(1) %out
  ret void
}

; launch: 1
; out: i32 27799
define amdgpu_kernel void @unequal(ptr addrspace(1) %out) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 3, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %half = ashr i32 %i, 1
  %high = lshr i32 %i, 4
  %bit = and i32 %high, 1
  %third = udiv i32 %i, 3
  %some = add i32 %half, %bit
  %term = add i32 %some, %third
  %more = add i32 %sum, %term
  %next = add i32 %i, 4
  %again = icmp ne i32 %i, 515
  br i1 %again, label %loop, label %exit, !llvm.loop !0
exit:
  store i32 %more, ptr addrspace(1) %out
  ret void
}

; launch: 1
; out: i32 1431653717
define amdgpu_kernel void @from_below_zero(ptr addrspace(1) %out) {
entry:
  br label %loop
loop:
  %i = phi i32 [ -70, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %half = ashr i32 %i, 1
  %high = lshr i32 %i, 4
  %bit = and i32 %high, 1
  %third = udiv i32 %i, 3
  %some = add i32 %half, %bit
  %term = add i32 %some, %third
  %more = add i32 %sum, %term
  %next = add i32 %i, 1
  %again = icmp slt i32 %next, 9
  br i1 %again, label %loop, label %exit, !llvm.loop !0
exit:
  store i32 %more, ptr addrspace(1) %out
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.disable"}
