; stop-after: shape-cfg

; An atomic that PCIe lacks needs a loop, unless the memory is known to be near.
; 1: cmpxchg
; 1: atomicrmw or
; 1: atomicrmw add
define void @reach(ptr addrspace(1) %p) {
  atomicrmw or ptr addrspace(1) %p, i32 1 monotonic
  atomicrmw or ptr addrspace(1) %p, i32 1 monotonic, !amdgpu.no.remote.memory !{}
  atomicrmw add ptr addrspace(1) %p, i32 1 monotonic
  ret void
}

; LDS adds floats by itself, but not doubles.
; 1: atomicrmw fadd
; 1: cmpxchg
define void @floats(ptr addrspace(3) %p) {
  atomicrmw fadd ptr addrspace(3) %p, float 1.0 monotonic
  atomicrmw fadd ptr addrspace(3) %p, double 1.0 monotonic
  ret void
}

; A wide flat atomic checks for private memory.
; 1: is.private
; 1: load i64, ptr addrspace(5)
define void @flat(ptr %p) {
  atomicrmw add ptr %p, i64 1 monotonic
  ret void
}
