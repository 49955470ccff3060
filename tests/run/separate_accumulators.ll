; On gfx908 the sum of an MFMA is always in accumulator registers. Each product here adds 1 * 2 to
; every element.
; processors: gfx908 gfx90a

; The two sums change places on every trip, which makes a cycle of copies.
; launch: 64
; value: i32 3
; out: f32 104.0 104.0 104.0 104.0 2.0 2.0 2.0 2.0
define amdgpu_kernel void @exchanged(i32 %trips, ptr addrspace(1) %out) {
entry:
  br label %loop
loop:
  %trip = phi i32 [ 0, %entry ], [ %next, %loop ]
  %a = phi <4 x float> [ splat (float 100.0), %entry ], [ %b, %loop ]
  %b = phi <4 x float> [ zeroinitializer, %entry ], [ %sum, %loop ]
  %sum = call <4 x float> @llvm.amdgcn.mfma.f32.4x4x1f32(float 1.0, float 2.0, <4 x float> %a, i32 0, i32 0, i32 0)
  %next = add i32 %trip, 1
  %again = icmp ult i32 %next, %trips
  br i1 %again, label %loop, label %end
end:
  %second = getelementptr <4 x float>, ptr addrspace(1) %out, i32 1
  store <4 x float> %sum, ptr addrspace(1) %out
  store <4 x float> %b, ptr addrspace(1) %second
  ret void
}

define internal <4 x float> @once_more(<4 x float> %sum) noinline {
  %more = call <4 x float> @llvm.amdgcn.mfma.f32.4x4x1f32(float 1.0, float 2.0, <4 x float> %sum, i32 0, i32 0, i32 0)
  ret <4 x float> %more
}

; launch: 64
; out: f32 6.0 6.0 6.0 6.0
define amdgpu_kernel void @across_a_call(ptr addrspace(1) %out) {
  %kept = call <4 x float> @llvm.amdgcn.mfma.f32.4x4x1f32(float 1.0, float 2.0, <4 x float> zeroinitializer, i32 0, i32 0, i32 0)
  %more = call <4 x float> @once_more(<4 x float> %kept)
  %both = fadd <4 x float> %kept, %more
  store <4 x float> %both, ptr addrspace(1) %out
  ret void
}

; gfx908's instruction cannot give the old value, so the second addition is a loop.
; launch: 1
; out: f32 3.0 1.0
define amdgpu_kernel void @float_atomics(ptr addrspace(1) %out) {
  %unread = atomicrmw fadd ptr addrspace(1) %out, float 1.0 monotonic, !amdgpu.no.fine.grained.memory !0, !amdgpu.ignore.denormal.mode !0
  %old = atomicrmw fadd ptr addrspace(1) %out, float 2.0 monotonic, !amdgpu.no.fine.grained.memory !0, !amdgpu.ignore.denormal.mode !0
  %second = getelementptr float, ptr addrspace(1) %out, i32 1
  store float %old, ptr addrspace(1) %second
  ret void
}
!0 = !{}
