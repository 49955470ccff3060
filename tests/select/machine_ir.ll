; Banks and control flow, as selection leaves them.
; passes: select

; has: s_mul_i32
; has: v_add_nc_u32
define i32 @uniform_values_stay_scalar(i32 inreg %a, i32 inreg %b, i32 %c) {
  %product = mul i32 %a, %b
  %r = add i32 %product, %c
  ret i32 %r
}

; has: v_mul_f32
define float @uniform_floats_need_the_vector_unit(float inreg %a, float inreg %b) {
  %r = fmul float %a, %b
  ret float %r
}

; has: p_cbranch_scc
; lacks: exec
define void @uniform_branch(i32 inreg %a, ptr addrspace(3) %p) {
entry: %c = icmp eq i32 %a, 0
  br i1 %c, label %arm, label %join
arm: store i32 0, ptr addrspace(3) %p
  br label %join
join: ret void
}

; has: exec
define void @divergent_branch(i32 %a, ptr addrspace(3) %p) {
entry: %c = icmp eq i32 %a, 0
  br i1 %c, label %arm, label %join
arm: store i32 0, ptr addrspace(3) %p
  br label %join
join: ret void
}

; has: p_cbranch_execnz
define i32 @divergent_loop(i32 %a) {
entry: br label %loop
loop: %x = phi i32 [ %a, %entry ], [ %next, %loop ]
  %next = lshr i32 %x, 1
  %more = icmp ugt i32 %next, 9
  br i1 %more, label %loop, label %end
end: ret i32 %next
}
