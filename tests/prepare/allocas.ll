; stop-after: shape-cfg

; An alloca that holds another's address goes, and then so does the other.
; 0: alloca
; 1: ret i32 %x
define i32 @nested(i32 %x) {
  %value = alloca i32
  %pointer = alloca ptr
  store ptr %value, ptr %pointer
  %p = load ptr, ptr %pointer
  store i32 %x, ptr %p
  %r = load i32, ptr %value
  ret i32 %r
}

; A run-time index selects among registers in a small array, but not in a large one.
; 1: alloca [64 x i32]
; 1: alloca
; 1: extractelement <4 x i32>
define i32 @indexed(i32 %i) {
  %small = alloca [4 x i32], addrspace(5)
  %large = alloca [64 x i32], addrspace(5)
  %s = getelementptr i32, ptr addrspace(5) %small, i32 %i
  %l = getelementptr i32, ptr addrspace(5) %large, i32 %i
  %a = load i32, ptr addrspace(5) %s
  %b = load i32, ptr addrspace(5) %l
  %r = add i32 %a, %b
  ret i32 %r
}

; An address that a call sees, and a volatile access, keep their memory.
; 2: alloca
declare void @take(ptr)
define void @kept() {
  %seen = alloca i32
  %volatile = alloca i32
  call void @take(ptr %seen)
  store volatile i32 0, ptr %volatile
  ret void
}
