; Accesses to LDS.

; passes: split-indices
; changes: pair-lds
; once: ds_load_2addr_b32
define i32 @two_loads(ptr addrspace(3) %p) {
  %q = getelementptr inbounds i32, ptr addrspace(3) %p, i32 5
  %a = load i32, ptr addrspace(3) %p
  %b = load i32, ptr addrspace(3) %q
  %r = add i32 %a, %b
  ret i32 %r
}

; passes: split-indices
; keeps: pair-lds
define i32 @store_between(ptr addrspace(3) %p, ptr addrspace(3) %other) {
  %q = getelementptr inbounds i32, ptr addrspace(3) %p, i32 5
  %a = load i32, ptr addrspace(3) %p
  store i32 %a, ptr addrspace(3) %other
  %b = load i32, ptr addrspace(3) %q
  ret i32 %b
}

; processors: gfx803
; changes: set-lds-limit
; has: m0
define i32 @limit(ptr addrspace(3) %p) {
  %r = load i32, ptr addrspace(3) %p
  ret i32 %r
}

; processors: gfx900
; keeps: set-lds-limit
define i32 @no_limit(ptr addrspace(3) %p) {
  %r = load i32, ptr addrspace(3) %p
  ret i32 %r
}
