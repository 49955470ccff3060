; The upper half of the first operand changes places with the lower half of the second.
; processors: gfx950

; Lane 1 gets the first operand of lane 33 as its second result.
; launch: 64
; out: i32 33
define amdgpu_kernel void @second_result(ptr addrspace(1) %out) {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %other = add i32 %lane, 100
  %both = call { i32, i32 } @llvm.amdgcn.permlane32.swap(i32 %lane, i32 %other, i1 false, i1 false)
  %second = extractvalue { i32, i32 } %both, 1
  %is.one = icmp eq i32 %lane, 1
  br i1 %is.one, label %write, label %done
write:
  store i32 %second, ptr addrspace(1) %out
  br label %done
done:
  ret void
}
