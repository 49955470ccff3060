; `inreg` arguments arrive in SGPRs for as long as there is room; the rest are loaded.
; processors: gfx90a gfx942 gfx1100

; launch: 1
; out: i32 3 500 7 9 11 13
; value: i8 3
; value: i16 500
; value: i64 7
; value: i32 8 8 8 9
; value: i32 11
; value: i64 13
define amdgpu_kernel void @mixed(ptr addrspace(1) inreg %out, i8 inreg %a, i16 inreg %b, i64 inreg %c, <4 x i32> inreg %d, i32 inreg %e, i64 inreg %f) {
  %a32 = zext i8 %a to i32
  %b32 = zext i16 %b to i32
  %c32 = trunc i64 %c to i32
  %d32 = extractelement <4 x i32> %d, i32 3
  %f32 = trunc i64 %f to i32
  %v0 = insertelement <6 x i32> poison, i32 %a32, i32 0
  %v1 = insertelement <6 x i32> %v0, i32 %b32, i32 1
  %v2 = insertelement <6 x i32> %v1, i32 %c32, i32 2
  %v3 = insertelement <6 x i32> %v2, i32 %d32, i32 3
  %v4 = insertelement <6 x i32> %v3, i32 %e, i32 4
  %v5 = insertelement <6 x i32> %v4, i32 %f32, i32 5
  store <6 x i32> %v5, ptr addrspace(1) %out, align 4
  ret void
}
