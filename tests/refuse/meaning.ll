; error: the calling convention 'ptx_kernel' is not supported
define ptx_kernel void @k() { ; here
  ret void
}
; error: the runtime 'amdpal'
target triple = "amdgcn-amd-amdpal" ; here
; error: the triple 'amdgpu9.42-amd-amdhsa' is for gfx942, not gfx1100
target triple = "amdgpu9.42-amd-amdhsa"
; error: it says 'i128:128'
target datalayout = "e-i64:64-i128:128-v16:16-v32:32-n16:32:64" ; here
; error: it lacks 'p3:32:32'
target datalayout = "e-i64:64-v16:16-v24:32-n8:16:32:64" ; here
; error: the feature '+precise-memory'
define amdgpu_kernel void @k() "target-features"="+precise-memory" { ; here
  ret void
}
; error: 'naked' is not supported
define void @f() #0 {
  unreachable
}
attributes #0 = { nounwind naked } ; here
; error: 'inalloca' is not supported
declare void @f(ptr inalloca(i32)) ; here
; error: 'someday' is not supported
declare void @f() someday ; here
; error: 'gc' is not supported
declare void @f() gc "shadow-stack" ; here
; error: 'partition' is not supported
@x = addrspace(1) global i32 0, partition "other" ; here
; error: 'trap-func-name' is not supported
define void @f() {
  call void @llvm.trap() #0
  ret void
}
attributes #0 = { "trap-func-name"="handler" } ; here
; error: the operand bundle 'deopt' is not supported
define void @f() {
  call void @f() [ "deopt"(i32 0) ] ; here
  ret void
}
; error: invalid value 'flush' for 'denormal-fp-math'
declare void @f() "denormal-fp-math"="flush" ; here
; error: an `i1` in a scalar register
define i1 @f(i32 %x) {
  %lanes = call i1 asm "v_cmp_eq_u32 $0, 0, $1", "=s,v"(i32 %x) ; here
  ret i1 %lanes
}
; error: an `i1` in a scalar register
define i32 @f(i32 %x) {
  %chosen = call i32 asm "v_cndmask_b32 $0, 7, $1, $2", "=v,v,s"(i32 %x, i1 true) ; here
  ret i32 %chosen
}
; error: an `i1` in a scalar register
define void @f(i1 %flag) {
  call void asm sideeffect "; $0", "s"(i1 %flag) ; here
  ret void
}
; error: recursion by `musttail` through a `byval` argument
define void @f(ptr addrspace(5) byval(i32) %p) { ; here
  musttail call void @f(ptr addrspace(5) byval(i32) %p)
  ret void
}
; error: `x` cannot be in the section `.text`
@x = addrspace(1) global i32 1, section ".text"
