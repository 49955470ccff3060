; stop-after: shape-cfg

; A kernel's flat argument is global, and LDS stays LDS round a loop.
; 1: load float, ptr addrspace(1)
; 1: phi ptr addrspace(3)
@lds = addrspace(3) global [64 x float] poison
define amdgpu_kernel void @known(float* %p, i1 %c) {
entry: br label %loop
loop: %at = phi ptr [ addrspacecast (ptr addrspace(3) @lds to ptr), %entry ], [ %next, %loop ]
  %x = load volatile float, float* %p
  %y = load float, float* %p
  store float %y, ptr %at
  %next = getelementptr float, ptr %at, i32 1
  br i1 %c, label %loop, label %end
end: ret void
}

; A choice between two spaces, or with null, stays flat; so does a callable function's argument.
; 3: store i32 0, ptr %
define void @unknown(ptr %p, ptr addrspace(3) %l, ptr addrspace(1) %g, i1 %c) {
  %lf = addrspacecast ptr addrspace(3) %l to ptr
  %gf = addrspacecast ptr addrspace(1) %g to ptr
  %mixed = select i1 %c, ptr %lf, ptr %gf
  %maybe = select i1 %c, ptr %lf, ptr null
  store i32 0, ptr %mixed
  store i32 0, ptr %maybe
  store i32 0, ptr %p
  ret void
}
