; Packed arithmetic whose low result reads high dwords, which gfx950 gets wrong in some places.
; processors: gfx950 gfx942

; launch: 1
; in: f32 2 3 5 7 11 13
; out: f32 -3 -8 32 34 23 34 34 32 9 8
define amdgpu_kernel void @selects(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr <6 x float>, ptr addrspace(1) %in, i32 %lane
  %v = load <6 x float>, ptr addrspace(1) %at, align 4
  %a = shufflevector <6 x float> %v, <6 x float> poison, <2 x i32> <i32 0, i32 1>
  %b = shufflevector <6 x float> %v, <6 x float> poison, <2 x i32> <i32 2, i32 3>
  %c = shufflevector <6 x float> %v, <6 x float> poison, <2 x i32> <i32 4, i32 5>
  %a.high = shufflevector <6 x float> %v, <6 x float> poison, <2 x i32> <i32 1, i32 1>
  %b.high = shufflevector <6 x float> %v, <6 x float> poison, <2 x i32> <i32 3, i32 3>
  %b.swapped = shufflevector <6 x float> %v, <6 x float> poison, <2 x i32> <i32 3, i32 2>
  %c.high = shufflevector <6 x float> %v, <6 x float> poison, <2 x i32> <i32 5, i32 5>
  %c.swapped = shufflevector <6 x float> %v, <6 x float> poison, <2 x i32> <i32 5, i32 4>
  %minus.a = fneg <2 x float> %a
  %r0 = call <2 x float> @llvm.fma.v2f32(<2 x float> %minus.a, <2 x float> %b.high, <2 x float> %c)
  %r1 = call <2 x float> @llvm.fma.v2f32(<2 x float> %a.high, <2 x float> %b.high, <2 x float> %c)
  %r2 = call <2 x float> @llvm.fma.v2f32(<2 x float> %a, <2 x float> %b, <2 x float> %c.high)
  %r3 = call <2 x float> @llvm.fma.v2f32(<2 x float> %a.high, <2 x float> %b.high, <2 x float> %c.swapped)
  %r4 = fadd <2 x float> %a, %b.swapped
  %out1 = getelementptr <2 x float>, ptr addrspace(1) %out, i32 1
  %out2 = getelementptr <2 x float>, ptr addrspace(1) %out, i32 2
  %out3 = getelementptr <2 x float>, ptr addrspace(1) %out, i32 3
  %out4 = getelementptr <2 x float>, ptr addrspace(1) %out, i32 4
  store <2 x float> %r0, ptr addrspace(1) %out
  store <2 x float> %r1, ptr addrspace(1) %out1
  store <2 x float> %r2, ptr addrspace(1) %out2
  store <2 x float> %r3, ptr addrspace(1) %out3
  store <2 x float> %r4, ptr addrspace(1) %out4
  ret void
}
