; Arithmetic follows the mode that it runs under.

; 1 + 2^-24, rounded up, down, and in a loop up again.
; launch: 1
; out: f32 0x3f800001 0x3f800000 0x3f800001 0x4b800001
; value: f32 1
; value: f32 0x33800000
; value: i32 2
define amdgpu_kernel void @rounding(ptr addrspace(1) %out, float %a, float %b, i32 %n) {
entry:
  call void @llvm.amdgcn.s.setreg(i32 2049, i32 1)
  %up = fadd float %a, %b
  call void @llvm.amdgcn.s.setreg(i32 2049, i32 2)
  %down = fadd float %a, %b
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @llvm.amdgcn.s.setreg(i32 2049, i32 1)
  %again = fadd float %a, %b
  %constant = uitofp i32 16777217 to float
  call void @llvm.amdgcn.s.setreg(i32 2049, i32 0)
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  %v0 = insertelement <4 x float> poison, float %up, i32 0
  %v1 = insertelement <4 x float> %v0, float %down, i32 1
  %v2 = insertelement <4 x float> %v1, float %again, i32 2
  %v3 = insertelement <4 x float> %v2, float %constant, i32 3
  store <4 x float> %v3, ptr addrspace(1) %out
  ret void
}

; Halves and doubles round down here and floats up: 1 - 1, 2048 - 2^-24 and -(1 + 2^-10)^2.
; launch: 1
; out: i16 0x8000 0x67ff 0xbc03
; value: i16 0x3c00
; value: i16 0xbc00
; value: i16 0x6800
; value: i16 0x8001
; value: i16 0x3c01
; value: i16 0xbc01
define amdgpu_kernel void @halves_have_their_own_mode(ptr addrspace(1) %out, half %a, half %b, half %c, half %d, half %e, half %f) {
  call void @llvm.amdgcn.s.setreg(i32 6145, i32 9)
  %zero = fadd half %a, %b
  %sum = fadd half %c, %d
  %product = fmul half %e, %f
  %v0 = insertelement <3 x half> poison, half %zero, i32 0
  %v1 = insertelement <3 x half> %v0, half %sum, i32 1
  %v2 = insertelement <3 x half> %v1, half %product, i32 2
  store <3 x half> %v2, ptr addrspace(1) %out, align 2
  ret void
}

; `roundeven` ignores the mode.
; launch: 8
; out: f64 0 2 2 -0.0 -4 1 3 4503599627370496
; in: f64 0.5 1.5 2.5 -0.25 -3.5 0.75 3.25 4503599627370495.5
define amdgpu_kernel void @nearest_while_rounding_up(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  call void @llvm.amdgcn.s.setreg(i32 6145, i32 5)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr double, ptr addrspace(1) %in, i32 %id
  %x = load double, ptr addrspace(1) %from
  %whole = call double @llvm.roundeven.f64(double %x)
  %to = getelementptr double, ptr addrspace(1) %out, i32 %id
  store double %whole, ptr addrspace(1) %to
  ret void
}
