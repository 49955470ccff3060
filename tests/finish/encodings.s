== gfx1100 shrink: the second source must be a VGPR, and a mask VCC
- v_sub_f32_e64 v0, v1, s0
+ v_subrev_f32_e32 v0, s0, v1
- v_cmp_lt_i32_e64 vcc_lo, v1, 5
+ v_cmp_gt_i32_e32 vcc_lo, 5, v1
  v_cmp_lt_i32_e64 s0, 5, v1
  v_lshlrev_b32_e64 v0, v1, 1
  v_add_f32_e64 v0, -v1, v2
  v_add_f16_e64 v128.l, v1.l, v2.l

== gfx1100 shrink: multiply-adds
- v_fma_f32 v0, v1, s2, v0
+ v_fmac_f32_e32 v0, s2, v1
- v_fma_f32 v0, v1, v2, 0x40400000
+ v_fmaak_f32 v0, v1, v2, 0x40400000
- v_fma_f32 v0, 0x40400000, v2, v3
+ v_fmamk_f32 v0, v2, 0x40400000, v3
  v_fma_f32 v0, v1, v2, v3

== gfx1100 shrink: scalar literals
- s_mov_b32 s0, 0xffff8000
+ s_movk_i32 s0, 0x8000
  s_mov_b32 s0, 0x8000
- s_mov_b32 s0, 0x80000000
+ s_brev_b32 s0, 1
- s_add_i32 s0, 0x100, s0
+ s_addk_i32 s0, 0x100
  s_add_i32 s1, s0, 0x100
- s_cmp_lt_u32 0x8000, s0
+ s_cmpk_gt_u32 s0, 0x8000
  s_cmp_lt_i32 s0, 0x8000

== gfx1200 pair-vopd: the first moves down, with its sources exchanged to spare a bank
- v_add_f32_e32 v0, v4, v5
  v_rcp_f32_e32 v9, v8
- v_mul_f32_e32 v1, v8, v6
+ v_dual_add_f32 v0, v5, v4 :: v_dual_mul_f32 v1, v8, v6

== gfx1100 pair-vopd: the second moves up when the first has a reader
- v_and_b32_e32 v0, 1, v5
+ v_dual_mov_b32 v1, 0 :: v_dual_and_b32 v0, 1, v5
  v_rcp_f32_e32 v9, v0
- v_mov_b32_e32 v1, 0

== gfx1100 pair-vopd: a dependence, like results, two literals, a change of exec
  v_mov_b32_e32 v0, 0
  v_mov_b32_e32 v1, v0
  v_mov_b32_e32 v3, v0
  s_mov_b32 exec_lo, s0
  v_mov_b32_e32 v4, 0x100
  v_mov_b32_e32 v5, 0x200

== gfx1100 mark-clauses: loads from one base
+ s_clause 0x1
  global_load_b32 v1, v0, s[0:1]
  global_load_b32 v2, v0, s[0:1] offset:4
  global_load_b32 v3, v4, s[2:3]

== gfx1100 hint-delays: one hint serves two instructions
  v_mov_b32_e32 v0, 0
  v_mov_b32_e32 v1, 0
+ s_delay_alu instid0(VALU_DEP_2) | instskip(NEXT) | instid1(VALU_DEP_1)
  v_mov_b32_e32 v2, v0
  v_mov_b32_e32 v3, v2

== gfx1100 release-vgprs: many VGPRs are given back before the stores finish
  global_store_b32 v0, v200, s[0:1]
+ bb1:
+ s_nop 0
+ s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)

== gfx1100 release-vgprs: not if scratch is still being written
  scratch_store_b32 off, v200, off
