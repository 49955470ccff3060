; The second load goes before the first one's reader.
; changes: schedule
; has: align 4 class 1>\n  %3:v1 = global_load_b32
define float @loads_go_first(ptr addrspace(1) %p, ptr addrspace(1) %q) {
  %a = load float, ptr addrspace(1) %p
  %square = fmul float %a, %a
  %b = load float, ptr addrspace(1) %q
  %r = fadd float %square, %b
  ret float %r
}
