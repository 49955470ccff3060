; Two branches come to need the same `v_div_scale`, with both of its results.

; launch: 1
; out: f64 0.25
; value: i32 14
; value: i32 1
define amdgpu_kernel void @twin_quotients(ptr addrspace(1) %out, i32 %n, i32 %side) {
entry:
  %is_left = icmp eq i32 %side, 0
  br i1 %is_left, label %left, label %right
left:
  %remainder = urem i32 %n, 5
  %d = uitofp i32 %remainder to double
  %q = fdiv double 1.0, %d
  store double %q, ptr addrspace(1) %out
  ret void
right:
  %quotient = udiv i32 %n, 5
  %multiple = mul i32 %quotient, 5
  %rest = sub i32 %n, %multiple
  %e = uitofp i32 %rest to double
  %r = fdiv double 1.0, %e
  store volatile double %r, ptr addrspace(1) %out
  ret void
}
