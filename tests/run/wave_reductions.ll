; Only the active lanes count.
; processors: gfx803 gfx942 gfx1030 gfx1100 gfx1100,+wavefrontsize64 gfx1200 gfx600

; The odd lanes below 30.
; launch: 30
; out: i32 225 1 0x43610000
define amdgpu_kernel void @odd_lanes(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %odd = trunc i32 %id to i1
  br i1 %odd, label %reduce, label %end
reduce:
  %sum = call i32 @llvm.amdgcn.wave.reduce.add.i32(i32 %id, i32 0)
  %least = call i32 @llvm.amdgcn.wave.reduce.umin.i32(i32 %id, i32 0)
  %float = uitofp i32 %id to float
  %total = call float @llvm.amdgcn.wave.reduce.fadd.f32(float %float, i32 0)
  store i32 %sum, ptr addrspace(1) %out
  %second = getelementptr i32, ptr addrspace(1) %out, i32 1
  store i32 %least, ptr addrspace(1) %second
  %third = getelementptr i32, ptr addrspace(1) %out, i32 2
  store float %total, ptr addrspace(1) %third
  br label %end
end:
  ret void
}
