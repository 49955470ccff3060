@base = addrspace(1) global [4 x i32] [i32 1, i32 2, i32 3, i32 4]
@numbers = addrspace(1) global { ptr, ptr addrspace(3), i32, i64 } {
  ptr inttoptr (i64 -16 to ptr),
  ptr addrspace(3) addrspacecast (ptr null to ptr addrspace(3)),
  i32 trunc (i64 sub (i64 ptrtoint (ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @base, i64 12) to i64), i64 ptrtoint (ptr addrspace(1) @base to i64)) to i32),
  i64 add (i64 ptrtoint (ptr addrspace(1) @base to i64), i64 8) }

; launch: 1
; out: i32 -16 -1 -1 12 3
define amdgpu_kernel void @initialisers(ptr addrspace(1) %out) {
  %words = load <4 x i32>, ptr addrspace(1) @numbers, align 8
  store <4 x i32> %words, ptr addrspace(1) %out, align 4
  %third = load ptr addrspace(1), ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @numbers, i64 16)
  %value = load i32, ptr addrspace(1) %third
  %last = getelementptr i32, ptr addrspace(1) %out, i32 4
  store i32 %value, ptr addrspace(1) %last
  ret void
}

@maybe = extern_weak addrspace(1) global i32
declare extern_weak i32 @perhaps()

; launch: 1
; out: i32 1
define amdgpu_kernel void @absent_symbols_are_null(ptr addrspace(1) %out) {
  %has_variable = icmp ne ptr addrspace(1) @maybe, null
  %has_function = icmp ne ptr @perhaps, null
  %has_any = or i1 %has_variable, %has_function
  br i1 %has_any, label %present, label %absent
present:
  %value = call i32 @perhaps()
  store i32 %value, ptr addrspace(1) %out
  ret void
absent:
  store i32 1, ptr addrspace(1) %out
  ret void
}
