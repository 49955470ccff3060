; Processors that reach scratch through a buffer resource in s[0:3].
; processors: gfx803 gfx900 gfx1030 gfx701 gfx1010

define internal i32 @keeps_its_frame(i32 %index) noinline {
  %slots = alloca [2 x i32], addrspace(5)
  %slot = getelementptr i32, ptr addrspace(5) %slots, i32 %index
  store volatile i32 7, ptr addrspace(5) %slot
  call void asm sideeffect "s_mov_b32 s4, 0", "~{s0},~{s1},~{s2},~{s3},~{s4}"()
  %kept = load volatile i32, ptr addrspace(5) %slot
  ret i32 %kept
}

; launch: 1
; out: i32 7
; value: i32 1
define amdgpu_kernel void @a_clobber_that_is_not_written(ptr addrspace(1) %out, i32 %index) {
  %kept = call i32 @keeps_its_frame(i32 %index)
  store i32 %kept, ptr addrspace(1) %out
  ret void
}

define internal void @add_half(ptr %sum) noinline {
  %old = atomicrmw fadd ptr %sum, double 0.5 syncscope("agent") monotonic, align 8
  ret void
}

; launch: 3
; out: f64 1.5
define amdgpu_kernel void @a_flat_atomic_of_two_dwords(ptr %sum) {
  call void @add_half(ptr %sum)
  ret void
}
