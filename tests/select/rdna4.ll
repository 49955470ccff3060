; Intrinsics that gfx12 has in a form of its own.
; processors: gfx1200

; has: HW_REG_SHADER_CYCLES_HI
; has: s_wait_kmcnt 0x3
; has: s_sleep_var
define i64 @clock(i32 inreg %delay) {
  call void @llvm.amdgcn.s.wait.kmcnt(i16 3)
  call void @llvm.amdgcn.s.sleep.var(i32 %delay)
  %r = call i64 @llvm.readcyclecounter()
  ret i64 %r
}

; has: byte_sel:2
define float @third_byte(i32 %x) {
  %r = call float @llvm.amdgcn.cvt.f32.fp8(i32 %x, i32 2)
  ret float %r
}

; The scalar offset cannot be an inline constant.
; lacks: ], 16 offen
define float @offset(ptr addrspace(8) inreg %buffer, i32 %at) {
  %r = call float @llvm.amdgcn.raw.ptr.buffer.load.f32(ptr addrspace(8) %buffer, i32 %at, i32 16, i32 0)
  ret float %r
}

; once: v_maximum_f32
; once: v_rcp_f32
define float @one_reciprocal_for_two(float %x, float %y, float %divisor) {
  %a = fdiv arcp float %x, %divisor
  %b = fdiv arcp float %y, %divisor
  %r = call float @llvm.maximum.f32(float %a, float %b)
  ret float %r
}
