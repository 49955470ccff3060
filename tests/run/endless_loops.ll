; Loops without an exit, which no lane enters here, beside a return that lanes wait for.

; launch: 4
; out: i32 7 7 7 7
define amdgpu_kernel void @beside_a_return(ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %mine = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  %bad = icmp ugt i32 %lane, 40
  br i1 %bad, label %hang, label %done
done:
  store i32 7, ptr addrspace(1) %mine
  ret void
hang:
  store volatile i32 1, ptr addrspace(1) %mine
  br label %hang
}

define i32 @checked(i32 %x, ptr addrspace(1) %log) noinline {
  %low = icmp slt i32 %x, 0
  br i1 %low, label %spin, label %next
next:
  %high = icmp sgt i32 %x, 99
  br i1 %high, label %outer, label %done
done:
  %twice = shl i32 %x, 1
  ret i32 %twice
spin:
  br label %spin
outer:
  br label %inner
inner:
  %seen = load volatile i32, ptr addrspace(1) %log
  %again = icmp ult i32 %seen, %x
  br i1 %again, label %inner, label %outer
}

; launch: 4
; out: i32 0 2 4 6
define amdgpu_kernel void @two_in_a_callee(ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %mine = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  %result = call i32 @checked(i32 %lane, ptr addrspace(1) %out)
  store i32 %result, ptr addrspace(1) %mine
  ret void
}

; Only compiled: nothing returns.
define amdgpu_kernel void @nothing_but_loops(ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %odd = trunc i32 %lane to i1
  br i1 %odd, label %left, label %right
left:
  store volatile i32 1, ptr addrspace(1) %out
  br label %left
right:
  store volatile i32 2, ptr addrspace(1) %out
  br label %right
}
