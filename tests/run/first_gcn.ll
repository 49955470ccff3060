; What only gfx6 and gfx7 have, and what they do in other ways.
; processors: gfx600 gfx701

; launch: 3
; in: f32 0.0 -0.0 4.0
; out: f32 0.0 -0.0 0.25
; out: f32 0.0 -0.0 0.5
; out: f32 0x7f7fffff 0xff7fffff 0.5
; out: f32 0xff7fffff 0xff7fffff 2.0
define amdgpu_kernel void @infinities(ptr addrspace(1) %in, ptr addrspace(1) %a, ptr addrspace(1) %b, ptr addrspace(1) %c, ptr addrspace(1) %d) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr float, ptr addrspace(1) %in, i32 %id
  %x = load float, ptr addrspace(1) %from
  %a.value = call float @llvm.amdgcn.rcp.legacy(float %x)
  %a.to = getelementptr float, ptr addrspace(1) %a, i32 %id
  store float %a.value, ptr addrspace(1) %a.to
  %b.value = call float @llvm.amdgcn.rsq.legacy(float %x)
  %b.to = getelementptr float, ptr addrspace(1) %b, i32 %id
  store float %b.value, ptr addrspace(1) %b.to
  %c.value = call float @llvm.amdgcn.rsq.clamp.f32(float %x)
  %c.to = getelementptr float, ptr addrspace(1) %c, i32 %id
  store float %c.value, ptr addrspace(1) %c.to
  %d.value = call float @llvm.amdgcn.log.clamp.f32(float %x)
  %d.to = getelementptr float, ptr addrspace(1) %d, i32 %id
  store float %d.value, ptr addrspace(1) %d.to
  ret void
}

; 683 * 3 is a tie, which only the tiny addend breaks. A `float` sum would lose it.
; launch: 1
; in: i16 0x6156 0x4200 0x0001
; out: i16 0x6801
define amdgpu_kernel void @half_fma_rounds_once(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %all = load <3 x half>, ptr addrspace(1) %in, align 2
  %x = extractelement <3 x half> %all, i32 0
  %y = extractelement <3 x half> %all, i32 1
  %z = extractelement <3 x half> %all, i32 2
  %sum = call half @llvm.fma.f16(half %x, half %y, half %z)
  store half %sum, ptr addrspace(1) %out
  ret void
}

; The address register would be -4 with the constant in the instruction's offset.
; launch: 1
; value: i32 -4
; out: i32 7
@shared = internal addrspace(3) global [2 x i32] poison
define amdgpu_kernel void @negative_lds_base(i32 %back, ptr addrspace(1) %out) {
  store volatile i32 7, ptr addrspace(3) @shared
  %before = getelementptr i8, ptr addrspace(3) @shared, i32 %back
  %first = getelementptr i8, ptr addrspace(3) %before, i32 4
  %value = load volatile i32, ptr addrspace(3) %first
  store i32 %value, ptr addrspace(1) %out
  ret void
}

; The second load's offset is beyond 8 bits of dwords.
; launch: 1
; out: i32 12
@table = internal addrspace(4) global { i32, [255 x i32], i32 } { i32 5, [255 x i32] zeroinitializer, i32 7 }
define amdgpu_kernel void @far_scalar_load(ptr addrspace(1) %out) {
  %far = getelementptr i32, ptr addrspace(4) @table, i32 256
  %a = load i32, ptr addrspace(4) @table
  %b = load i32, ptr addrspace(4) %far
  %sum = add i32 %a, %b
  store i32 %sum, ptr addrspace(1) %out
  ret void
}
