; A transcendental result, across a branch.
; changes: mend-hazards
  v_rcp_f32_e32 v1, v0
  s_cbranch_scc1 bb2
bb1:
  global_store_b32 v0, v0, s[0:1]
bb2:
  v_mov_b32_e32 v2, v1

; Two more transcendentals are distance enough.
; keeps: mend-hazards
  v_rcp_f32_e32 v1, v0
  v_rcp_f32_e32 v2, v0
  v_rcp_f32_e32 v3, v0
  v_mov_b32_e32 v4, v1

; Later processors interlock transcendentals.
; processors: gfx1150
; keeps: mend-hazards
  v_rcp_f32_e32 v1, v0
  v_mov_b32_e32 v2, v1

; WMMA may accumulate onto a result, but not multiply it.
; changes: mend-hazards
  v_wmma_f16_16x16x16_f16 v[0:7], v[8:15], v[8:15], v[0:7]
  v_wmma_f16_16x16x16_f16 v[0:7], v[8:15], v[8:15], v[0:7]
  v_wmma_f16_16x16x16_f16 v[16:23], v[0:7], v[8:15], v[16:23]

; A lane permutation after a compare that writes exec.
; changes: mend-hazards
  v_cmpx_eq_u32_e32 v0, v1
  v_permlane64_b32 v3, v2

; Results from both sides of a write to exec.
; processors: gfx1100,+wavefrontsize64
; changes: mend-hazards
  v_mov_b32_e32 v0, 0
  s_mov_b64 exec, s[0:1]
  v_mov_b32_e32 v1, 0
  v_add_nc_u32_e32 v2, v0, v1

; A mask is overwritten and read.
; processors: gfx1100,+wavefrontsize64
; changes: mend-hazards
  v_cndmask_b32_e64 v0, 0, 1, s[0:1]
  s_mov_b32 s1, 0
  s_mov_b32 s2, s1

; The VALU overwrites a mask, and the SALU and memory read it.
; processors: gfx1100,+wavefrontsize64
; changes: mend-hazards
  v_cndmask_b32_e32 v0, v1, v2, vcc
  v_cmp_eq_u32_e32 vcc, v0, v1
  s_mov_b64 s[2:3], vcc
  v_cndmask_b32_e64 v0, 0, 1, s[0:1]
  v_readfirstlane_b32 s0, v0
  global_load_b32 v0, v0, s[0:1]

; Either register of a pair that the VALU has read.
; processors: gfx1200
; changes: mend-hazards
  s_mov_b32 s1, 0
  v_mov_b32_e32 v0, s1
  s_mov_b32 s0, 0
  v_mov_b32_e32 v0, s0
  v_cndmask_b32_e32 v0, v1, v2, vcc_lo
  v_cmp_eq_u32_e32 vcc_lo, v0, v1
  v_cndmask_b32_e32 v0, v1, v2, vcc_lo

; An address from the VALU, and DPP.
; processors: gfx900
; changes: mend-hazards
  v_readfirstlane_b32 s0, v0
  v_mov_b32_e32 v1, 0
  v_mov_b32_dpp v2, v1 row_shr:1 row_mask:0xf bank_mask:0xf
  global_load_dword v3, v1, s[0:1]

; A run of loads that could not be replayed.
; processors: gfx900
; changes: mend-hazards
  global_load_dword v2, v[0:1], off
  global_load_dword v0, v[0:1], off offset:4

; Without xnack nothing is replayed.
; processors: gfx803
; keeps: mend-hazards
  flat_load_dword v2, v[0:1]
  flat_load_dword v0, v[0:1]

; Forwarding of masks and transcendentals.
; processors: gfx942
; changes: mend-hazards
  v_cmp_eq_u32_e32 vcc, v0, v1
  v_cndmask_b32_e32 v0, v1, v2, vcc
  v_exp_f32_e32 v1, v0
  v_mov_b32_e32 v2, v1

; An MFMA of eight passes.
; processors: gfx942
; changes: mend-hazards
  v_mov_b32_e32 v0, 0
  v_mfma_f32_32x32x8_f16 a[0:15], v[0:1], v[2:3], a[0:15]
  v_mfma_f32_32x32x8_f16 a[0:15], v[0:1], v[2:3], a[0:15]
  v_accvgpr_read_b32 v4, a3

; The same MFMA takes sixteen passes there.
; processors: gfx90a
; changes: mend-hazards
  v_mfma_f32_32x32x8f16 a[0:15], v[0:1], v[2:3], a[0:15]
  v_accvgpr_read_b32 v4, a3

; A count in the last VGPR changes places with a pair that the shift leaves alone.
; processors: gfx90a
; changes: move-shift-counts
  v_lshlrev_b64 v[6:7], v7, v[0:1]

; A later VGPR is allocated.
; processors: gfx90a
; keeps: move-shift-counts
  v_lshlrev_b64 v[8:9], v7, v[0:1]
