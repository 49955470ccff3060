== gfx1100 mend-hazards: a transcendental result, across a branch
  v_rcp_f32_e32 v1, v0
  s_cbranch_scc1 bb2
 bb1:
  global_store_b32 v0, v0, s[0:1]
 bb2:
+ s_waitcnt_depctr depctr_va_vdst(0)
  v_mov_b32_e32 v2, v1

== gfx1100 mend-hazards: two more transcendentals are distance enough
  v_rcp_f32_e32 v1, v0
  v_rcp_f32_e32 v2, v0
  v_rcp_f32_e32 v3, v0
  v_mov_b32_e32 v4, v1

== gfx1150 mend-hazards: later processors interlock transcendentals
  v_rcp_f32_e32 v1, v0
  v_mov_b32_e32 v2, v1

== gfx1100 mend-hazards: WMMA may accumulate onto a result, but not multiply it
  v_wmma_f16_16x16x16_f16 v[0:7], v[8:15], v[8:15], v[0:7]
  v_wmma_f16_16x16x16_f16 v[0:7], v[8:15], v[8:15], v[0:7]
+ v_nop
  v_wmma_f16_16x16x16_f16 v[16:23], v[0:7], v[8:15], v[16:23]

== gfx1100 mend-hazards: a lane permutation after a compare that writes exec
  v_cmpx_eq_u32_e32 v0, v1
+ v_mov_b32_e32 v2, v2
  v_permlane64_b32 v3, v2

== gfx1100+wavefrontsize64 mend-hazards: results from both sides of a write to exec
  v_mov_b32_e32 v0, 0
  s_mov_b64 exec, s[0:1]
  v_mov_b32_e32 v1, 0
+ s_waitcnt_depctr depctr_va_vdst(0)
  v_add_nc_u32_e32 v2, v0, v1

== gfx1100+wavefrontsize64 mend-hazards: a mask is overwritten and read
  v_cndmask_b32_e64 v0, 0, 1, s[0:1]
  s_mov_b32 s1, 0
+ s_waitcnt_depctr depctr_sa_sdst(0)
  s_mov_b32 s2, s1

== gfx1100+wavefrontsize64 mend-hazards: the VALU overwrites a mask, and the SALU and memory read it
  v_cndmask_b32_e32 v0, v1, v2, vcc
  v_cmp_eq_u32_e32 vcc, v0, v1
+ s_waitcnt_depctr depctr_va_vcc(0)
  s_mov_b64 s[2:3], vcc
  v_cndmask_b32_e64 v0, 0, 1, s[0:1]
  v_readfirstlane_b32 s0, v0
+ s_waitcnt_depctr depctr_va_sdst(0)
  global_load_b32 v0, v0, s[0:1]

== gfx1200 mend-hazards: either register of a pair that the VALU has read
  s_mov_b32 s1, 0
  v_mov_b32_e32 v0, s1
  s_mov_b32 s0, 0
+ s_wait_alu depctr_sa_sdst(0)
  v_mov_b32_e32 v0, s0
  v_cndmask_b32_e32 v0, v1, v2, vcc_lo
  v_cmp_eq_u32_e32 vcc_lo, v0, v1
+ s_wait_alu depctr_va_vcc(0)
  v_cndmask_b32_e32 v0, v1, v2, vcc_lo

== gfx900 mend-hazards: an address from the VALU, and DPP
  v_readfirstlane_b32 s0, v0
  v_mov_b32_e32 v1, 0
+ s_nop 1
  v_mov_b32_dpp v2, v1 row_shr:1 row_mask:0xf bank_mask:0xf
+ s_nop 0
  global_load_dword v3, v1, s[0:1]

== gfx900 mend-hazards: a run of loads that could not be replayed
  global_load_dword v2, v[0:1], off
+ s_nop 0
  global_load_dword v0, v[0:1], off offset:4

== gfx803 mend-hazards: without xnack nothing is replayed
  flat_load_dword v2, v[0:1]
  flat_load_dword v0, v[0:1]

== gfx942 mend-hazards: forwarding of masks and transcendentals
  v_cmp_eq_u32_e32 vcc, v0, v1
+ s_nop 1
  v_cndmask_b32_e32 v0, v1, v2, vcc
  v_exp_f32_e32 v1, v0
+ s_nop 0
  v_mov_b32_e32 v2, v1

== gfx942 mend-hazards: an MFMA of eight passes
  v_mov_b32_e32 v0, 0
+ s_nop 1
  v_mfma_f32_32x32x8_f16 a[0:15], v[0:1], v[2:3], a[0:15]
  v_mfma_f32_32x32x8_f16 a[0:15], v[0:1], v[2:3], a[0:15]
+ s_nop 10
  v_accvgpr_read_b32 v4, a3

== gfx90a mend-hazards: the same MFMA takes sixteen passes there
  v_mfma_f32_32x32x8f16 a[0:15], v[0:1], v[2:3], a[0:15]
+ s_nop 15
+ s_nop 2
  v_accvgpr_read_b32 v4, a3

== gfx90a move-shift-counts: a count in the last VGPR changes places with a pair that the shift leaves alone
+ v_swap_b32 v2, v6
+ v_swap_b32 v3, v7
- v_lshlrev_b64 v[6:7], v7, v[0:1]
+ v_lshlrev_b64 v[2:3], v3, v[0:1]
+ v_swap_b32 v2, v6
+ v_swap_b32 v3, v7

== gfx90a move-shift-counts: a later VGPR is allocated
  v_lshlrev_b64 v[8:9], v7, v[0:1]
