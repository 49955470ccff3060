; The scalar unit overwrites what a vector access reads.
; processors: gfx1010
; changes: mend-hazards
; has: vm_vsrc(0)
  global_load_dword v1, v0, s[0:1]
  s_mov_b32 s1, 0

; A VALU instruction between them is enough.
; processors: gfx1010
; keeps: mend-hazards
  global_load_dword v1, v0, s[0:1]
  v_mov_b32_e32 v2, 0
  s_mov_b32 s1, 0

; The VALU overwrites what a scalar load reads.
; processors: gfx1010
; changes: mend-hazards
; has: s_mov_b32 null, 0
  s_load_dword s2, s[0:1], 0x0
  v_readfirstlane_b32 s1, v0

; The VALU writes exec after the scalar unit has read it.
; processors: gfx1010
; changes: mend-hazards
; has: sa_sdst(0)
  s_mov_b32 s0, exec_lo
  v_cmpx_eq_u32_e32 v0, v1

; A branch between LDS and memory.
; processors: gfx10-1-generic
; changes: mend-hazards
; has: s_waitcnt_vscnt null
  ds_write_b32 v0, v1
  s_cbranch_scc1 bb2
bb1:
  s_nop 0
bb2:
  global_store_dword v[2:3], v1, off

; RDNA2 has none of these.
; processors: gfx1030
; keeps: mend-hazards
  global_load_dword v1, v0, s[0:1]
  s_mov_b32 s1, 0
  s_load_dword s2, s[0:1], 0x0
  v_readfirstlane_b32 s1, v0

; A scalar load of what the VALU wrote.
; processors: gfx600
; changes: mend-hazards
; has: s_nop 3
  v_readfirstlane_b32 s1, v0
  s_load_dword s2, s[0:1], 0x0

; A scalar buffer load through a fresh resource.
; processors: gfx600
; changes: mend-hazards
; has: s_nop 3
  s_mov_b32 s3, 0
  s_buffer_load_dword s4, s[0:3], 0x0

; gfx7 waits by itself.
; processors: gfx701
; keeps: mend-hazards
  v_readfirstlane_b32 s1, v0
  s_load_dword s2, s[0:1], 0x0

; A lane of an interpolation.
; processors: gfx600
; changes: mend-hazards
; has: s_nop 0
  v_interp_mov_f32 v1, p0, attr0.x
  v_readfirstlane_b32 s1, v1

; A store's data is overwritten.
; processors: gfx600
; changes: insert-waits
; has: expcnt(0)
  buffer_store_dword v1, off, s[0:3], 0
  v_mov_b32_e32 v1, 0

; Into an accumulator register, out of it, and on to memory.
; processors: gfx908
; changes: mend-hazards
; has: s_nop 2
  v_mov_b32_e32 v0, 0
  v_accvgpr_write_b32 a0, v0
  v_accvgpr_read_b32 v1, a0
  ds_write_b32 v2, v1
