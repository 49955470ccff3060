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
